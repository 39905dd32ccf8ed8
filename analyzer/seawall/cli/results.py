"""Printing a command's result in the format that was asked for."""

from collections.abc import Iterable, Sequence
from typing import Any

from seawall.cli.document import Block, to_markdown, to_terminal
from seawall.cli.options import Format
from seawall.cli.output import emit, to_csv, to_json


def print_result(
    output: Format,
    report: Iterable[Block],
    header: Sequence[str],
    rows: Sequence[Sequence[Any]],
    whole: dict[str, Any] | None = None,
) -> None:
    """People get `report` and programs get `rows`. JSON is `whole` where there is more than rows to say."""
    match output:
        case Format.table:
            emit(to_terminal(report))
        case Format.markdown:
            emit(to_markdown(report))
        case Format.json:
            emit(to_json(rows if whole is None else whole))
        case Format.csv:
            emit(to_csv(header, rows))

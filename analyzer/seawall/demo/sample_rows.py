"""Creating the source tables, and filling them with the same made-up rows each time."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import count

from seawall.demo.sources import Source

# Each takes a hidden first argument: `draw`, from 0 up to 1, which differs for every row and every call.
_RANDOM_FUNCTIONS = {
    "chance(draw, share)": "draw < share",
    "amount(draw, low, high)": "low + draw * (high - low)",
    "whole(draw, low, high)": "floor(amount(draw, low, high + 1))::integer",
    "pick(draw, choices)": "words(choices)[whole(draw, 1, len(words(choices)))]",
    "code(draw, prefix)": "prefix || '_' || md5(draw::varchar)[:12]",
    "days_ago(draw, low, high)": "week_end() - to_seconds(floor(86400 * amount(draw, low, high)))",
}
_RANDOM_CALL = re.compile(rf"\b({'|'.join(name.split('(')[0] for name in _RANDOM_FUNCTIONS)})\(")


def loading_statements(sources: Iterable[Source], week_end: datetime) -> Iterator[str]:
    # Row numbers, and so the rows, depend on the order in which a join is read.
    yield "set threads = 1"
    yield f"create temporary macro week_end() as timestamp '{week_end.isoformat(' ', 'seconds')}'"
    yield "create temporary macro words(text) as string_split(text, ' ')"
    for signature, body in _RANDOM_FUNCTIONS.items():
        yield f"create temporary macro {signature} as {body}"
    for source in sources:
        definitions = (
            f'"{column.name}" {column.data_type}{" not null" if column.is_required else ""}'
            for column in source.columns
        )
        yield f"create schema if not exists {source.system.name}"
        yield f"create table {source.source_id} ({', '.join(definitions)})"
        yield f"insert into {source.source_id} {_rows_query(source)}"


def _rows_query(source: Source) -> str:
    calls = count()

    def with_draws(sql: str, row_number: str) -> str:
        def draw(call: re.Match[str]) -> str:
            seed = f"'{source.source_id}:{next(calls)}:' || {row_number}"
            return f"{call[0]}md5_number_lower({seed}) / 2 ** 64, "

        return _RANDOM_CALL.sub(draw, sql)

    origin = f"range({source.rows})" if isinstance(source.rows, int) else with_draws(source.rows, "0")
    values = ", ".join(with_draws(column.value_sql, "n") for column in source.columns)
    return f"select {values} from (select *, row_number() over () as n from {origin})"

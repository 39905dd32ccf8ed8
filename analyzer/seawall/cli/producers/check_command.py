"""`seawall check`"""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from seawall.cli import options
from seawall.cli.contract_options import ContractsOption
from seawall.cli.producers.input_options import InputFlags
from seawall.cli.producers.report_formats import CheckFormat, print_report
from seawall.cli.progress import working


def check(
    contracts: ContractsOption = None,
    against: options.AgainstOption = None,
    output: Annotated[CheckFormat, options.format_option()] = CheckFormat.text,
    out: Annotated[
        Path | None, typer.Option("--out", "--output", "-o", metavar="FILE", help="Write the report here.")
    ] = None,
    *,
    given: InputFlags,
) -> None:
    """Fail a producer's pull request that would break a contract.

    It needs no dbt and no warehouse. It exits 0 on a pass, 1 on findings and 2 on input that it cannot read.

    Example: seawall check --migrations db --dialect postgres --against origin/main
    Example: seawall check --avro schemas --format sarif --out seawall.sarif
    """
    from seawall.producers.verdict.checking import run_check

    inputs = given.resolve(contracts, against, required=True)
    with working("Checking the producer's schema against the contracts"):
        report = run_check(inputs, options.now(), _repeated(**vars(given), contracts=contracts), os.environ)
    print_report(report, output, out)
    if report.errors:
        raise typer.Exit(1)


def _repeated(**values: object) -> str:
    """The flags again, for the commands that findings suggest. A URL may hold a password."""
    return " ".join(
        f"--{name.replace('_', '-')} "
        + ("URL" if name == "database" or "://" in str(value) else shlex.quote(str(value)))
        for name, given in values.items()
        for value in (given if isinstance(given, list) else [given])
        if value is not None
    )

"""`seawall check`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from seawall.core.clock import utc_now
from seawall.producers.inputs import InputFlags
from seawall.producers.printing import CheckFormat, print_report
from seawall.terminal.options import AgainstOption, ContractsOption, format_option, option
from seawall.terminal.progress import working


def check(
    contracts: ContractsOption = None,
    against: AgainstOption = None,
    output: Annotated[CheckFormat, format_option()] = CheckFormat.text,
    out: Annotated[Path | None, option("FILE", "Write the report here.", "--out", "--output", "-o")] = None,
    *,
    given: InputFlags,
) -> None:
    """Fail a producer's pull request that would break a contract.

    It needs no dbt and no warehouse. It exits 0 on a pass, 1 on findings and 2 on input that it cannot read.

    Example: seawall check --migrations db --dialect postgres --against origin/main
    Example: seawall check --avro schemas --format sarif --out seawall.sarif
    """
    from seawall.producers.check.branch import BranchCheck

    inputs = given.resolve(contracts, against, required=True)
    with working("Checking the producer's schema against the contracts"):
        report = BranchCheck(inputs, utc_now(), _repeated(**vars(given), contracts=contracts)).report()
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

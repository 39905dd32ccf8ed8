"""`seawall check`"""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from seawall.cli import options
from seawall.cli.contract_options import ContractsOption
from seawall.cli.producers import input_options as given
from seawall.cli.producers.report_formats import CheckFormat, print_report


def check(
    migrations: given.MigrationsOption = None,
    dialect: given.DialectOption = None,
    database: given.DatabaseOption = None,
    avro: given.AvroOption = None,
    json_schema: given.JsonSchemaOption = None,
    protobuf: given.ProtobufOption = None,
    data: given.DataOption = None,
    config: given.ConfigOption = None,
    contracts: ContractsOption = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="REF", help="Take the contracts at this git ref as the published ones."),
    ] = None,
    format: Annotated[
        CheckFormat, typer.Option("--format", "-f", case_sensitive=False, help="How to report.")
    ] = CheckFormat.text,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the report here.")
    ] = None,
) -> None:
    """Fail a producer's pull request that would break a contract.

    It needs no dbt and no warehouse. It exits 0 on a pass, 1 on findings and 2 on input that it cannot read.

    Example: seawall check --migrations db/migrations --dialect postgres --against origin/main
    """
    from seawall.producers.verdict.checking import run_check

    inputs = given.resolve_inputs(
        migrations, dialect, database, avro, json_schema, protobuf, data, config, contracts, against
    )
    flags = _repeated(
        migrations=migrations,
        dialect=[dialect],
        database=database,
        avro=avro,
        json_schema=json_schema,
        protobuf=protobuf,
        data=data,
        config=[config],
        contracts=[contracts],
    )
    report = run_check(inputs, options.now(), flags, os.environ)
    print_report(report, format, output)
    if report.errors:
        raise typer.Exit(1)


def _repeated(**values: Sequence[object] | None) -> str:
    """The flags again, for the commands that findings suggest. A URL may hold a password."""
    return " ".join(
        f"--{name.replace('_', '-')} "
        + ("URL" if name == "database" or "://" in str(value) else shlex.quote(str(value)))
        for name, listed in values.items()
        for value in listed or ()
        if value is not None
    )

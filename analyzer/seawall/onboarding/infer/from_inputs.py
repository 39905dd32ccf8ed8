"""`seawall contract infer` in a producer's repository, with no dbt project and no warehouse."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from seawall.contracts.binding import BoundSource, bind
from seawall.contracts.definitions import Definition, Field
from seawall.contracts.loading import Loaded, load_paths
from seawall.contracts.workspace import Workspace
from seawall.core.errors import InputError, did_you_mean, raise_errors
from seawall.core.phrases import counted, listed, printable
from seawall.core.types import split_type
from seawall.onboarding.infer.destinations import Destinations, WriteFlags
from seawall.onboarding.infer.inferring import draft_contract
from seawall.producers.check.pairing import Match, Tables, labels
from seawall.producers.inputs import Inputs, read_with_progress
from seawall.producers.produced import ProducedColumn, ProducedSchema
from seawall.terminal.output import tell

_UNVERIFIED_SHOWN = 10

_BOOKKEEPING = re.compile(
    r"flyway_schema_history|schema_version|_prisma_migrations|schema_migrations|ar_internal_metadata"
    r"|goose_db_version|__diesel_schema_migrations|_sqlx_migrations|__drizzle_migrations|django_migrations"
    r"|alembic_version|databasechangelog(?:lock)?|knex_migrations(?:_lock)?|sequelizemeta|gorp_migrations"
    r"|__efmigrationshistory|atlas_schema_revisions|pgmigrations|seaql_migrations|typeorm_metadata"
    r"|doctrine_migration_versions|refinery_schema_history|_?yoyo_(?:migration|log|version|lock)",
    re.IGNORECASE,
)


def infer_from_inputs(inputs: Inputs, names: Sequence[str], prefix: str | None, flags: WriteFlags) -> None:
    if prefix is not None and (not prefix.strip(". ") or printable(prefix) != prefix):
        raise InputError("--source-name is empty or has control characters. Give a name such as billing.")
    schemas = read_with_progress(inputs)
    matches = _chosen_tables(schemas, names)
    if not names and (unfinished := [match.label for match in matches if _is_unfinished(match)]):
        matches = [match for match in matches if not _is_unfinished(match)]
        tell(
            f"Left out {printable(listed(unfinished))}, whose types could not all be worked out. "
            "Name one to get it anyway, or use --database."
        )
    if not matches:
        if broken := next((entry for s in schemas for entry in s.unverified if entry.is_broken), None):
            cause = printable(f"{broken.place}: this is not valid SQL: {broken.reason}")
            raise InputError(f"{cause}. Correct it, or check --dialect.")
        raise InputError("The input has no tables of its own, so there is nothing to write. Check its path.")
    folder = flags.out or inputs.contracts or Path("contracts")
    loaded = load_paths([folder]) if folder.is_dir() else Loaded()
    existing = bind(loaded.definitions, None, loaded.problems)
    raise_errors(loaded.problems)
    sources = _sources_for(matches, Tables(schemas), existing.values(), prefix and prefix.strip(". "))

    out = Destinations(sources, Workspace(None, folder, loaded, existing), flags)
    if not flags.dry_run:
        out.skip_existing("table")
    by_id = {source.source_id: match for source, match in zip(sources, matches, strict=True)}
    out.write({name: out.text_of(_first_contract(name, by_id[name])) for name in out.files})
    out.show()
    _tell_doubts(schemas, matches)
    if out.texts and not flags.dry_run:
        tell("Name each contract's owner and consumers, commit, and run `seawall check` on the same input.")


def _tell_doubts(schemas: Sequence[ProducedSchema], matches: Sequence[Match]) -> None:
    if guessed := [m.table.name for m in matches if any(c.could_be is not None for c in m.table.columns)]:
        tell(f"Types were guessed from the values of {printable(listed(guessed))}. Review them.")
    if untyped := [f"{m.table.name}.{c.name}" for m in matches for c in m.table.columns if not c.data_type]:
        tell(f"No type could be worked out for {printable(listed(untyped))}. Add one to each.")
    names = {match.table.name.lower() for match in matches}
    doubts = [
        entry
        for schema in schemas
        for entry in schema.unverified
        if not entry.waiver and (entry.tables is None or entry.tables & names)
    ]
    for entry in doubts[:_UNVERIFIED_SHOWN]:
        tell(printable(f"Warning: {entry.place}: {entry.reason}."))
    if doubts:
        tell(
            f"{counted(len(doubts), 'statement')} could not be verified, so a contract may be off. "
            "`seawall check` says how to waive each."
        )


def _chosen_tables(schemas: Sequence[ProducedSchema], names: Sequence[str]) -> list[Match]:
    """With no names, all but the migration tools' own."""
    matches = [Match(schema, table) for schema in schemas for table in schema.tables if table.columns]
    if not names:
        return [match for match in matches if not _BOOKKEEPING.fullmatch(match.table.name)]
    chosen: dict[int, Match] = {}
    for name in names:
        found = [m for m in matches if f".{m.label}".lower().endswith(f".{name.lower()}")]
        if not found:
            hint = did_you_mean(name, (m.table.name for m in matches)) or " Leave it out to get every table."
            raise InputError(f"The input has no table '{name}'.{hint}")
        chosen |= {id(match.table): match for match in found}
    return list(chosen.values())


def _is_unfinished(match: Match) -> bool:
    """Whether it is a query whose types the replay could not all work out, which no check could verify."""
    name = match.table.name.lower()
    is_doubted = any(name in (entry.tables or ()) and not entry.waiver for entry in match.schema.unverified)
    return is_doubted and not all(column.data_type for column in match.table.columns)


def _sources_for(
    matches: Sequence[Match], tables: Tables, existing: Iterable[BoundSource], prefix: str | None
) -> list[BoundSource]:
    """The source that each table has already, or the shortest id by which the check finds just that table."""
    owners = {id(found[0].table): source for source in existing if len(found := tables.find(source)) == 1}
    sources = []
    for match in matches:
        ids = [".".join(filter(None, (prefix, name))) for name in (match.table.name, match.label)]
        fitting = (
            s for s in map(BoundSource, ids) if [id(m.table) for m in tables.find(s)] == [id(match.table)]
        )
        source = owners.get(id(match.table)) or next(fitting, None)
        if source is None:
            rivals = labels(tables.find(BoundSource(ids[-1])) or [match])
            raise InputError(f"A contract for '{ids[-1]}' could mean {rivals}. Give only one of them.")
        sources.append(source)
    return sources


def _first_contract(source_id: str, match: Match) -> Definition:
    children: dict[str | None, list[ProducedColumn]] = {}
    for column in match.table.columns:
        children.setdefault(column.parent, []).append(column)
    columns = [
        column.as_column()._replace(data_type=_without_fields(column.data_type))
        if column.name in children
        else column.as_column()
        for column in match.table.columns
    ]
    draft = draft_contract(source_id, columns, match.schema.dialect)
    drafted = {field.name: field for field in draft.fields}

    def fields_of(parent: str | None) -> tuple[Field, ...]:
        start = len(parent) + 1 if parent else 0
        return tuple(
            replace(drafted[column.name], name=column.name[start:], fields=fields_of(column.name))
            for column in children.get(parent, ())
        )

    return replace(draft, status="published", primary_key=match.table.primary_key, fields=fields_of(None))


def _without_fields(data_type: str | None) -> str | None:
    """The fields are listed under the column, each with a type of its own."""
    if data_type is None:
        return None
    _, name, _, shape = split_type(data_type)
    return name + "".join(f"[{size or ''}]" for size in shape)

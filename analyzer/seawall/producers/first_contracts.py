"""First contracts for the tables that a producer's inputs give."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from seawall.contracts.binding import BoundSource
from seawall.core.definitions import Definition, Field
from seawall.core.errors import InputError, did_you_mean
from seawall.core.type_text import split_type
from seawall.onboarding.drafting import draft_contract
from seawall.producers.produced import ProducedColumn, ProducedSchema
from seawall.producers.verdict.pairing import Match, Tables, labels

_BOOKKEEPING = re.compile(
    r"flyway_schema_history|schema_version|_prisma_migrations|schema_migrations|ar_internal_metadata"
    r"|goose_db_version|__diesel_schema_migrations|_sqlx_migrations|__drizzle_migrations|django_migrations"
    r"|alembic_version|databasechangelog(?:lock)?|knex_migrations(?:_lock)?|sequelizemeta|gorp_migrations"
    r"|__efmigrationshistory|atlas_schema_revisions|pgmigrations|seaql_migrations|typeorm_metadata"
    r"|doctrine_migration_versions|refinery_schema_history|_?yoyo_(?:migration|log|version|lock)",
    re.IGNORECASE,
)


def chosen_tables(schemas: Sequence[ProducedSchema], names: Sequence[str]) -> list[Match]:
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


def is_unfinished(match: Match) -> bool:
    """Whether it is a query whose types the replay could not all work out, which no check could verify."""
    name = match.table.name.lower()
    is_doubted = any(name in (entry.tables or ()) and not entry.waiver for entry in match.schema.unverified)
    return is_doubted and not all(column.data_type for column in match.table.columns)


def sources_for(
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


def first_contract(source_id: str, match: Match) -> Definition:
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

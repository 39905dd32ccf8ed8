"""INFORMATION_SCHEMA with the types that were declared, which DuckDB alone forgets.

A column's Snowflake type is kept in its DuckDB comment, so it follows renames and goes with a drop.
"""

from string import Template

from duckdb import DuckDBPyConnection
from fakesnow import info_schema, transforms
from sqlglot import exp

from tests.support.emulator import special_types
from tests.support.emulator.scenario import refusal
from tests.support.emulator.stored_queries import FUNCTIONS

Type = exp.DataType.Type
DEFAULT_TEXT = "TEXT(16777216)"
TIME_TYPES = {
    Type.DATETIME: "TIMESTAMP_NTZ",
    Type.TIMESTAMP: "TIMESTAMP_NTZ",
    Type.TIMESTAMPNTZ: "TIMESTAMP_NTZ",
    Type.TIMESTAMPLTZ: "TIMESTAMP_LTZ",
    Type.TIMESTAMPTZ: "TIMESTAMP_TZ",
    Type.TIME: "TIME",
}
BINARY_TYPES = (Type.BINARY, Type.VARBINARY)

TYPED_COLUMNS = f"""
select *, coalesce(comment, case
    when data_type in ('VARCHAR', '"NULL"') then '{DEFAULT_TEXT}'
    when data_type like 'DECIMAL%' then replace(data_type, 'DECIMAL', 'NUMBER')
    when data_type like '%INT' or data_type = 'INTEGER' then 'NUMBER(38,0)'
    when data_type = 'DOUBLE' then 'FLOAT'
    when data_type = 'BLOB' then 'BINARY(8388608)'
    when data_type = 'TIMESTAMP WITH TIME ZONE' then 'TIMESTAMP_TZ(9)'
    when data_type like 'TIMESTAMP%' then 'TIMESTAMP_NTZ(9)'
    when data_type = 'TIME' then 'TIME(9)'
    when data_type = 'JSON' then 'VARIANT'
    else data_type end) as declared
from duckdb_columns()
where not internal and schema_name != '_fs_information_schema'
"""

COLUMNS_VIEW = f"""
create or replace view _fs_global._fs_information_schema._fs_columns as
with typed as ({TYPED_COLUMNS}), parsed as (
    select *, split_part(declared, '(', 1) as family,
        try_cast(regexp_extract(declared, '[(]([0-9]+)', 1) as bigint) as size,
        try_cast(regexp_extract(declared, ',([0-9]+)', 1) as bigint) as scale
    from typed
)
select database_name as TABLE_CATALOG, schema_name as TABLE_SCHEMA, table_name as TABLE_NAME,
    column_name as COLUMN_NAME, column_index as ORDINAL_POSITION, column_default as COLUMN_DEFAULT,
    if(is_nullable, 'YES', 'NO') as IS_NULLABLE, family as DATA_TYPE,
    case when family in ('TEXT', 'BINARY') then size end as CHARACTER_MAXIMUM_LENGTH,
    case family when 'TEXT' then least(size * 4, 67108864) when 'BINARY' then size end
        as CHARACTER_OCTET_LENGTH,
    case when family = 'NUMBER' then size end as NUMERIC_PRECISION,
    case when family = 'NUMBER' then 10 end as NUMERIC_PRECISION_RADIX,
    case when family = 'NUMBER' then scale end as NUMERIC_SCALE,
    null::bigint as DATETIME_PRECISION,
    null::varchar as COLLATION_NAME, 'NO' as IS_IDENTITY, null::varchar as COMMENT
from parsed
"""

VIEWS_AMONG_TABLES = """
union all by name
select database_name as TABLE_CATALOG, schema_name as TABLE_SCHEMA, view_name as TABLE_NAME,
    'VIEW' as TABLE_TYPE
from duckdb_views
where database_name = '${catalog}' and schema_name != '_fs_information_schema'
"""

# Views that fakesnow lacks. It looks for those in DuckDB's own information_schema.
MORE_VIEWS = {"FUNCTIONS": f"select * from {FUNCTIONS} where FUNCTION_CATALOG = '${{catalog}}'"}


def install(duck: DuckDBPyConnection) -> None:
    duck.execute(COLUMNS_VIEW)
    tables = info_schema.SQL_CREATE_INFORMATION_SCHEMA_TABLES_VIEW
    more = "".join(
        f"; create view if not exists ${{catalog}}._fs_information_schema.{name} as {query}"
        for name, query in MORE_VIEWS.items()
    )
    info_schema.SQL_CREATE_INFORMATION_SCHEMA_TABLES_VIEW = Template(
        tables.template + VIEWS_AMONG_TABLES + more
    )
    # fakesnow's own record of lengths is in another database, which no DuckDB transaction may write as well.
    transforms.extract_text_length = lambda node: node


def declared_type(data_type: exp.DataType) -> str | None:
    """None where DuckDB's own type tells all."""
    if special_types.is_special(data_type):
        return special_types.described(data_type)
    size = data_type.expressions[0].name if data_type.expressions else None
    if data_type.is_type(Type.CHAR, Type.NCHAR):
        return f"TEXT({size or 1})"
    if data_type.this in exp.DataType.TEXT_TYPES:
        return f"TEXT({size})" if size else DEFAULT_TEXT
    if data_type.this in TIME_TYPES:
        return f"{TIME_TYPES[data_type.this]}({size or 9})"
    if data_type.this in BINARY_TYPES:
        return f"BINARY({size or 8388608})"
    if data_type.this in (Type.ARRAY, Type.OBJECT):
        return data_type.this.name
    return None


def as_duckdb_type(node: exp.Expr) -> exp.Expr | None:
    """DuckDB refuses these sizes and the empty collation, or makes types that fakesnow cannot return."""
    if isinstance(node, exp.ColumnConstraint) and isinstance(node.kind, exp.CollateColumnConstraint):
        return node if node.kind.name else None
    if isinstance(node, exp.DataType) and (node.this in TIME_TYPES or node.this in BINARY_TYPES):
        node.set("expressions", None)
    if isinstance(node, exp.DataType) and special_types.is_special(node):
        return exp.DataType.build("text" if node.this in special_types.SPATIAL else "variant")
    return node


def column_types(duck: DuckDBPyConnection, table: exp.Table) -> dict[str, str]:
    rows = duck.execute(
        f"select column_name, declared from ({TYPED_COLUMNS})"
        " where database_name = ? and schema_name = ? and table_name = ? order by column_index",
        [table.catalog, table.db, table.name],
    )
    return dict(rows.fetchall())


def describe_query(table: exp.Table) -> str:
    """DuckDB's query for DESCRIBE TABLE, which alone gives the whole of every type."""
    names = ", ".join(exp.convert(name).sql("duckdb") for name in (table.catalog, table.db, table.name))
    return f"""
        select column_name as name, regexp_replace(declared, '^TEXT', 'VARCHAR') as type, 'COLUMN' as kind,
            if(is_nullable, 'Y', 'N') as "null?", column_default as "default"
        from ({TYPED_COLUMNS}) where (database_name, schema_name, table_name) = ({names})
        order by column_index
    """


def types_declared_by(statement: exp.Expr, duck: DuckDBPyConnection) -> dict[str, str | None]:
    """The columns to which a CREATE or an ALTER gives a type. Its tables must be fully qualified."""
    columns = [c for c in statement.find_all(exp.ColumnDef) if not isinstance(c.parent, exp.DataType)]
    types = {c.name: declared_type(c.kind) for c in columns if c.kind}
    for change in statement.find_all(exp.AlterColumn):
        if new_type := change.args.get("dtype"):
            _check_alteration(column_types(duck, statement.this).get(change.name), new_type)
            types[change.name] = declared_type(new_type)
    query = statement.expression.unnest() if isinstance(statement.expression, exp.Query) else None
    if isinstance(query, exp.Select) and not isinstance(statement.this, exp.Schema):
        types |= _selected_types(query, duck)
    return types


def remember(duck: DuckDBPyConnection, table: exp.Table, types: dict[str, str | None]) -> None:
    for name, declared in types.items():
        column = f"{table.sql('duckdb')}.{exp.to_identifier(name, quoted=True).sql('duckdb')}"
        duck.execute(f"comment on column {column} is {exp.convert(declared).sql('duckdb')}")


def _selected_types(query: exp.Select, duck: DuckDBPyConnection) -> dict[str, str | None]:
    """Casts, and plain columns of a single table. Any other expression has its family's default size."""
    source = query.args.get("from_")
    is_single = source and isinstance(source.this, exp.Table) and not query.args.get("joins")
    inherited = column_types(duck, source.this) if is_single and source.this.db else {}
    types: dict[str, str | None] = {}
    for selected in query.selects:
        value = selected.unalias()
        if isinstance(value, exp.Star) and not any(value.args.values()):
            types |= inherited
        elif isinstance(value, exp.Cast) and selected.alias:
            types[selected.alias] = declared_type(value.to)
        elif isinstance(value, exp.Column) and value.name in inherited:
            types[selected.alias_or_name] = inherited[value.name]
    return {
        name: declared for name, declared in types.items() if declared and not declared.startswith("NUMBER")
    }


def _check_alteration(old: str | None, new_type: exp.DataType) -> None:
    """Snowflake lets text grow and a number's precision change, and no more."""
    if old is None:
        return
    new = declared_type(new_type) or new_type.sql("snowflake").replace("DOUBLE", "FLOAT")
    if old.startswith("TEXT(") and new.startswith("TEXT("):
        allowed = int(new[5:-1]) >= int(old[5:-1])
    elif old.startswith("NUMBER(") and new_type.is_type(Type.DECIMAL, *exp.DataType.INTEGER_TYPES):
        scale = new_type.expressions[1].name if len(new_type.expressions) > 1 else "0"
        allowed = old.endswith(f",{scale})")
    else:
        allowed = old == new
    if not allowed:
        raise refusal(
            f"Snowflake cannot change a column from {old} to {new}: re-create the table.", errno=2108
        )

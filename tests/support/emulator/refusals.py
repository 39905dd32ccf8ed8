"""SQL that DuckDB would run and Snowflake refuses."""

import re
from collections.abc import Callable, Collection
from itertools import pairwise

from sqlglot import exp
from sqlglot.dialects.snowflake import Snowflake
from sqlglot.tokens import TokenType

from tests.support.emulator import special_types
from tests.support.emulator.scenario import refusal

RESERVED_WORDS = frozenset(
    """ALL ALTER AND ANY AS BETWEEN BY CHECK COLUMN CONNECT CREATE CURRENT DELETE DISTINCT DROP ELSE EXISTS
    FOLLOWING FOR FROM GRANT GROUP HAVING ILIKE IN INCREMENT INSERT INTERSECT INTO IS LIKE MINUS NOT NULL OF
    ON OR ORDER QUALIFY REGEXP REVOKE RLIKE ROW ROWS SAMPLE SELECT SET SOME START TABLE TABLESAMPLE THEN TO
    TRIGGER UNION UNIQUE UPDATE VALUES WHENEVER WHERE WINDOW WITH""".split()  # noqa: SIM905
)
# Found by their spelling, because the parser gives most of them the same node as Snowflake's own.
FOREIGN_CALLS = frozenset(
    """ARRAY_LENGTH BOOL_AND BOOL_OR FILTER GENERATE_SERIES QUANTILE_CONT REGEXP_MATCHES STRFTIME STRING_AGG
    STRING_TO_ARRAY STRPOS UNNEST""".split()  # noqa: SIM905
)
REGEXP_CALLS = (
    exp.RegexpCount,
    exp.RegexpExtract,
    exp.RegexpExtractAll,
    exp.RegexpInstr,
    exp.RegexpLike,
    exp.RegexpReplace,
)


def refuse_foreign_calls(command: str) -> None:
    upper = command.upper()
    # Tokenizing is slow, and few statements hold one of the words at all.
    if not any(name in upper for name in FOREIGN_CALLS):
        return
    tokens = Snowflake().tokenize(command)
    for token, following in pairwise(tokens):
        if following.token_type == TokenType.L_PAREN and token.text.upper() in FOREIGN_CALLS:
            raise refusal(f"Unknown function {token.text.upper()}.", errno=2140)


def refuse_foreign_syntax(statement: exp.Expr) -> None:
    for node in statement.dfs():
        if isinstance(node, exp.Identifier) and not node.quoted and node.name.upper() in RESERVED_WORDS:
            raise refusal(f"Syntax error: {node.name} is a reserved word.", errno=1003)
        if isinstance(node, exp.Distinct) and node.args.get("on"):
            raise refusal("Syntax error: there is no DISTINCT ON.", errno=1003)
        if isinstance(node, exp.CTE) and _is_recursive_without_anchor(node):
            raise refusal(f"CTE {node.alias} reads itself, so it is recursive and needs a UNION ALL.")
        if isinstance(node, exp.Select) and _is_unsupported_subquery(node):
            raise refusal("Unsupported subquery type cannot be evaluated.", errno=2031)
        if isinstance(node, REGEXP_CALLS) and node.expression.is_string:
            _refuse_perl_syntax(node.expression.name)


def refuse_calls_in_values(statement: exp.Expr) -> None:
    for values in statement.find_all(exp.Values):
        if any(not isinstance(call, exp.Cast) for call in values.find_all(exp.Func)):
            raise refusal("Invalid expression in VALUES clause.", errno=2014)


def refuse_casts_to_text(statement: exp.Expr, types_of: Callable[[exp.Table], dict[str, str]]) -> None:
    """A column is taken for its namesake in any table of the statement."""
    casts = [cast for cast in statement.find_all(exp.Cast) if cast.to.this in exp.DataType.TEXT_TYPES]
    operands = [call.this for call in (*casts, *statement.find_all(exp.ToChar))]
    names = {operand.name for operand in operands if isinstance(operand, exp.Column)}
    tables = {table.sql(): table for table in statement.find_all(exp.Table) if table.db} if names else {}
    # Seawall's own tables have no such column, and each look takes time.
    for table in (table for table in tables.values() if not table.name.startswith("SEAWALL_")):
        for name, declared in types_of(table).items():
            if name in names and special_types.has_no_text(declared):
                raise refusal(f"Invalid type [{declared}] for parameter 'TO_CHAR'.", errno=1007)


def refuse_broad_catalog_queries(statement: exp.Expr, crowded_databases: Collection[str]) -> None:
    """Only a comparison of the bare column with literals narrows the search."""
    for table in statement.find_all(exp.Table) if crowded_databases else []:
        is_catalog = table.db == "INFORMATION_SCHEMA" and table.name in ("COLUMNS", "TABLES", "VIEWS")
        if is_catalog and table.catalog in crowded_databases:
            where = table.parent_select.args.get("where") or exp.Null()
            filters = (test for test in where.find_all(exp.In, exp.EQ) if not test.args.get("query"))
            if not any(isinstance(f.this, exp.Column) and f.this.name == "TABLE_NAME" for f in filters):
                raise refusal("Information schema query returned too much data.", errno=90030)


def _refuse_perl_syntax(pattern: str) -> None:
    """Groups that start with `?`, and lazy quantifiers."""
    operators = re.sub(r"\\.|\[\^?\]?(?:\\.|[^]])*\]", "x", pattern)
    if re.search(r"[(*+?}]\?", operators):
        raise refusal(f"Invalid regular expression: '{pattern}', no argument for ?", errno=100048)


def _is_recursive_without_anchor(cte: exp.CTE) -> bool:
    """The word RECURSIVE is optional, so a CTE never reads an outer namesake."""
    reads_itself = any(table.name == cte.alias and not table.db for table in cte.this.find_all(exp.Table))
    return reads_itself and not isinstance(cte.this, exp.Union)


def _is_unsupported_subquery(query: exp.Select) -> bool:
    """A correlated one must be in a WHERE, have no LIMIT and, if scalar, be sure to give one row."""
    is_scalar = isinstance(query.parent, exp.Subquery) and not isinstance(query.parent.parent, exp.In)
    clause = query.find_ancestor(exp.Where, exp.From, exp.Join, exp.CTE, exp.Select)
    is_table = isinstance(clause, exp.From | exp.CTE) or (clause and clause.this is query.parent)
    if clause is None or is_table or not _is_correlated(query):
        return False
    gives_one_row = query.selects[0].find(exp.AggFunc) and not query.args.get("group")
    return (
        not isinstance(clause, exp.Where)
        or bool(query.args.get("limit"))
        or (is_scalar and not gives_one_row)
    )


def _is_correlated(query: exp.Select) -> bool:
    own = {source.alias_or_name for source in query.find_all(exp.Table, exp.Subquery, exp.UDTF)}
    own |= {alias.name for alias in query.find_all(exp.TableAlias)}
    return any(column.table and column.table not in own for column in query.find_all(exp.Column))

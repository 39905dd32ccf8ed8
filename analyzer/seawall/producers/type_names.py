"""Spells a declared type as `core.types` reads it. Postgres' own are spelled as its catalog does."""

import re
from collections.abc import Sequence

from seawall.core.types import parse_type

TYPE_DIALECTS = {
    "postgres": "postgres",
    "mysql": "postgres",
    "sqlite": "postgres",
    "snowflake": "snowflake",
    "duckdb": "duckdb",
}
"""MySQL and SQLite are read by Postgres' rules, since DuckDB's ignore a text's length."""
_MYSQL_SIZED = {
    "mediumint": "numeric(7,0)",
    "tinytext": "varchar(255)",
    "text": "varchar(65535)",
    "mediumtext": "varchar(16777215)",
    "longtext": "text",
    "tinyblob": "varbinary(255)",
    "blob": "varbinary(65535)",
    "mediumblob": "varbinary(16777215)",
    "longblob": "bytea",
    "year": "smallint",
}
_INTEGERS = ("tinyint", "smallint", "integer", "bigint")
_SQLITE_AFFINITIES = (
    ("int", "bigint"),
    ("char|clob|text", "text"),
    ("blob", "bytea"),
    ("real|floa|doub", "double"),
)
_SINGLE_PRECISION_BITS = 24
_NAME_AND_SIZES = re.compile(r"([a-z][a-z0-9 ]*)(?:\(([0-9, ]+)\)([a-z ]*))?")


def _spellings(**written: str) -> dict[str, str]:
    return {
        alias: name.replace("_", " ") for name, aliases in written.items() for alias in aliases.split(",")
    }


_STANDARD = _spellings(
    smallint="int2,smallserial,serial2",
    integer="int,int4,serial,serial4",
    bigint="int8,bigserial,serial8",
    numeric="decimal,dec",
    real="float4",
    double_precision="float8,float",
    boolean="bool",
    character_varying="varchar,char varying,nchar varying,national character varying,national char varying",
    character="char,nchar,national character,national char",
    bit_varying="varbit",
)
_MYSQL = _spellings(
    tinyint="int1",
    mediumint="int3,middleint",
    bigint="serial",
    numeric="fixed",
    double_precision="double,real",
    real="float",
    character_varying="nvarchar,national varchar",
    mediumtext="long,long varchar",
    mediumblob="long varbinary",
)


def spell_type(name: str, parameters: Sequence[str], dialect: str) -> str:
    """`name` is in lower case, with all its words: `timestamp with time zone`, `int unsigned`."""
    spell = {"postgres": _postgres, "mysql": _mysql, "sqlite": _sqlite, "snowflake": _snowflake}
    return spell.get(dialect, _duckdb)(name, list(parameters))


def _joined(name: str, parameters: list[str]) -> str:
    return f"{name}({','.join(parameters)})" if parameters else name


def _float(parameters: list[str]) -> str:
    return (
        "real"
        if parameters[0].isdigit() and int(parameters[0]) <= _SINGLE_PRECISION_BITS
        else "double precision"
    )


def _postgres(name: str, parameters: list[str]) -> str:
    if name == "float" and parameters:
        return _float(parameters)
    if moment := re.fullmatch(r"(timestamp|time)(tz| with time zone)?( without time zone)?", name):
        return f"{_joined(moment[1], parameters)} {'with' if moment[2] else 'without'} time zone"
    name = "character" if name == "bpchar" and parameters else _STANDARD.get(name, name)
    if name in ("character", "bit"):
        parameters = parameters or ["1"]
    if name == "numeric" and len(parameters) == 1:
        parameters.append("0")
    return _joined(name, parameters)


def _mysql(name: str, parameters: list[str]) -> str:
    is_unsigned = bool(re.search(r"\b(unsigned|zerofill)\b|^serial$", name))
    name = re.sub(r" (unsigned|signed|zerofill)\b", "", name)
    if name == "float" and len(parameters) == 1:
        return _float(parameters)
    name = _MYSQL.get(name) or _STANDARD.get(name, name)
    if name == "tinyint" and parameters == ["1"] and not is_unsigned:
        return "boolean"
    if name in _INTEGERS:
        return f"u{name}" if is_unsigned else name
    if name in ("datetime", "timestamp", "time"):
        return _joined(
            {"datetime": "timestamp", "timestamp": "timestamptz"}.get(name, name), parameters or ["0"]
        )
    if name == "numeric":
        parameters = [*parameters, *["10", "0"][len(parameters) :]]
    elif name in ("real", "double precision", "mediumint"):
        parameters = []
    elif name in ("character", "binary", "bit"):
        parameters = parameters or ["1"]
    if is_unsigned:
        # No rule ranks these, so any change to or from one counts as a change of kind.
        return f"{_joined(name, parameters)} unsigned"
    return _MYSQL_SIZED.get(name) or _joined(name.replace("character varying", "varchar"), parameters)


def _sqlite(name: str, parameters: list[str]) -> str:
    """SQLite enforces no declared size, but whatever copies its tables relies on them."""
    if name in ("", "any"):
        return "variant"
    if name in ("real", "float"):
        return "double"
    name = {"unsigned big int": "bigint unsigned", "varying character": "varchar"}.get(name, name)
    if "int" in name and parse_type(spelled := _mysql(name, []), "postgres").is_known:
        return spelled
    if parse_type(name, "postgres").is_known:
        return _joined(name, parameters)
    return next((kind for pattern, kind in _SQLITE_AFFINITIES if re.search(pattern, name)), "numeric")


def _snowflake(name: str, parameters: list[str]) -> str:
    name = {"timestamptz": "timestamp_tz", "nvarchar2": "varchar", "nchar varying": "varchar"}.get(name, name)
    type_name = parse_type(name, "snowflake").type_name
    if type_name == "decimal":
        return _joined("NUMBER", [*parameters, *["38", "0"][len(parameters) :]])
    if type_name == "varchar":
        return _joined(
            "VARCHAR", parameters or ["1" if name in ("char", "character", "nchar") else "16777216"]
        )
    if type_name in ("time", "timestamp", "timestamptz", "timestampltz"):
        parameters = parameters or ["9"]
    return _joined(name.upper(), parameters)


def _duckdb(name: str, parameters: list[str]) -> str:
    if name in ("decimal", "numeric", "dec"):
        return _joined("DECIMAL", [*parameters, "0"][:2] if parameters else ["18", "3"])
    if name == "float" and parameters:
        return _float(parameters).upper()
    if name in ("timestamp", "datetime") and parameters and parameters[0].isdigit():
        digits = int(parameters[0])
        return "TIMESTAMP" + ("_S" if digits == 0 else "_MS" if digits <= 3 else "" if digits <= 6 else "_NS")
    if parse_type(name, "duckdb").type_name == "varchar":
        return "VARCHAR"
    return _joined(
        {"int": "integer", "logical": "boolean", "signed": "integer"}.get(name, name).upper(), parameters
    )


def translated_type(text: str, dialect: str) -> str:
    """As a column declared with it is replayed. Anything but a name with sizes stays as it is."""
    written = _NAME_AND_SIZES.fullmatch(text.strip().lower())
    if written is None:
        return text
    name, sizes = " ".join(f"{written[1]} {written[3] or ''}".split()), re.findall("[0-9]+", written[2] or "")
    spelled = spell_type(name, sizes, dialect)
    # SQLite takes any word for a number, but a slip in a contract must not match one.
    if dialect == "sqlite" and spelled == "numeric":
        return text
    # A contract that gives no precision leaves it open.
    return spelled if sizes else spelled.removesuffix("(0)")

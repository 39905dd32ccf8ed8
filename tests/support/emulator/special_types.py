"""Structured, vector and geospatial types. Their values are kept as JSON or as text."""

from sqlglot import exp

Type = exp.DataType.Type
SPATIAL = (Type.GEOGRAPHY, Type.GEOMETRY)
CONTAINERS = (Type.ARRAY, Type.MAP, Type.OBJECT, Type.VECTOR)
DEFAULT_SIZES = {"VARCHAR": "(16777216)", "TIMESTAMP_NTZ": "(9)", "NUMBER": "(38,0)"}
NAMES = {"DECIMAL": "NUMBER", "DOUBLE": "FLOAT", "INT": "NUMBER", "TIMESTAMPNTZ": "TIMESTAMP_NTZ"}


def is_special(data_type: exp.DataType) -> bool:
    return data_type.this in SPATIAL or (data_type.this in CONTAINERS and bool(data_type.expressions))


def has_no_text(declared: str) -> bool:
    """Whether Snowflake refuses to cast this type to text."""
    return declared.startswith(("GEOGRAPHY", "GEOMETRY", "ARRAY(", "MAP(", "OBJECT(", "VECTOR("))


def described(node: exp.Expr) -> str:
    """A type or a field, as DESCRIBE spells it."""
    if isinstance(node, exp.ColumnDef):
        is_required = any(isinstance(rule.kind, exp.NotNullColumnConstraint) for rule in node.constraints)
        return f"{node.this.sql('snowflake')} {described(node.kind)}{' NOT NULL' * is_required}"
    if not isinstance(node, exp.DataType):
        return node.name
    name = NAMES.get(node.this.name, node.this.name)
    if not node.expressions:
        return name + DEFAULT_SIZES.get(name, "")
    separator = ", " if node.this in CONTAINERS else ","
    return f"{name}({separator.join(map(described, node.expressions))})"

"""The statements that give a DuckDB session what a dbt-duckdb profile asks for."""

import re
from pathlib import Path
from typing import Any

from seawall.warehouse.syntax import double_quoted
from seawall.warehouse.target import Target

_BARE_OPTIONS = ("type", "secret", "provider")


def database_path(target: Target) -> str:
    return str(target.settings.get("path") or ":memory:")


def is_local_file(path: str) -> bool:
    """False for `:memory:`, `md:` and URLs. A single letter before the colon is a Windows drive."""
    return not re.match(r":memory:|[A-Za-z][\w+]+:", path)


def attachment_name(attachment: dict[str, Any]) -> str:
    alias = str(attachment.get("alias") or "").strip('"')
    return alias or Path(str(attachment["path"])).name.lstrip(".").split(".")[0]


def attach_statement(attachment: dict[str, Any], writable: bool) -> str:
    path = str(attachment["path"])
    options = {key: attachment.get(key) for key in ("type", "secret", "read_only")}
    options.update(attachment.get("options") or {})
    # Attaching a missing file for writing would create it.
    is_missing = is_local_file(path) and not options["type"] and not Path(path).expanduser().exists()
    is_read_only = (options["read_only"] or not writable or is_missing) and path != ":memory:"
    options["read_only"] = True if is_read_only else None
    alias = f" as {double_quoted(attachment_name(attachment))}" if attachment.get("alias") else ""
    listed = _options(options)
    return f"attach if not exists {_value(path)}{alias}" + (f" ({listed})" if listed else "")


def secret_statement(secret: dict[str, Any], number: int) -> str:
    """Always a temporary secret: reading must leave nothing behind."""
    name = double_quoted(str(secret.get("name") or f"seawall_secret_{number}"))
    options = {key: value for key, value in secret.items() if key not in ("name", "persistent")}
    return f"create or replace temporary secret {name} ({_options(options)})"


def setting_statement(key: str, value: Any) -> str:
    return f"set {double_quoted(key)} = {_value(str(value))}"


def _options(options: dict[str, Any]) -> str:
    return ", ".join(
        f"{key} {value if key in _BARE_OPTIONS else _value(value)}"
        for key, value in options.items()
        if value is not None
    )


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "map {" + ", ".join(f"{_value(key)}: {_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    if not isinstance(value, str):
        return str(value)
    return value if re.fullmatch(r"'[^']*'", value) else "'" + value.replace("'", "''") + "'"

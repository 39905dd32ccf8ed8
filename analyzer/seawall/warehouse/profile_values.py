"""The Jinja that dbt allows in `profiles.yml`."""

import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import yaml

from seawall.core.errors import InputError
from seawall.core.schemas import MAX_NESTING

if TYPE_CHECKING:
    from jinja2 import Environment


class _BadValue(Exception):
    """Its text never holds the value, which may be a secret."""


def has_jinja(text: str) -> bool:
    return any(opening in text for opening in ("{{", "{%", "{#"))


def render(value: Any, place: str, depth: int = 0) -> Any:
    """Render every text inside `value`. `place` names it in errors."""
    if depth > MAX_NESTING:
        raise InputError(f"{place}: nested deeper than the limit of {MAX_NESTING} levels.")
    if isinstance(value, dict):
        return {key: render(item, f"{place}.{key}", depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [render(item, place, depth + 1) for item in value]
    if not isinstance(value, str) or not has_jinja(value):
        return value
    try:
        return _render_text(value)
    except _BadValue as error:
        raise InputError(f"{place}: {error}") from None
    except Exception:
        # As in dbt, a password that only looks like Jinja is taken as it is.
        if place.endswith((".password", ".pass")):
            return value
        raise InputError(f"{place}: its Jinja cannot be rendered. Check it with `dbt debug`.") from None


def _render_text(text: str) -> Any:
    """Text stays text, unless all of it comes from one `as_number`, `as_bool` or `as_native`."""
    converted: list[Any] = []

    def remember(value: Any) -> Any:
        converted.append(value)
        return value

    environment = _environment()
    for name, convert in _CONVERSIONS.items():
        environment.filters[name] = lambda value, convert=convert: remember(convert(value))
    rendered = environment.from_string(text).render()
    return converted[-1] if converted and rendered == str(converted[-1]) else rendered


@cache
def _environment() -> "Environment":
    import datetime
    import json
    import re

    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    environment = SandboxedEnvironment(undefined=StrictUndefined, extensions=["jinja2.ext.do"])
    environment.filters["as_text"] = str
    environment.globals.update(
        env_var=_env_var,
        var=_var,
        fromjson=json.loads,
        tojson=json.dumps,
        fromyaml=yaml.safe_load,
        modules={"datetime": datetime, "re": re},
    )
    return environment


def _env_var(name: str, default: Any = None) -> Any:
    value = os.environ.get(name, default)
    if value is None:
        raise _BadValue(f"the environment variable {name} is not set. Set it, as you would for dbt.")
    return value


def _var(name: str, default: Any = None) -> Any:
    if default is None:
        raise _BadValue(f"var('{name}') has no default, and Seawall takes no --vars. Use env_var() instead.")
    return default


def _as_native(value: Any) -> Any:
    from ast import literal_eval

    try:
        return literal_eval(str(value))
    except (ValueError, SyntaxError):
        return value


def _as_number(value: Any) -> Any:
    number = _as_native(value)
    if isinstance(number, bool) or not isinstance(number, int | float):
        raise _BadValue("the value given to as_number is not a number. Check its environment variable.")
    return number


def _as_bool(value: Any) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise _BadValue("the value given to as_bool is not True or False. Check its environment variable.")
    return str(value).lower() == "true"


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "as_native": _as_native,
    "as_number": _as_number,
    "as_bool": _as_bool,
}

"""A stand-in for dbt's Jinja: for profiles, settings and properties, and for the package's own macros."""

import json
import os
import re
from ast import literal_eval
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import yaml

from seawall.core.errors import InputError
from seawall.core.tables import MAX_NESTING

if TYPE_CHECKING:
    from jinja2 import Environment

MACRO = re.compile(r"\{%-?\s*macro\s+(\w+).*?\{%-?\s*endmacro\s*-?%\}", re.DOTALL)


class CannotRender(Exception):
    """`args` are the cause and the fix. Neither holds the value, which may be a secret."""

    def __str__(self) -> str:
        return str(self.args[0])


def has_jinja(text: str) -> bool:
    return any(opening in text for opening in ("{{", "{%", "{#"))


@cache
def environment(*, is_trusted: bool = False) -> "Environment":
    """Only the package's own macros are trusted. A project's Jinja runs in a sandbox."""
    from jinja2 import Environment, StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    extensions = ["jinja2.ext.do", "jinja2.ext.loopcontrols"]
    made = (
        Environment(extensions=extensions)
        if is_trusted
        else SandboxedEnvironment(extensions=extensions, undefined=StrictUndefined)
    )
    modules = {name: _public_names(name) for name in ("datetime", "pytz", "re")}
    made.filters["as_text"] = str
    made.globals.update(env_var=env_var, var=_var, set=set, zip=zip, fromyaml=yaml.safe_load)
    made.globals.update(fromjson=json.loads, tojson=json.dumps, modules=modules)
    return made


def _public_names(module: str) -> dict[str, Any]:
    """Never the module itself, whose own imports would lead out of the sandbox."""
    imported = import_module(module)
    return {name: getattr(imported, name) for name in imported.__all__}


def render(value: Any, **context: Any) -> Any:
    """Text stays text, unless all of it comes from one `as_number`, `as_bool` or `as_native`."""
    if not isinstance(value, str) or not has_jinja(value):
        return value
    converted: list[Any] = []

    def convert(name: str, given: Any) -> Any:
        converted.append(_converted(name, given))
        return converted[-1]

    jinja = environment().overlay()
    jinja.filters = jinja.filters | {
        name: partial(convert, name) for name in ("as_native", "as_number", "as_bool")
    }
    text = jinja.from_string(value).render(context)
    return converted[-1] if converted and text == str(converted[-1]) else text


def render_setting(value: Any, place: str, depth: int = 0) -> Any:
    """Renders every text inside a value of profiles.yml or dbt_project.yml. `place` names it in errors."""
    if depth > MAX_NESTING:
        raise InputError(f"{place}: nested deeper than the limit of {MAX_NESTING} levels.")
    if isinstance(value, dict):
        return {key: render_setting(item, f"{place}.{key}", depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [render_setting(item, place, depth + 1) for item in value]
    try:
        return render(value)
    except CannotRender as error:
        raise InputError(f"{place}: {'. '.join(error.args)}") from None
    except Exception:  # Its text may hold the value.
        # As in dbt, a password that only looks like Jinja is taken as it is.
        if place.endswith((".password", ".pass")):
            return value
        raise InputError(f"{place}: its Jinja cannot be rendered. Check it with `dbt debug`.") from None


def env_var(name: str, default: Any = None) -> Any:
    if (value := os.environ.get(name, default)) is None:
        raise CannotRender(f"the environment variable {name} is not set", "Set it, as you would for dbt.")
    return value


def _var(name: str, default: Any = None) -> Any:
    if default is None:
        cause = f"var('{name}') has no default, and Seawall takes no --vars"
        raise CannotRender(cause, "Use env_var() instead.")
    return default


def _converted(name: str, value: Any) -> Any:
    with suppress(ValueError, SyntaxError):
        value = literal_eval(str(value).capitalize() if name == "as_bool" else str(value))
    if name == "as_native" or type(value) in ((bool,) if name == "as_bool" else (int, float)):
        return value
    wanted = "True or False" if name == "as_bool" else "a number"
    raise CannotRender(f"the value given to {name} is not {wanted}", "Check its environment variable.")

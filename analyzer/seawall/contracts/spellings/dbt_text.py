"""dbt renders Jinja in a properties file. These keep text as text, in both directions."""

import re
from copy import copy
from typing import Any

_JINJA = re.compile(r"\{[{%#]|[}%#]\}")
_RAW_BLOCK = re.compile(r"(?s)\{%\s*raw\s*%\}(.*?)\{%\s*endraw\s*%\}")


def as_literal(value: Any) -> Any:
    """A copy that dbt renders as the value itself."""
    if isinstance(value, dict):
        return {name: as_literal(item) for name, item in value.items()}
    if isinstance(value, list):
        return [as_literal(item) for item in value]
    if not isinstance(value, str) or not _JINJA.search(value):
        return value
    return "{% raw %}" + value.replace("endraw", "end{% endraw %}{% raw %}raw") + "{% endraw %}"


def unwrap_literals(value: Any) -> Any:
    """A copy without raw blocks, which keeps the places of its keys."""
    if isinstance(value, dict | list):
        value = copy(value)
        for name in value if isinstance(value, dict) else range(len(value)):
            value[name] = unwrap_literals(value[name])
    return _RAW_BLOCK.sub(r"\1", value) if isinstance(value, str) and "endraw" in value else value

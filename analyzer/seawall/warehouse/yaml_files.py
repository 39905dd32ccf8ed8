"""Reading dbt's YAML files as editors save them."""

from pathlib import Path
from typing import Any

import yaml

from seawall.core.errors import InputError
from seawall.core.files import read_file


def read_mapping(path: Path) -> dict[Any, Any]:
    try:
        document = yaml.safe_load(read_file(path).text)
    except yaml.MarkedYAMLError as error:
        # The parser's own message quotes the line, which may hold a password.
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line}: not valid YAML. Check the indentation (no tabs), "
            "and put quotes around a value that holds {{ }} or other punctuation."
        ) from None
    except (yaml.YAMLError, ValueError):
        raise InputError(
            f"{path}: holds a character or a date that YAML does not allow. Remove it."
        ) from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply. The limit is 64 levels.") from None
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected `key: value` lines, and found none. Check it with `dbt debug`.")
    return document

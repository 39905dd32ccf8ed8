"""Reading dbt's YAML files as editors save them."""

import codecs
from pathlib import Path
from typing import Any

import yaml

from seawall.core.errors import InputError

MAX_FILE_BYTES = 20 * 1024 * 1024


def read_mapping(path: Path) -> dict[Any, Any]:
    try:
        document = yaml.safe_load(_read_text(path))
    except yaml.MarkedYAMLError as error:
        # The parser's own message quotes the line, which may hold a password.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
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


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of 20 MB. Check that it is the right file.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path and its permissions.") from None
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None

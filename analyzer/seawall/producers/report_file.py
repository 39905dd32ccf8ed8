"""The JSON that `seawall check --format json` writes and `seawall import-check` reads."""

import json
from contextlib import suppress
from datetime import datetime
from typing import Any

from seawall.core.clock import current_time
from seawall.core.errors import InputError, Place
from seawall.producers.findings import Bypass, CheckReport, Finding

REPORT_VERSION = 1
_TEXT, _OPTIONAL_TEXT = {"type": "string"}, {"type": ["string", "null"]}
_TEXTS = {"type": "array", "items": _TEXT}
_POSITION = {"type": ["integer", "null"], "minimum": 1}
_FINDING = {
    "file": _OPTIONAL_TEXT,
    "line": _POSITION,
    "column": _POSITION,
    "severity": {"enum": ["error", "warning", "note"]},
    "code": _TEXT,
    "message": _TEXT,
    "fix": _TEXT,
    "source_id": _OPTIONAL_TEXT,
    "contract_version": _OPTIONAL_TEXT,
    "column_name": _OPTIONAL_TEXT,
    "change_class": {"enum": ["additive", "non_breaking", "breaking", None]},
    "consumers": _TEXTS,
}
FINDING_KEYS = tuple(_FINDING)
_PLAIN_KEYS = [key for key in _FINDING if key not in ("file", "line", "column", "consumers")]
_BYPASS = {
    "source_id": _TEXT,
    "reason": _TEXT,
    "approved_by": _TEXTS,
    "fix_by": _TEXT,
    "is_expired": {"type": "boolean"},
}
_REMAKE = "Give the file that `seawall check --format json --output FILE` writes."


def _record(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


_SCHEMA = _record(
    {
        "report_version": {"const": REPORT_VERSION},
        "checked_at": _TEXT,
        "against": _OPTIONAL_TEXT,
        "origin": {"type": "object", "additionalProperties": _TEXT},
        "checked_sources": _TEXTS,
        "findings": {"type": "array", "items": _record(_FINDING)},
        "bypasses": {"type": "array", "items": _record(_BYPASS)},
    }
)


def to_document(report: CheckReport) -> dict[str, Any]:
    return {
        "report_version": REPORT_VERSION,
        "passed": not report.errors,
        "checked_at": _written(report.checked_at),
        "against": report.against,
        "origin": report.origin,
        "checked_sources": list(report.checked_sources),
        "findings": [dict(zip(_FINDING, finding_values(found), strict=True)) for found in report.findings],
        "bypasses": [vars(bypass) | {"fix_by": _written(bypass.fix_by)} for bypass in report.bypasses],
    }


def finding_values(finding: Finding) -> list[Any]:
    """In the order of FINDING_KEYS."""
    place = [part or None for part in finding.place]
    return [*place, *(getattr(finding, key) for key in _PLAIN_KEYS), list(finding.consumers)]


def _written(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds") + "Z"


def read_report(text: str, name: str) -> CheckReport:
    document = _parsed(text, name)
    _validate(document, name)
    return CheckReport(
        _time(document["checked_at"], name, "checked_at"),
        tuple(document["checked_sources"]),
        tuple(map(_finding, document["findings"])),
        tuple(
            Bypass(
                bypass["source_id"],
                bypass["reason"],
                tuple(bypass["approved_by"]),
                _time(bypass["fix_by"], name, "fix_by"),
                bypass["is_expired"],
            )
            for bypass in document["bypasses"]
        ),
        document["against"],
        document["origin"],
    )


def _finding(written: dict[str, Any]) -> Finding:
    place = Place(written["file"] or "", written["line"] or 0, written["column"] or 0)
    plain = {key: written[key] for key in _PLAIN_KEYS}
    return Finding(place, **plain, consumers=tuple(written["consumers"]))


def _parsed(text: str, name: str) -> Any:
    if not text.strip():
        raise InputError(f"{name}: is empty, as when the check stopped on an error. {_REMAKE}")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}:{error.lineno}:{error.colno}: not JSON ({error.msg}). {_REMAKE}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}: holds too deep a value or too long a number. {_REMAKE}") from None


def _validate(document: Any, name: str) -> None:
    from jsonschema import Draft202012Validator

    if not isinstance(document, dict) or "report_version" not in document:
        raise InputError(f"{name}: not a check's report, as it has no report_version. {_REMAKE}")
    if isinstance(version := document["report_version"], int) and version > REPORT_VERSION:
        raise InputError(
            f"{name}: the report has version {version}, and this Seawall reads version {REPORT_VERSION}. "
            "Upgrade Seawall here to the release that the producer runs."
        )
    if error := next(Draft202012Validator(_SCHEMA).iter_errors(document), None):
        cause = error.message if len(error.message) < 200 else f"expected {error.validator_value}"
        where = error.json_path.removeprefix("$").removeprefix(".") or "the report"
        raise InputError(f"{name}: in {where}, {cause}. {_REMAKE}")


def _time(written: str, name: str, key: str) -> datetime:
    if written.strip():
        with suppress(InputError):
            return current_time(written)
    raise InputError(f"{name}: {key} is '{written[:40]}', which is no ISO 8601 time. {_REMAKE}")

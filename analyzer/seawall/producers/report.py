"""What `seawall check` has to say, and the JSON in which `seawall import-check` reads it back."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, get_args

from seawall.core.clock import current_time
from seawall.core.errors import InputError, Place
from seawall.core.rules import ChangeClass

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
"""Gravest first."""
REPORT_VERSION = 1
_TEXT, _OPTIONAL_TEXT = {"type": "string"}, {"type": ["string", "null"]}
_TEXTS = {"type": "array", "items": _TEXT}
_POSITION = {"type": ["integer", "null"], "minimum": 1}
_FINDING = {
    "file": _OPTIONAL_TEXT,
    "line": _POSITION,
    "column": _POSITION,
    "severity": {"enum": list(SEVERITIES)},
    "code": _TEXT,
    "message": _TEXT,
    "fix": _TEXT,
    "source_id": _OPTIONAL_TEXT,
    "contract_version": _OPTIONAL_TEXT,
    "column_name": _OPTIONAL_TEXT,
    "change_class": {"enum": [*get_args(ChangeClass), None]},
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


@dataclass(frozen=True)
class Finding:
    place: Place
    code: str
    """A stable name for the rule, such as `column-dropped`."""
    severity: Severity
    """Only an error fails the check."""
    message: str
    fix: str
    source_id: str | None = None
    contract_version: str | None = None
    column_name: str | None = None
    change_class: ChangeClass | None = None
    consumers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Bypass:
    source_id: str
    reason: str
    approved_by: tuple[str, ...]
    fix_by: datetime
    is_expired: bool


@dataclass(frozen=True)
class CheckReport:
    checked_at: datetime
    checked_sources: tuple[str, ...]
    findings: tuple[Finding, ...]
    bypasses: tuple[Bypass, ...] = ()
    against: str | None = None
    origin: dict[str, str] = field(default_factory=dict)
    """Where known: `repository`, `branch`, `commit` and `pull_request`."""

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")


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
        tuple(_bypass(written, name) for written in document["bypasses"]),
        document["against"],
        document["origin"],
    )


def _bypass(written: dict[str, Any], name: str) -> Bypass:
    approvers, fix_by = tuple(written["approved_by"]), _time(written["fix_by"], name, "fix_by")
    return Bypass(written["source_id"], written["reason"], approvers, fix_by, written["is_expired"])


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

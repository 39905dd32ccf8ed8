"""What can be wrong with a contract, with a source's merged entry, and with the registry as a whole."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

from seawall.alerts.config import SERVICE_KEYS, load_config
from seawall.contracts.binding import BoundSource
from seawall.contracts.changes.fields import NO_DIALECT
from seawall.contracts.definitions import Definition, Field, Gate
from seawall.contracts.odcs.vocabulary import foreign_type_warning
from seawall.contracts.saving import incompleteness
from seawall.contracts.type_names import unknown_types
from seawall.contracts.values import order
from seawall.contracts.versions import version_numbers
from seawall.core.errors import Problem, did_you_mean
from seawall.core.types import hides_its_fields, parse_type
from seawall.dbt_project.project import DbtProject
from seawall.gates.lint import gate_problems
from seawall.gates.rules import composite_key
from seawall.lint.examples import example_problems
from seawall.yaml.settings import CONFIG_FILE

_RANGES = (
    *(("min", "max"), ("exclusive_min", "max"), ("min", "exclusive_max")),
    *(("exclusive_min", "exclusive_max"), ("min_length", "max_length")),
)
_SUGGESTED_AMONG = 300
_MIN_SOURCES_TO_JUDGE = 10
_MAX_TIER_1_SHARE = 0.5
_TYPO = 0.8
_TIER_1_NEEDS = (
    ("owner", "tier-1-no-owner", "owner", "Add `owner:`, the team that answers for it."),
    (
        "notify",
        "tier-1-no-route",
        "route of its own",
        "Add `notify: {channel: pagerduty}`, or another route.",
    ),
    ("runbook", "tier-1-no-runbook", "runbook", "Add `runbook:`, a link for whoever is paged."),
)


def contract_problems(contract: Definition, registry: Mapping[str, Any], today: date) -> Iterator[Problem]:
    paths = list(contract.field_paths())
    yield from unknown_types(contract)
    yield from _incomplete(contract, registry)
    yield from _duplicates("field", paths)
    yield from _duplicates("gate", ((gate.name, gate) for gate in contract.quality_gates))
    for path, field in paths:
        yield from foreign_type_warning(path, field)
        yield from _impossible_limits(path, field)
    for gate in contract.quality_gates:
        yield from gate_problems(gate)
    if paths:
        yield from _unknown_fields(contract, dict(paths), registry)
    yield from example_problems(contract)
    yield from _lifecycle(contract, today)


def _incomplete(contract: Definition, registry: Mapping[str, Any]) -> Iterator[Problem]:
    for problem in incompleteness(contract, registry) if contract.status != "retired" else ():
        # An unowned contract is still enforced. At Tier 1, the source's own rule makes it an error.
        if problem.code != "no-owner":
            # ODCS asks for neither properties nor their types.
            may_lack = contract.format == "odcs" or (problem.code == "no-fields" and contract.quality_gates)
            yield problem if contract.is_live and not may_lack else problem._replace(severity="warning")
        elif registry.get("slo_tier") != 1:
            yield problem._replace(severity="warning")


def _duplicates(noun: str, named: Iterable[tuple[str, Field | Gate]]) -> Iterator[Problem]:
    first_of: dict[str, tuple[str, Field | Gate]] = {}
    for name, item in named:
        first_name, first = first_of.setdefault(name.lower(), (name, item))
        if first is not item:
            spelled = "" if name == first_name else f", as {first_name}"
            message = f"{noun} {name} is also on line {first.place.line}{spelled}"
            yield Problem(item.place, f"duplicate-{noun}", message, "Remove or rename one of the two.")


def _impossible_limits(path: str, field: Field) -> Iterator[Problem]:
    for low_name, high_name in _RANGES:
        if (low := getattr(field, low_name)) is None or (high := getattr(field, high_name)) is None:
            continue
        if order(low, high) in ((0, 1) if "exclusive" in low_name + high_name else (1,)):
            message = f"{path} has {low_name} {low} and {high_name} {high}, so no value fits"
            yield Problem(field.place_of(low_name), "empty-range", message, "Swap or correct them.")
    if field.accepted_values == ():
        message = f"{path} has an empty list of accepted values, so no value fits"
        fix = "List them, or remove the key."
        yield Problem(field.place_of("accepted_values"), "empty-range", message, fix)


def _unknown_fields(
    contract: Definition, fields: dict[str, Field], registry: Mapping[str, Any]
) -> Iterator[Problem]:
    by_name = {path.lower(): field for path, field in fields.items()}

    def unknown(subject: str, names: Iterable[str], at: Definition | Gate, key: str) -> Iterator[Problem]:
        for name in (name.replace("[]", "") if name.lower() not in by_name else name for name in names):
            if name.lower() not in by_name and not _may_be_inside(name.lower(), by_name):
                guess = did_you_mean(name, fields).strip() if len(fields) <= _SUGGESTED_AMONG else ""
                message = f"{subject} names '{name}', which is no field"
                fix = guess or "Add the field, or correct the name."
                yield Problem(at.place_of(key), "unknown-field", message, fix)

    yield from unknown("the primary key", contract.primary_key, contract, "primary_key")
    if contract.load_time_column:
        yield from unknown("load_time_column", [contract.load_time_column], contract, "load_time_column")
    for gate in contract.quality_gates:
        columns = composite_key(gate, [contract]) or gate.columns
        for problem in unknown(f"gate {gate.name}", columns, gate, "columns"):
            # A curated gate may measure a column that only the destination has.
            if gate.layer == "raw":
                yield problem
            elif "destination" not in registry:
                yield problem._replace(severity="warning")


def _may_be_inside(path: str, fields: dict[str, Field]) -> bool:
    parent_path, _, name = path.rpartition(".")
    if (parent := fields.get(parent_path)) is None:
        return bool(parent_path) and _may_be_inside(parent_path, fields)
    parsed = parse_type(parent.type or "", NO_DIALECT)
    in_type = (member.lower() for member, _ in parsed.fields)
    return name in in_type or (hides_its_fields(parsed) and not parent.fields)


def _lifecycle(contract: Definition, today: date) -> Iterator[Problem]:
    version = contract.version
    if contract.status == "deprecated" and contract.sunset_date is None:
        message = f"{contract.source} {version} is deprecated, but does not say until when it is kept"
        problem = Problem(contract.place_of("status"), "no-sunset-date", message, "Add `sunset_date:`.")
        as_property = problem._replace(fix="Add the custom property `sunset_date`.", severity="warning")
        yield as_property if contract.format == "odcs" else problem
    if contract.is_live and contract.sunset_date and contract.sunset_date < today.isoformat():
        message = f"{contract.source} {version} is still live after its sunset on {contract.sunset_date}"
        fix = "Retire it, or move the date."
        yield Problem(contract.place_of("sunset_date"), "past-sunset", message, fix, "warning")
    for change in contract.changes:
        if version and version_numbers(change.version) > contract.version_numbers:
            message = f"a change is listed for {change.version}, but the contract is at {version}"
            fix = "Raise the contract's version, or correct the entry."
            yield Problem(change.place_of("version"), "change-ahead", message, fix)


def source_problems(source: BoundSource) -> Iterator[Problem]:
    entries = [d for d in source.definitions if not d.is_contract and d.format != "dbt"]
    for entry in entries[1:]:
        first = entries[0]
        message = f"{source.source_id} already has an entry at {first.place_of('source')}"
        problem = Problem(entry.place_of("source"), "duplicate-source", message, "Merge the two.")
        # Different keys in different files may be a deliberate split.
        is_split = entry.place.path != first.place.path and not entry.registry.keys() & first.registry.keys()
        yield problem._replace(severity="warning") if is_split else problem
    if _is_tier_1(source):
        registry, place = source.registry, source.deciders()["slo_tier"].place_of("slo_tier")
        for key, code, lack, fix in _TIER_1_NEEDS:
            if not registry.get(key):
                message = f"{source.source_id} is Tier 1 and has no {lack}"
                yield Problem(place, code, message, fix, "error" if key == "owner" else "warning")


def tier_inflation(sources: Collection[BoundSource]) -> Iterator[Problem]:
    tier_1 = [source for source in sources if _is_tier_1(source)]
    if len(sources) >= _MIN_SOURCES_TO_JUDGE and len(tier_1) > _MAX_TIER_1_SHARE * len(sources):
        message = f"{len(tier_1):,} of {len(sources):,} sources are Tier 1, and each of them can page someone"
        fix = "Keep Tier 1 for the few that cannot wait four hours."
        place = tier_1[0].deciders()["slo_tier"].place_of("slo_tier")
        yield Problem(place, "too-many-tier-1", message, fix, "warning")


def _is_tier_1(source: BoundSource) -> bool:
    registry = source.registry
    return registry.get("slo_tier") == 1 and registry.get("enabled", True)


def route_problems(
    definitions: list[Definition], project: DbtProject | None, config: Path | None
) -> Iterator[Problem]:
    rules = [(d.place_of("notify"), rule) for d in definitions for rule in d.registry.get("notify") or ()]
    if not rules:
        return
    alerts = load_config(config, project.root if project else Path())
    channels = list(dict.fromkeys([*alerts.channels, *SERVICE_KEYS, "digest"]))
    for place, rule in rules:
        channel, policy = (rule.get(key) or "" for key in ("channel", "escalation_policy"))
        # A producer's repository lacks the dbt project's settings, so only a typo shows there.
        if _is_unknown(channel, channels) and (project or config or did_you_mean(channel, channels, _TYPO)):
            nearest = did_you_mean(channel, channels) or f'Use one of {", ".join(channels)}, or a "#name".'
            fix = f"{nearest.strip()} Define others under alerts.channels in {CONFIG_FILE}."
            yield Problem(place, "unknown-route", f"notify names the unknown channel '{channel}'", fix)
        # An environment variable alone can define a policy, so lint cannot know them all.
        fix = did_you_mean(policy, alerts.escalation_policies, _TYPO).strip()
        if fix and _is_unknown(policy, alerts.escalation_policies):
            message = f"notify names the escalation policy '{policy}', which {CONFIG_FILE} does not define"
            yield Problem(place, "unknown-route", message, fix, "warning")


def _is_unknown(name: str, known: Collection[str]) -> bool:
    """A Slack channel needs no definition, and Jinja is dbt's to render."""
    return bool(name) and name.lower() not in known and not name.startswith("#") and "{" not in name

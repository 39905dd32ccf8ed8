"""The legacy spelling, which nests a contract under `contract:` and its fields under `schema:`."""

from seawall.contracts.yaml_reader import YamlMap
from seawall.core.problems import Problem

_COMPACT_NAMES = {"name": "source", "version": "contract_version"}


def legacy_to_compact(document: YamlMap, problems: list[Problem]) -> YamlMap:
    compact = YamlMap(document.place)
    _lift(document, compact, problems, ("contract", "schema"))
    return compact


def _lift(level: YamlMap, compact: YamlMap, problems: list[Problem], nested: tuple[str, ...]) -> None:
    # `source:` may bind a contract whose `name` is only a title.
    for name in sorted(level, key=lambda name: name.lower() != "source"):
        new_name = _COMPACT_NAMES.get(name.lower(), name)
        if nested and name.lower() == nested[0] and isinstance(level[name], list):
            compact.take(level, name, "fields")
        elif nested and name.lower() == nested[0] and isinstance(level[name], YamlMap):
            _lift(level[name], compact, problems, nested[1:])
        elif new_name not in compact:
            compact.take(level, name, new_name)
        elif name.lower() != "name":
            message = f"'{name}' is also on line {compact.places[new_name].line}"
            problems.append(Problem(level.places[name], "duplicate-key", message, "Keep one of the two."))

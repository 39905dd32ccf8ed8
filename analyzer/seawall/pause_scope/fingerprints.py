"""What a model's lineage rests on. macros/pause/fingerprints.sql takes the same fingerprints in a run."""

import hashlib
import re
from collections.abc import Collection, Iterable
from typing import Any

from seawall.lineage.artifacts import Artifacts, Node
from seawall.pause_scope.templates import Uses, base_name, read_uses

_GATE = re.compile(r"\s*\{\{-?\s*seawall\.gate\(\s*\)\s*-?\}\}\s*")
_JINJA = re.compile(r"\{[{%#]")
_PLAIN_MATERIALIZATIONS = ("view", "table", "incremental", "ephemeral", "materialized_view")


def fingerprint(parts: Iterable[str]) -> str:
    text = "\n--\n".join(parts).replace("\r", "")
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()[:16]


class Fingerprints:
    def __init__(
        self, artifacts: Artifacts, project_vars: dict[str, Any], cli_vars: Collection[str] | None
    ) -> None:
        """`cli_vars` names the --vars of the command that wrote the manifest, and is None if unknown."""
        self._project_name = str(artifacts.project_name)
        self._built_in = {"dbt", f"dbt_{artifacts.dialect}"}
        own_vars = project_vars.get(self._project_name)
        self._values = project_vars | (own_vars if isinstance(own_vars, dict) else {})
        self._cli_vars = cli_vars
        self._by_name: dict[str, list[Node]] = {}
        for macro in artifacts.macros.values():
            if macro["package_name"] != "seawall":
                self._by_name.setdefault(base_name(macro["name"]), []).append(macro)
        self._packages = {macro["package_name"] for group in self._by_name.values() for macro in group}
        self._read: dict[str, Uses] = {}
        self.macros: dict[str, str] = {}
        self.variables: dict[str, str] = {}

    def of_model(self, node: Node, guarded_tables: set[str]) -> dict[str, Any]:
        """`guarded_tables` are the names through which a hook could read a source, in lower case."""
        config = node["config"]
        hooks = [hook["sql"] for hook in config["pre-hook"] + config["post-hook"]]
        header = config.get("sql_header") or ""
        parents = sorted(set(node["depends_on"]["nodes"]))
        code = fingerprint([node["raw_code"], config["materialized"], header, *hooks, *parents])

        side_sql = "\n".join(text for text in (header, *hooks) if not _GATE.fullmatch(text))
        body, side = self._closure(node["raw_code"]), self._closure(side_sql)
        names, variables = sorted(body.names | side.names), sorted(body.variables | side.variables)
        doubt: str | None
        if node["resource_type"] != "model" or node.get("language") != "sql":
            doubt = "is a snapshot or a Python model"
        elif config["materialized"] not in _PLAIN_MATERIALIZATIONS:
            doubt = "has a custom materialization"
        elif self._reads_tables(side_sql, side, guarded_tables):
            doubt = "has a hook that may read the source"
        elif run_time := body.run_time | (side.run_time - {"this"}):
            doubt = f"depends on run-time state ({min(run_time)})"
        else:
            doubt = next(filter(None, (self._doubt_about_var(node, name) for name in variables)), None)
        if doubt:
            return {"code": code, "doubt": doubt}

        for name in names:
            bodies = (f"{macro['package_name']}.{macro['macro_sql']}" for macro in self.own_macros(name))
            self.macros[name] = fingerprint(sorted(bodies))
        for name in variables:
            self.variables[name] = fingerprint([str([self._values[name]] if name in self._values else [])])
        return {"code": code, "macros": names, "vars": variables}

    def own_macros(self, name: str) -> list[Node]:
        """Not dbt's and the adapter's, whose text differs between the machines that run `seawall sync`."""
        return [macro for macro in self._by_name.get(name, []) if macro["package_name"] not in self._built_in]

    def _uses(self, text: str) -> Uses:
        if text not in self._read:
            self._read[text] = read_uses(text, self._by_name, self._packages)
        return self._read[text]

    def _closure(self, text: str) -> Uses:
        """Run-time state inside a macro goes by the name that the text itself calls."""
        direct = self._uses(text)
        total = Uses(set(direct.names), set(direct.variables), set(direct.run_time))
        pending = [(name, name) for name in sorted(direct.names)]
        for name, origin in pending:
            for macro in self._by_name.get(name, []):
                inner = self._uses(macro["macro_sql"])
                pending += [(called, origin) for called in sorted(inner.names - total.names)]
                total.names |= inner.names
                total.variables |= inner.variables
                if inner.run_time:
                    total.run_time.add(origin)
        return total

    def _reads_tables(self, text: str, uses: Uses, tables: set[str]) -> bool:
        texts = [text, *(macro["macro_sql"] for name in uses.names for macro in self.own_macros(name))]
        whole = "\n".join([*texts, *(str(self._values.get(name)) for name in uses.variables)]).lower()
        is_named = any(
            re.search(rf"(?<!\w){re.escape(name)}(?!\w)", whole) for name in tables if name in whole
        )
        return is_named or bool(uses.names & {"ref", "source"})

    def _doubt_about_var(self, node: Node, name: str) -> str | None:
        if node["package_name"] != self._project_name:
            return f"is a package's model and uses var {name}"
        if self._cli_vars is None or name in self._cli_vars:
            return f"uses var {name} and may have been compiled with --vars"
        if _JINJA.search(str(self._values.get(name))):
            return f"uses var {name} that holds Jinja"
        return None

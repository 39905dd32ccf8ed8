"""What a piece of dbt Jinja rests on: macros, vars, or something that only a run can tell."""

from collections.abc import Collection
from dataclasses import dataclass, field

from jinja2 import Environment, TemplateError, meta, nodes

_CONSTANT = {
    *("ref", "source", "return", "log", "print", "exceptions", "api", "local_md5", "tojson", "fromjson"),
    *("toyaml", "fromyaml", "set", "set_strict", "zip", "zip_strict", "varargs", "kwargs", "caller"),
}
# A template may also assign one of these names, and still read dbt's value first.
_RUN_TIME = {
    *("target", "flags", "env_var", "execute", "this", "model", "graph", "context", "builtins", "modules"),
    *("invocation_id", "invocation_args_dict", "run_started_at", "selected_resources", "dbt_version"),
    *("load_result", "render", "schema", "database", "seawall"),
}
_ENVIRONMENT = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
_ENVIRONMENT.filters |= dict.fromkeys(("as_text", "as_bool", "as_number", "as_native"), str)


@dataclass
class Uses:
    names: set[str] = field(default_factory=set)
    """Every name that is a macro, or that a new macro could override."""
    variables: set[str] = field(default_factory=set)
    run_time: set[str] = field(default_factory=set)


def base_name(macro_name: str) -> str:
    """Without the adapter that it is dispatched for."""
    return macro_name.split("__")[-1]


def read_uses(text: str, macro_names: Collection[str], packages: Collection[str]) -> Uses:
    """Only what is known to be constant passes: an unknown name counts as run-time state."""
    uses = Uses()
    try:
        tree = _ENVIRONMENT.parse(text)
        free = meta.find_undeclared_variables(tree)
    except (TemplateError, RecursionError):
        return Uses(run_time={"Jinja that cannot be read"})

    understood = _read_calls(tree, uses)
    for attribute in tree.find_all(nodes.Getattr):
        owner = attribute.node
        if isinstance(owner, nodes.Name) and owner.name in packages and owner.name in free:
            understood.add(id(owner))
            uses.names.add(base_name(attribute.attr))
        elif attribute.attr in ("schema", "database"):
            uses.run_time.add(f"a relation's {attribute.attr}")
    assigned = {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
    for name in tree.find_all(nodes.Name):
        if name.ctx != "load" or name.name not in free or id(name) in understood:
            continue
        if name.name in _RUN_TIME or name.name in ("var", "adapter", "config"):
            uses.run_time.add(name.name)
        elif name.name in _CONSTANT or base_name(name.name) in macro_names:
            uses.names.add(base_name(name.name))
        elif name.name not in assigned:
            uses.run_time.add(name.name)
    return uses


def _read_calls(tree: nodes.Template, uses: Uses) -> set[int]:
    """The ids of each `var`, `config` and `adapter` that is used in a way that no run can change."""
    understood = set()
    for call in tree.find_all(nodes.Call):
        first = call.args[0] if call.args else None
        literal = first.value if isinstance(first, nodes.Const) and isinstance(first.value, str) else None
        match call.node:
            case nodes.Name(name="var") as name if literal:
                uses.variables.add(literal)
            case nodes.Name(name="config") as name:
                pass
            case nodes.Getattr(node=nodes.Name(name="adapter") as name, attr="dispatch") if literal:
                uses.names.add(base_name(literal))
            case nodes.Getattr(node=nodes.Name(name="adapter") as name, attr="quote" | "type"):
                pass
            case _:
                continue
        understood.add(id(name))
    return understood

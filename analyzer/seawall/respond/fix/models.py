"""The edits to models, and the models that a patch adds."""

import re
from pathlib import Path
from typing import Any

from seawall.dbt_project.manifest import Manifest, Node
from seawall.dbt_project.project import DbtProject
from seawall.respond.fix.code import Code, Edit, edited, is_config, source_call, table_alias, word
from seawall.respond.fix.fixes import Fix
from seawall.respond.fix.readers import Reader, own_part
from seawall.respond.fix.rewriting import rewrite
from seawall.respond.fix.routes import passes_table_on
from seawall.respond.fix.scopes import Unsure
from seawall.respond.fix.shape import Shape
from seawall.respond.fix.trial import Patch
from seawall.yaml.reading import mapping_at, read_tree

# What a stand-in needs no word of: dbt's defaults, and what dbt_project.yml gives every model.
_NOT_COPIED = (
    "enabled",
    "pre-hook",
    "post-hook",
    "pre_hook",
    "post_hook",
    "docs",
    "contract",
    "access",
    "group",
    "static_analysis",
)
_DEFAULTS = {"on_schema_change": "ignore", "on_configuration_change": "apply", "lookback": 1}


def edit_models(patch: Patch, fix: Fix, manifest: Manifest, project: DbtProject) -> None:
    for reader in fix.edited:
        if reader.route == "stand_in":
            _add_stand_in(patch, reader, fix.sources, project)
        elif reader.route == "view":
            # One from an earlier patch is a reader like any other.
            if not manifest.model(view_name(reader, fix.sources[0])):
                _add_view(patch, reader, fix.sources[0], project)
            _point_at_view(patch, reader, fix.sources)
        else:
            _edit_text(patch, reader, fix.sources)
    callers = {macro: reader for reader in fix.edited for macro in reader.macros}
    for (path, name), reader in callers.items():
        text = patch.read(path)
        start, end = own_part(text, "macro", name)
        patch.write(path, text[:start] + _rewritten(text[start:end], reader, fix.sources) + text[end:])


def _edit_text(patch: Patch, reader: Reader, sources: list[Node]) -> None:
    text = patch.read(reader.path)
    start, end = own_part(text, reader.node["resource_type"], reader.name)
    part = text[start:end]
    if reader.route == "around":
        alias, body = reader.shape.alias(table_alias(sources[0])), part.strip("\n")
        patch.write(reader.path, f"{_select(reader.shape)}\nfrom (\n{body}\n) as {alias}\n")
    else:
        patch.write(reader.path, text[:start] + _rewritten(part, reader, sources) + text[end:])


def _rewritten(text: str, reader: Reader, sources: list[Node]) -> str:
    code = Code(text)
    arguments = (code, code.tables(sources), table_alias(sources[0]), reader.shape)
    try:
        return edited(text, rewrite(*arguments, reader.way))
    except Unsure:  # after the edits for another source
        return edited(text, rewrite(*arguments, "subquery"))


def view_name(reader: Reader, source: Node) -> str:
    name = f"{source['source_name']}__{source['name']}{'__shielded' * reader.is_shielded}__as_before"
    return re.sub(r"\W", "_", name).lower()


def _add_view(patch: Patch, reader: Reader, source: Node, project: DbtProject) -> None:
    """For a reader whose SQL is made from the table's columns, or that is no SQL."""
    config: dict[str, Any] = {"materialized": "view", "tags": reader.node.get("tags")}
    config["event_time"] = source["config"].get("event_time")
    about = f"{source['source_name']}.{source['name']} with the columns that its readers were written for."
    folder = reader.path.parent if reader.node["resource_type"] == "model" else project.model_folders()[0]
    path = folder / f"{view_name(reader, source)}.sql"
    if not any(written.name == path.name for written in patch.texts):
        patch.write(path, _header(about, config) + _old_columns(reader, source))


def _point_at_view(patch: Patch, reader: Reader, sources: list[Node]) -> None:
    text, view = patch.read(reader.path), view_name(reader, sources[0])
    start, end = (
        own_part(text, reader.node["resource_type"], reader.name)
        if reader.path.suffix in (".sql", ".py")
        else _snapshot_entry(text, reader)
    )
    code, edits = Code(text[start:end]), []
    skipped = [tag for tag in code.tags if is_config(tag) or tag[0].startswith("{#")]
    for call in source_call(sources).finditer(code.text):
        if not any(tag.start() <= call.start() < tag.end() for tag in skipped):
            quote = call[0].rstrip(" ,)\n")[-1]
            edits.append(Edit(*call.span(), f"{'dbt.' * (call[1] == 'dbt.')}ref({quote}{view}{quote})"))
    # The query may qualify its columns with the table's name.
    name = table_alias(sources[0])
    if re.search(word(name.strip('"`')).pattern + r'"?\.', code.bare, re.IGNORECASE):
        unnamed = (span for span in code.spans_of(source_call(sources)) if not code.has_alias(span))
        edits += [Edit(span.end, span.end, f" as {reader.shape.alias(name)}") for span in unnamed]
    patch.write(reader.path, text[:start] + edited(code.text, edits) + text[end:])


def _snapshot_entry(text: str, reader: Reader) -> tuple[int, int]:
    for root in read_tree(text, str(reader.path), []).roots:
        for entry in root.child("snapshots").children:
            if entry.child("name").value == reader.name:
                return entry.child("relation").start, entry.child("relation").end
    raise reader.unfixable("has no `relation` to point elsewhere")


def _stand_in_path(reader: Reader, project: DbtProject) -> Path:
    return project.model_folders()[0] / f"{reader.node['package_name']}_stand_ins" / f"{reader.name}.sql"


def _add_stand_in(patch: Patch, reader: Reader, sources: list[Node], project: DbtProject) -> None:
    """dbt gives a package's `ref()` the project's model of that name, once the package's own is disabled."""
    node, path = reader.node, _stand_in_path(reader, project)
    if node["resource_type"] != "model" or reader.path.suffix != ".sql" or node.get("version"):
        raise reader.unfixable(f"is in package {node['package_name']}, and is no plain SQL model")
    about = f"Stands in for {node['package_name']}'s model of this name, which dbt_project.yml disables."
    header = _header(about, _copied_config(node))
    if passes_table_on(reader, sources):
        patch.write(path, header + _old_columns(reader, sources[0]))
    else:
        text = patch.texts.get(path) or header + _with_package_vars(reader, project)
        if not Code(text).tables(sources) or Code(text).other_calls(sources):
            raise reader.unfixable(f"is in package {node['package_name']}, which makes its SQL with a macro")
        patch.write(path, _rewritten(text, reader, sources))
    keys = ("models", *node["fqn"], "+enabled")
    patch.set_value(project.root / "dbt_project.yml", keys, lambda _: False)


def _copied_config(node: Node) -> dict[str, Any]:
    said = {key: value for key, value in node["config"].items() if key not in _NOT_COPIED}
    return {key: value for key, value in said.items() if value not in (None, {}, [], _DEFAULTS.get(key))}


def _with_package_vars(reader: Reader, project: DbtProject) -> str:
    """A var that only names a table is written out, as the project cannot see a package's vars."""
    package = next(each for each in project.packages() if each.name == reader.node["package_name"])
    values = mapping_at(package.settings, "vars") | mapping_at(package.settings, "vars", package.name)
    values |= mapping_at(project.settings, "vars") | mapping_at(project.settings, "vars", package.name)

    def written_out(found: re.Match[str]) -> str:
        value = values.get(found[1])
        return (
            value
            if isinstance(value, str) and re.fullmatch(r"\{\{\s*(source|ref)\(.*\}\}", value)
            else found[0]
        )

    return re.sub(r"""\{\{\s*var\(\s*["'](\w+)["']\s*\)\s*\}\}""", written_out, reader.code.text)


def _header(about: str, config: dict[str, Any]) -> str:
    arguments = ", ".join(f"{key}={value!r}" for key, value in config.items() if value not in (None, []))
    return f"{{# {about} #}}\n{{{{ config({arguments}) }}}}\n\n"


def _old_columns(reader: Reader, source: Node) -> str:
    call = f"{'seawall.' * reader.is_shielded}source({source['source_name']!r}, {source['name']!r})"
    return f"{_select(reader.shape)}\nfrom {{{{ {call} }}}}\n"


def _select(shape: Shape) -> str:
    return ("select " if shape.star_modifiers() else "select\n    ") + shape.selection(",\n    ")

"""Making the fixtures of dbt unit tests follow the table. dbt checks them against its columns as they are."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from seawall.core.files import shown_path
from seawall.dbt_project.manifest import Node
from seawall.dbt_project.project import DbtProject
from seawall.respond.fix.code import Edit, edited, source_call, word
from seawall.respond.fix.properties import editing, with_new_names
from seawall.respond.fix.tables import ChangedTable, Unfixable
from seawall.respond.fix.trial import Patch
from seawall.yaml import reading
from seawall.yaml.editing import text_of
from seawall.yaml.writing import inline


def edit_fixtures(
    patch: Patch, project: DbtProject, table: ChangedTable, sources: list[Node], views: Mapping[str, str]
) -> None:
    """`views` has the models that now read a view in the table's place, each with that view."""
    files = [
        file
        for folder in project.model_folders()
        if folder.is_dir()
        for file in reading.yaml_files(folder, (".yml", ".yaml"))
        if "unit_tests" in patch.read(file)
    ]
    uses: dict[str, set[bool]] = {}
    for file in files:
        edits, inputs = list[Edit](), list(_inputs(patch, file))
        # Text that an alias repeats cannot be edited where it stands.
        is_shared = any(_has_anchor(part.child("rows")) for _, part in inputs if part.child("input").value)
        for model, part in inputs:
            is_changed = bool(source_call(sources).search(str(part.child("input").value)))
            if is_changed and model in views:
                edits.append(
                    Edit(part.child("input").start, part.child("input").end, f"ref('{views[model]}')")
                )
                is_changed = False
            elif is_changed and not is_shared:
                edits += _inline_edits(patch.read(file), part, table)
            if name := part.child("fixture").value:
                uses.setdefault(f"{name}.{part.child('format').value}", set()).add(is_changed)
        patch.write(file, edited(patch.read(file), edits))
        _edit_rows(patch, file, table, sources, is_shared=is_shared)
    for folder in project.folders("test-paths", "tests"):
        for file in (f for f in sorted((folder / "fixtures").rglob("*")) if True in uses.get(f.name, ())):
            before = patch.read(file)
            patch.write(file, _csv(before, table) if file.suffix == ".csv" else _sql(before, table))
            if False in uses[file.name] and patch.read(file) != before:
                raise Unfixable(
                    f"{shown_path(file)} is the fixture of this table and of another. Give each its own"
                )


def _inputs(patch: Patch, file: Path) -> Iterator[tuple[str, reading.Node]]:
    for root in reading.read_tree(patch.read(file), shown_path(file), []).roots:
        for test in root.child("unit_tests").children:
            parts = (*test.child("given").children, test.child("expect"))
            yield from ((str(test.child("model").value), part) for part in parts)


def _new_names(table: ChangedTable) -> dict[str, str]:
    """A fixture may go on filling the column that a loader has kept."""
    changes = (change for change in table.shape.changes if change.old != change.new and not change.is_merged)
    return {change.old.lower(): change.new for change in changes}


def _inline_edits(text: str, part: reading.Node, table: ChangedTable) -> list[Edit]:
    rows, names = part.child("rows"), _new_names(table)
    if not isinstance(rows.value, str):
        keys = (key for row in rows.children for key in (row.target or row).keys if key.name.lower() in names)
        return [
            Edit(key.start, key.end, inline(table.shape.plain_name(names[key.name.lower()]), quote=key.quote))
            for key in keys
        ]
    change = _sql if part.child("format").value == "sql" else _csv
    block = re.compile(r"[|>].*\n(\s*?)( *)(?=\S)").match(text, rows.start)
    if (new := change(rows.value, table)) == rows.value:
        return []
    if text[rows.start : rows.end] == rows.value and re.fullmatch(r"[\w ,]+", new):
        return [Edit(rows.start, rows.end, new)]
    if block is None or text[rows.start] == ">":
        return [Edit(rows.start, rows.end, inline(new))]
    end = len(text[: rows.end].rstrip())
    return [Edit(block.end(), end, re.sub(r"\n(?=.)", "\n" + block[2], new.strip()))]


def _has_anchor(rows: reading.Node) -> bool:
    return any(node.anchor or node.target for node in (rows, *rows.children))


def _edit_rows(
    patch: Patch, file: Path, table: ChangedTable, sources: list[Node], *, is_shared: bool
) -> None:
    """Takes out the dropped columns. With `is_shared`, all else is still to do as well."""
    names, dropped = _new_names(table) if is_shared else {}, {name.lower() for name in table.dropped}
    with editing(patch, file) as document:
        parts = (part for test in document.get("unit_tests") or () for part in test.get("given") or ())
        for part in (each for each in parts if source_call(sources).search(text_of(each.get("input")))):
            if is_shared and isinstance(part.get("rows"), str):
                part["rows"] = (_sql if part.get("format") == "sql" else _csv)(part["rows"], table)
            for row in part["rows"] if isinstance(part.get("rows"), list) else ():
                cells = [(key, value) for key, value in row.items() if key.lower() not in dropped]
                row.clear()
                row.update(
                    (table.shape.plain_name(names[k.lower()]) if k.lower() in names else k, v)
                    for k, v in cells
                )


def _csv(text: str, table: ChangedTable) -> str:
    names, dropped = _new_names(table), {name.lower() for name in table.dropped}
    body = text.lstrip("\n")
    header = [name.strip().lower() for name in next(csv.reader([body.partition("\n")[0]]), [])]
    if not dropped.isdisjoint(header):
        written = io.StringIO()
        rows = (
            [cell for name, cell in zip(header, row, strict=False) if name not in dropped]
            for row in csv.reader(io.StringIO(body))
        )
        csv.writer(written, lineterminator="\n").writerows(rows)
        body = written.getvalue()
    first, new_line, rest = body.partition("\n")

    def renamed(cell: re.Match[str]) -> str:
        new = table.shape.plain_name(names.get(cell[0].strip('" ').lower(), ""))
        return cell[0] if not new else '"' + new.replace('"', '""') + '"' if re.search('[",]', new) else new

    return re.sub(r'"[^"]*"|[^,]+', renamed, first) + new_line + rest


def _sql(text: str, table: ChangedTable) -> str:
    shape = table.shape
    text = with_new_names(text, {old: shape.name(new) for old, new in _new_names(table).items()})
    absent = (
        c for c in shape.changes if c.is_merged and word(c.old).search(text) and not word(c.new).search(text)
    )
    if added := [f"{shape.name(change.old)} as {shape.name(change.new)}" for change in absent]:
        return f"select *, {', '.join(added)} from (\n{text.strip()}\n) as earlier_rows\n"
    return text

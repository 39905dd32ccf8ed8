"""Results on generated pairs, against `buf breaking` with the WIRE rules."""

import copy
import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.producers.messages.comparing import breaks_between
from tests.support.servers import Unavailable

PAIRS = 500
SCALARS = ["int32", "int64", "uint32", "uint64", "bool", "sint32", "sint64", "fixed32", "sfixed32"]
SCALARS += ["fixed64", "sfixed64", "float", "double", "string", "string", "bytes", "bytes"]
TYPES = [*SCALARS, "Inner", "Inner", "Other", "Color", "Color", "Inner.Color", "google.protobuf.Timestamp"]
LABELS = {
    'syntax = "proto2"': ["optional", "optional", "required", "repeated", "map", "oneof a", "oneof b"],
    'syntax = "proto3"': ["", "", "optional", "repeated", "map", "oneof a", "oneof b"],
    'edition = "2023"': ["", "", "legacy", "repeated", "map", "oneof a"],
}
CONFIG = json.dumps({"version": "v2", "breaking": {"use": ["WIRE"]}})


@pytest.fixture(scope="module")
def buf():
    installed = Path(__file__).parents[3].glob(".venv-buf/node_modules/@bufbuild/buf-*/bin/buf")
    if found := next(installed, None) or shutil.which("buf"):
        return found
    raise Unavailable("buf is not installed: run `make buf`")


def some_field(rng, syntax, types):
    return {"label": rng.choice(LABELS[syntax]), "type": rng.choice(types), "name": f"f{rng.getrandbits(30)}"}


def some_file(rng):
    syntax = rng.choice(list(LABELS))

    def message(types):
        return {"items": {at: some_field(rng, syntax, types) for at in (1, 2, 3)}, "reserved": ["20 to 29"]}

    def enum():
        return {"items": {at: {"name": f"V{at}"} for at in (0, 1, 2)}, "reserved": ["20 to 29"]}

    parts = {"top": message(TYPES), "inner": message(SCALARS), "imported": message(SCALARS)}
    return {"syntax": syntax, **parts, "color": enum(), "inner_color": enum()}


def changed(rng, old):
    new = copy.deepcopy(old)
    part = rng.choice(["top"] * 6 + ["inner", "imported", "color", "inner_color"])
    items, reserved, is_enum = new[part]["items"], new[part]["reserved"], "color" in part
    number, free = (
        rng.choice([at for at in items if at]),
        rng.choice([at for at in range(4, 19) if at not in items]),
    )
    types = TYPES if part == "top" else SCALARS
    for_fields = ["type", "type", "type", "near type", "near type", "label", "label", "default"] * (
        not is_enum
    )
    match rng.choice(["add", "drop", "drop and reserve", "renumber", "rename", "reserved", *for_fields]):
        case "add":
            items[free] = {"name": f"V{free}"} if is_enum else some_field(rng, new["syntax"], types)
        case "drop":
            del items[number]
        case "drop and reserve":
            del items[number]
            reserved.append(str(number))
        case "renumber":
            items[free] = items.pop(number)
        case "rename":
            items[number]["name"] += "x"
        case "reserved":
            reserved[0] = rng.choice(
                ["20 to 24, 25 to 29", "20 to 40", "20 to 28", "20, 22 to 29", "20 to max"]
            )
        case "type":
            items[number]["type"] = rng.choice(types)
        case "near type":
            at = types.index(items[number]["type"])
            items[number]["type"] = types[(at + rng.choice([-1, 1])) % len(types)]
        case "label":
            items[number]["label"] = rng.choice(LABELS[new["syntax"]])
        case "default":
            items[number]["default"] = rng.randint(0, 1)
    return new


def field_text(number, field, syntax):
    label, kind, options = field["label"], field["type"], ""
    if label == "legacy":
        options = " [features.field_presence = LEGACY_REQUIRED]"
    elif "default" in field and "proto3" not in syntax and label not in ("repeated", "map"):
        texts = {
            "bool": ("false", "true"),
            "string": ('""', '"a"'),
            "bytes": ('""', '"a"'),
            "Color": ("V0", "V0"),
        }
        if kind in SCALARS or kind in texts:
            options = f" [default = {texts.get(kind, '01')[field['default']]}]"
    start = (
        f"map<string, {kind}>"
        if label == "map"
        else kind
        if label[:5] in ("oneof", "legac")
        else f"{label} {kind}"
    )
    return f"{start} {field['name']} = {number}{options};"


def body(part, syntax):
    lines, oneofs = [f"reserved {numbers};" for numbers in part["reserved"]], {}
    for number, item in part["items"].items():
        if "label" not in item:
            lines.append(f"{item['name']} = {number};")
        elif item["label"].startswith("oneof"):
            oneofs.setdefault(item["label"], []).append(field_text(number, item, syntax))
        else:
            lines.append(field_text(number, item, syntax))
    return "\n".join([*lines, *(f"{label} {{ {' '.join(fields)} }}" for label, fields in oneofs.items())])


def write(folder, number, file):
    text = {name: body(part, file["syntax"]) for name, part in file.items() if name != "syntax"}
    head = f"{file['syntax']};\npackage p{number};\n"
    (folder / f"p{number}_other.proto").write_text(f"{head}message Other {{ {text['imported']} }}")
    (folder / f"p{number}.proto").write_text(
        f'{head}import "p{number}_other.proto";\nimport "google/protobuf/timestamp.proto";\n'
        f"message T{number} {{\n{text['top']}\nrepeated Other other = 19;\nenum Color {{ {text['color']} }}\n"
        f"message Inner {{ {text['inner']} enum Color {{ {text['inner_color']} }} }}\n}}"
    )


def test_results_agree_with_buf(buf, tmp_path):
    rng = random.Random(6)
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir(), new.mkdir()
    for number in range(PAIRS):
        write(old, number, file := some_file(rng))
        write(new, number, changed(rng, file))

    for folder in (old, new):
        (folder / "buf.yaml").write_text(CONFIG)
    command = [buf, "breaking", "new", "--against", "old", "--error-format", "json"]
    environment = {"BUF_CACHE_DIR": str(tmp_path / "cache"), "HOME": str(tmp_path)}
    finished = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    reports = [json.loads(line) for line in finished.stdout.splitlines()]
    assert len({report["type"] for report in reports} - {"COMPILE"}) == 9, (
        finished.stdout[:900] + finished.stderr
    )
    theirs = {"T" + re.search(r"p(\d+)", report["path"])[1]: report["message"] for report in reports}
    findings = breaks_between([old], [new], "protobuf", lambda name: "backward" if name[0] == "T" else None)
    ours = {finding.source_id: finding.message for finding in findings}

    assert 0.3 < len(theirs) / PAIRS < 0.7
    assert {name: theirs[name] for name in theirs.keys() - ours.keys()} == {}
    # buf overlooks a required field that is added or removed, if it is spelled as an edition's feature.
    overlooked = {
        finding.source_id
        for finding in findings
        if finding.code == "protobuf-required"
        and (new / f"p{finding.source_id[1:]}.proto").read_text().startswith("edition")
    }
    assert {name: ours[name] for name in ours.keys() - theirs.keys() - overlooked} == {}

"""Results on generated pairs, against Apache's checker and against data that is really written and read."""

import copy
import io
import json
import random

import avro.schema
import pytest
from avro.compatibility import ReaderWriterCompatibilityChecker, SchemaCompatibilityType
from avro.errors import AvroException
from avro.io import BinaryDecoder, BinaryEncoder, DatumReader, DatumWriter

from tests.producers.messages.comparing import breaks_between

PAIRS = 400
VALUES = {"null": None, "boolean": True, "int": 7, "long": 2**40, "float": 0.5, "double": 0.25, "string": "a"}


def some_type(rng, depth=0, may_be_union=True):
    name = f"N{rng.getrandbits(40)}"
    match rng.choice(
        ["plain"] * 4 + ["enum", "fixed"] + ["array", "map", "record", "union", "union"] * (depth < 2)
    ):
        case "enum":
            return {"type": "enum", "name": name, "symbols": rng.sample("ABCD", 2)}
        case "fixed":
            return {"type": "fixed", "name": name, "size": 2}
        case "array":
            return {"type": "array", "items": some_type(rng, depth + 1)}
        case "map":
            return {"type": "map", "values": some_type(rng, depth + 1)}
        case "record":
            return some_record(rng, name, depth + 1)
        case "union" if may_be_union:
            return ["null", some_type(rng, depth + 1, may_be_union=False)]
    return rng.choice(["boolean", "int", "long", "float", "double", "string", "bytes"])


def some_record(rng, name, depth=0):
    return {
        "type": "record",
        "name": name,
        "fields": [some_field(rng, depth) for _ in range(rng.randint(1, 3))],
    }


def some_field(rng, depth):
    field = {"name": f"f{rng.getrandbits(40)}", "type": some_type(rng, depth)}
    first = field["type"][0] if isinstance(field["type"], list) else field["type"]
    if isinstance(first, str) and first in VALUES and rng.random() < 0.6:
        field["default"] = VALUES[first]
    return field


def changed(rng, schema):
    if isinstance(schema, list):
        return rng.choice([schema[1], schema[::-1], ["null", changed_branch(rng, schema[1])]])
    return ["null", schema] if rng.random() < 0.2 else changed_branch(rng, schema)


def changed_branch(rng, schema):
    if isinstance(schema, str):
        return some_type(rng, 2)
    if "name" in schema and rng.random() < 0.2 and schema["name"].startswith("N"):
        return {**schema, "name": schema["name"] + "x", "aliases": [schema["name"]] * rng.randint(0, 1)}
    match schema["type"]:
        case "enum":
            symbols = rng.sample("ABCD", rng.randint(1, 4))
            return {**schema, "symbols": symbols, **rng.choice([{}, {"default": symbols[0]}])}
        case "fixed":
            return {**schema, "size": 3}
        case "array" | "map":
            part = "items" if "items" in schema else "values"
            return {**schema, part: changed(rng, schema[part])}
    fields = copy.deepcopy(schema["fields"])
    field = rng.choice(fields)
    match rng.choice(["add", "drop", "rename", "retype", "retype", "retype"]):
        case "add":
            fields.append(some_field(rng, 1))
        case "drop":
            fields.remove(field)
        case "rename":
            field.update(name=field["name"] + "x", aliases=[field["name"]] * rng.randint(0, 1))
        case "retype":
            field.pop("default", None)
            field["type"] = changed(rng, field["type"])
    return {**schema, "fields": fields}


def data(schema):
    """Values that together take every branch and symbol."""
    match schema.type:
        case "union":
            return [value for branch in schema.schemas for value in data(branch)]
        case "array":
            return [data(schema.items)]
        case "map":
            return [{str(key): value for key, value in enumerate(data(schema.values))}]
        case "record":
            options = {field.name: data(field.type) for field in schema.fields}
            count = max(map(len, options.values()), default=1)
            return [{name: some[at % len(some)] for name, some in options.items()} for at in range(count)]
        case "enum":
            return list(schema.symbols)
    return [VALUES.get(schema.type, b"a" * getattr(schema, "size", 1))]


def reads_everything(writer, reader):
    for value in data(writer):
        stream = io.BytesIO()
        DatumWriter(writer).write(value, BinaryEncoder(stream))
        try:
            DatumReader(writer, reader).read(BinaryDecoder(io.BytesIO(stream.getvalue())))
        except AvroException:
            return False
    return True


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """A writer, a reader and whether Seawall lets them pass, for each pair in each direction."""
    rng, folder = random.Random(6), tmp_path_factory.mktemp("avro")
    olds = [some_record(rng, f"T{number}") for number in range(PAIRS)]
    news = [changed_branch(rng, old) for old in olds]
    paths = [folder / "old.avsc"], [folder / "new.avsc"]
    for (path,), schemas in zip(paths, (olds, news), strict=True):
        path.write_text(json.dumps(schemas))
    results = []
    for mode, writers, readers in (("backward", olds, news), ("forward", news, olds)):
        broken = {found.source_id for found in breaks_between(*paths, "avro", lambda _, mode=mode: mode)}
        for pair in zip(writers, readers, strict=True):
            writer, reader = (avro.schema.parse(json.dumps(schema)) for schema in pair)
            results.append((writer, reader, writer.name not in broken))
    assert 0.3 < sum(passes for *_, passes in results) / len(results) < 0.7
    return results


def test_results_agree_with_apaches_checker(judged):
    for writer, reader, passes in judged:
        result = ReaderWriterCompatibilityChecker().get_compatibility(reader, writer).compatibility
        assert passes == (result is SchemaCompatibilityType.compatible), f"{writer}\n{reader}"


def test_results_agree_with_writing_and_reading(judged, monkeypatch):
    # Apache's Python reader refuses a promotion inside an array or a map before it has tried an item.
    for container in (avro.schema.ArraySchema, avro.schema.MapSchema):
        monkeypatch.setattr(container, "match", lambda reader, writer: reader.type == writer.type)
    compared = 0
    for writer, reader, passes in judged:
        # It also lacks three parts of the specification: aliases, an enum's default, and
        # the promotions between string and bytes.
        texts = str(writer), str(reader)
        lacks_a_rule = (
            '"aliases": ["' in texts[1]
            or any(f'"default": "{symbol}"' in texts[1] for symbol in "ABCD")
            or len({text.count('"bytes"') for text in texts})
            == len({text.count('"string"') for text in texts})
            == 2
        )
        if not (passes and lacks_a_rule):
            compared += 1
            assert passes == reads_everything(writer, reader), "\n".join(texts)
    assert compared > 0.9 * len(judged)

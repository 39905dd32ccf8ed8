"""Results on generated pairs, against the validation of generated documents."""

import copy
import json
import random

from jsonschema import Draft202012Validator

from tests.producers.messages.comparing import breaks_between

PAIRS = 300
SCALARS = [None, True, False, *range(-2, 8), 100, -100, -0.5, 0.5, 1.5, 2.5, 3.5, 99.5, -99.5]
SCALARS += ["", "a", "b", "ab", "ba", "abc", "bbbb", "aaaaaa"]
TYPES = ["null", "boolean", "integer", "number", "string"]


def keywords(rng, kind, depth):
    """One keyword that suits the kind."""

    def inner():
        return some_schema(rng, depth + 1)

    count = rng.randint(0, 3)
    choices = {
        "number": [
            lambda: {rng.choice(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]): count},
            lambda: {"multipleOf": count + 1},
            lambda: {"type": rng.choice(["integer", "number", ["number", "null"]])},
        ],
        "string": [
            lambda: {rng.choice(["minLength", "maxLength"]): count},
            lambda: {"enum": rng.sample(["a", "b", "ab", "abc"], count + 1)},
            lambda: {"pattern": rng.choice(["^a", "b$"])},
        ],
        "array": [
            lambda: {"items": inner()},
            lambda: {"prefixItems": [inner()]},
            lambda: {rng.choice(["minItems", "maxItems"]): count},
            lambda: {"uniqueItems": bool(count)},
        ],
        "object": [
            *[lambda: {"properties": {name: inner() for name in rng.sample("abc", 2)}}] * 2,
            lambda: {"required": rng.sample("abc", count % 3)},
            lambda: {"additionalProperties": rng.choice([False, False, True, inner()])},
            lambda: {"patternProperties": {"^[ax]": inner()}},
            lambda: {"dependentRequired": {"a": [rng.choice("bc")]}},
        ],
        "mixed": [
            *[lambda: {rng.choice(["anyOf", "anyOf", "oneOf", "allOf"]): [inner(), inner()]}] * 3,
            lambda: {"type": rng.sample(TYPES, count + 1)},
            lambda: {"not": inner()},
            lambda: {"if": inner(), rng.choice(["then", "else"]): inner()},
        ],
    }
    return rng.choice(choices[kind])()


def some_schema(rng, depth=0):
    kind = rng.choice(["number", "string"] + ["array", "object", "mixed"] * (depth < 2))
    schema = {"$comment": kind} | ({} if kind == "mixed" else {"type": kind})
    for _ in range(rng.randint(1, 2)):
        schema |= keywords(rng, kind, depth)
    return schema


def subschemas(value):
    if isinstance(value, dict) and "$comment" in value:
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from subschemas(inner)


def changed(rng, old):
    new = copy.deepcopy(old)
    part = rng.choice(list(subschemas(new)))
    if rng.random() < 0.3:
        del part[rng.choice([keyword for keyword in part if keyword != "$comment"])]
    else:
        part |= keywords(rng, part["$comment"], 1)
    return new


def some_document(rng, schema, depth=0):
    """Shaped after the schema, and often valid."""
    if not isinstance(schema, dict):
        schema = {}
    branches = [one for word in ("anyOf", "oneOf", "allOf") for one in schema.get(word, ())]
    if branches:
        return some_document(rng, rng.choice(branches), depth)
    kind = schema.get("type") or rng.choice(["any"] * 4 + ["array", "object"] * (depth < 2))
    if kind == "array":
        parts = [*schema.get("prefixItems", ()), *[schema.get("items")] * 4][: rng.randint(0, 4)]
        items = [some_document(rng, part, depth + 1) for part in parts]
        return items + items[-1:] * (rng.random() < 0.2)
    if kind == "object":
        names = sorted({*schema.get("required", ()), *rng.sample("abcxz", rng.randint(0, 2))})
        rest = schema.get("additionalProperties")
        return {
            name: some_document(rng, schema.get("properties", {}).get(name, rest), depth + 1)
            for name in names
        }
    fitting = {"string": str, "number": int | float, "integer": int}.get(str(kind), object)
    return rng.choice([value for value in SCALARS if isinstance(value, fitting)])


def test_results_agree_with_validation(tmp_path):
    rng = random.Random(6)
    olds = [some_schema(rng) for _ in range(PAIRS)]
    news = [changed(rng, old) for old in olds]
    paths = [tmp_path / "old.json"], [tmp_path / "new.json"]
    for (path,), schemas in zip(paths, (olds, news), strict=True):
        tables = {str(at): {"type": "object", "properties": {"v": one}} for at, one in enumerate(schemas)}
        path.write_text(json.dumps({"$defs": tables}))

    tally = {"passed": 0, "confirmed": 0, "unconfirmed": 0, "undecided": 0}
    for mode, writers, readers in (("backward", olds, news), ("forward", news, olds)):
        codes = {}
        for finding in breaks_between(*paths, "json-schema", lambda _, mode=mode: mode):
            codes.setdefault(int(finding.source_id), set()).add(finding.code)
        for at, pair in enumerate(zip(writers, readers, strict=True)):
            writer, reader = map(Draft202012Validator, pair)
            documents = (some_document(rng, rng.choice(pair)) for _ in range(400 if at in codes else 100))
            witness = next(
                ([one] for one in documents if writer.is_valid(one) and not reader.is_valid(one)), None
            )
            if at not in codes:
                assert witness is None, f"passed, though {witness[0]!r} tells them apart: {json.dumps(pair)}"
                tally["passed"] += 1
            else:
                tally[
                    "confirmed"
                    if witness
                    else "undecided"
                    if codes[at] == {"json-undecided"}
                    else "unconfirmed"
                ] += 1

    assert min(tally["passed"], tally["confirmed"]) > PAIRS / 2
    assert tally["unconfirmed"] + tally["undecided"] < 0.05 * PAIRS * 2, tally

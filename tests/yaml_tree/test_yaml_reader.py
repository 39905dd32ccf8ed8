import json
import resource
import subprocess
import sys

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from seawall.core.errors import UnreadableFile
from seawall.yaml.reading import plain, read_documents


def read(text):
    problems = []
    (document,) = read_documents(text, "c.yml", problems)
    assert problems == []
    return document


def test_names_versions_and_dates_stay_as_written():
    document = read("{on: no, zip: 007, day: 2031-04-09, time: 09:00, version: 1.10, count: 3, flag: True}")
    assert document == {
        **{"on": "no", "zip": "007", "day": "2031-04-09", "time": "09:00"},
        **{"version": 1.1, "count": 3, "flag": True},
    }
    assert (document.text("version"), document.text("flag")) == ("1.10", "True")


def test_anchors_and_merges_keep_the_place_where_a_key_was_written():
    document = read("a: &base {x: 1, y: 2}\nb:\n  <<: *base\n  y: 3\n")
    assert document["b"] == {"x": 1, "y": 3}
    assert [document["b"].places[key].line for key in "xy"] == [1, 4]


def test_a_duplicate_key_names_both_lines():
    problems = []
    read_documents("a: 1\nb: 2\na: 3\n", "c.yml", problems)
    assert [str(problem) for problem in problems] == [
        "c.yml:3:1: duplicate key 'a', also on line 1. Keep one of the two."
    ]


@pytest.mark.parametrize("kind", ["union[timestamp, string]", "decimal(10,2)", "numeric(8, 2)[]", "text[]"])
def test_a_type_needs_no_quotes_inside_braces(kind):
    prose = f"like {{a: 1, type: {kind}, b: 2}}"
    document = read(f"é: '{prose}'\nf: {{ name: a, type: {kind}, nullable: false }}\ng: {{type: {kind}}}")
    assert document == {"é": prose, "f": {"name": "a", "type": kind, "nullable": False}, "g": {"type": kind}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n\t- b", "c.yml:2:1: not valid YAML"),
        ("a: 1\nb: \x01", "c.yml:2: holds a control character"),
        ("a: &loop [*loop]", "has no complete anchor"),
        ("a: {{ x }}", "a key is a list or a mapping"),
    ],
)
def test_broken_yaml_names_its_place(text, message):
    with pytest.raises(UnreadableFile, match=message):
        read(text)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 70))
PAST_A_LIMIT = {
    "bomb.yml": (BOMB, "1,000,000"),
    "chain.yml": (CHAIN, "64 levels"),
    "deep.yml": ("[" * 1_000_000, "64 levels"),
    "large.yml": ("#" * (20 * 2**20 + 1), "20 MB"),
    "text.yml": (f"a: &a {'x' * 10**6}\nb: [{'*a, ' * 5000}]", "1,000,000"),
}


def test_each_limit_is_refused_under_a_memory_cap(tmp_path):
    for name, (text, _) in PAST_A_LIMIT.items():
        (tmp_path / name).write_text(text)
    program = (
        "from pathlib import Path; from seawall.contracts.loading import load_paths;"
        "print(*load_paths([Path()]).problems, sep='\\n')"
    )
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (300 * 2**20, 300 * 2**20)),
    )
    for line, (name, (_, limit)) in zip(done.stdout.splitlines(), PAST_A_LIMIT.items(), strict=True):
        assert line.startswith(name) and limit in line


TEXT = st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn", "Zl", "Zp"]), max_size=12)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT.filter("<<".__ne__), inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(DATA)
def test_what_pyyaml_or_json_wrote_reads_back(value):
    for text in (yaml.safe_dump({"v": value}), json.dumps({"v": value}, ensure_ascii=False)):
        assert plain(read(text)) == {"v": value}


def test_json_may_escape_an_emoji_as_two_halves():
    texts = ["👩‍🔬", "\\ud83d\\ude00", "\\😀"]
    assert read(json.dumps({"😀": texts})) == {"😀": texts}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("```yaml\na: 1\n```\n", ":1:3: not valid YAML: a Markdown code fence"),
        ("a:\xa01\nb: 2\n", ":1:3: not valid YAML: a no-break space"),
        ("a: 1\n<<<<<<< HEAD\nb: 2\n=======\nb: 3\n>>>>>>> main\n", ":2:8: not valid YAML: a merge conflict"),
        ('{\n  // why\n  "a": 1\n}', ":2:4: not valid YAML: a // or /* comment"),
    ],
)
def test_what_pasting_and_merging_leave_behind_is_named(text, message):
    with pytest.raises(UnreadableFile) as refused:
        read(text)
    assert message in str(refused.value)

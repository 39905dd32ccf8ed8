import pytest

from seawall.yaml.editing import draft_of, splice
from seawall.yaml.reading import mapping_at, read_tree


def edited(text, change):
    tree = read_tree(text, "c.yml", [])
    draft = draft_of(tree.roots[0])
    change(draft)
    return splice(tree, [draft])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a:\n  é: 👩‍🔬  # why\n  b: 1\n", "a:\n  é: 👩‍🔬  # why\n  b: 2\n"),
        ("a: &x {b: 1}\nc: *x\n", "a: &x {b: 2}\nc:\n  b: 1\n"),
        ("x: &x {b: 1}\na:\n  <<: *x  # why\n", "x: &x {b: 1}\na:\n  <<: *x  # why\n  b: 2\n"),
        ("a: {note: }\n", "a: {note: , b: 2 }\n"),
        ("a:\n  b: >-  # why\n    long\n", "a:\n  b: 2  # why\n"),
        ("? x\n: 1\n? a\n: {b: 1}\n", "? x\n: 1\n? a\n: {b: 2}\n"),
    ],
)
def test_only_the_changed_key_is_written_afresh(text, expected):
    assert edited(text, lambda draft: mapping_at(draft, "a").update(b=2)) == expected


def test_a_mapping_without_braces_gets_them_with_its_second_key():
    assert edited("[a: 1, c]", lambda draft: draft[0].update(b=2)) == "[{a: 1, b: 2}, c]"

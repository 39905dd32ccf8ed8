"""Parses each statement once, though both fakesnow's server and its cursor ask for the tree."""

from fakesnow import dialect, server, transforms
from sqlglot import exp

_handed_over: dict[str, exp.Expr] = {}


def install() -> None:
    server.parse_one = _parse_and_hand_over
    transforms.upper_case_unquoted_identifiers = upper_case


def take_tree(command: str) -> exp.Expr:
    """The caller may change it: the server has read the statement's type by then, and needs no more."""
    return _handed_over.pop(command, None) or dialect.parse_one(command)


def upper_case(node: exp.Expr) -> exp.Expr:
    """In place, where fakesnow copies every name."""
    if isinstance(node, exp.Identifier) and not node.quoted and isinstance(node.this, str):
        node.set("this", node.this.upper())
    return node


def _parse_and_hand_over(command: str) -> exp.Expr:
    tree = _handed_over[command] = dialect.parse_one(command)
    return tree

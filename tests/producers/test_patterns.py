"""The suite runs on a newer Python than the oldest that users have, whose `re` knows less."""

import re
from importlib import import_module
from pkgutil import walk_packages

from seawall import producers


def test_no_pattern_needs_python_3_11(capsys):
    modules = [import_module(found.name) for found in walk_packages(producers.__path__, "seawall.producers.")]
    patterns = {
        value for module in modules for value in vars(module).values() if isinstance(value, re.Pattern)
    }
    assert patterns
    for pattern in patterns:
        re.compile(pattern.pattern, pattern.flags | re.DEBUG)
        assert not re.search("POSSESSIVE_REPEAT|ATOMIC_GROUP", capsys.readouterr().out), pattern

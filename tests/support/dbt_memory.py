"""Lets the forks of one server share the results of dbt's slow pure functions.

Each is remembered by all that it depends on, so a run's result is the same without this.
"""

import hashlib
import marshal
import os
import re
import tempfile
from pathlib import Path

import jinja2
from dbt import compilation
from dbt.contracts.graph.nodes import InjectedCTE

CTES_GO_HERE = "<the injected CTEs>"
# Each test has a database and a clock of its own, which would make its SQL new.
OWN_PARTS = re.compile(r"(?i)(?<=seawall_test_)[0-9a-f]{12}|(?<=')\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
OWN_PART = "_own_part_"

_folder = tempfile.TemporaryDirectory(prefix="seawall-dbt-memory-")
_known = {}


def remembered(key, work_out):
    """A fork's own memory ends with it, so it leaves what it works out in a file."""
    if key not in _known:
        file = Path(_folder.name, hashlib.sha256(repr(key).encode()).hexdigest())
        if not file.exists():
            result = marshal.dumps(work_out())
            # Renamed into place, because forks overlap and are killed.
            handle, draft = tempfile.mkstemp(dir=_folder.name)
            with os.fdopen(handle, "wb") as stream:
                stream.write(result)
            Path(draft).rename(file)
        _known[key] = marshal.loads(file.read_bytes())
    return _known[key]


def remember_compiled_templates():
    compile_template = jinja2.Environment.compile

    def remembering(environment, source, *more, **options):
        if more or options or not isinstance(source, str):
            return compile_template(environment, source, *more, **options)
        return remembered((type(environment), source), lambda: compile_template(environment, source))

    jinja2.Environment.compile = remembering


def remember_where_ctes_go():
    """dbt parses all of a model's SQL to find the place, which does not depend on the CTEs."""
    inject = compilation.inject_ctes_into_sql

    def remembering(sql, ctes):
        if not ctes:
            return inject(sql, ctes)
        shape, parts = OWN_PARTS.sub(OWN_PART, sql), iter(OWN_PARTS.findall(sql))
        marked = remembered(("ctes", shape), lambda: inject(shape, [InjectedCTE("marker", CTES_GO_HERE)]))
        marked = re.sub(OWN_PART, lambda _: next(parts), marked)
        return marked.replace(CTES_GO_HERE, ", ".join(cte.sql for cte in ctes))

    compilation.inject_ctes_into_sql = remembering

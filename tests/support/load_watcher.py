"""The macros that judge a table's new rows, in plain Jinja on DuckDB, with no dbt and no log."""

import json
from datetime import datetime

from seawall.core.types import parse_type
from seawall.dbt_project.macros import Macros


class LoadWatcher:
    """Each `scan` reads what is new since the last. A change counts as accepted at once."""

    def __init__(self, connection, relation, load_time_column=None):
        self._connection, self._relation, self._state = connection, relation, "{}"
        self._details = {"load_time_column": load_time_column} if load_time_column else {}
        self._now = datetime(2100, 1, 1)  # noqa: DTZ001 - the macros' times are naive UTC
        self._macros = Macros(connection, now=lambda: self._now)

    def scan(self):
        macros, described = self._macros, self._connection.execute(f"describe {self._relation}").fetchall()
        columns = [
            {"column_name": name, "parent_name": None, "data_type": data_type, "place": place}
            | {"family": parse_type(data_type, "duckdb").family, "array_depth": 0}
            for place, (name, data_type, *_) in enumerate(described)
        ]
        table = macros.measured_table(self._relation, columns, self._details, {"closed": []}, self._now)
        marker = macros.with_marker_sql(macros.find_marker(table, self._details, {}), {})
        table["load"] = load = macros.load_plan(table, marker, json.loads(self._state))
        macros.measure_table(table, [])
        documents = macros.watched_documents(table, load, [], ["*"] if "JSON" in str(described) else None)
        result = macros.judge_load(
            table,
            load,
            macros.whole_numbers(load["found"]),
            [],
            [d for d in documents if d["kind"] != "text"],
        )
        assert not macros.refusals
        self._state = json.dumps(result["state"])
        return result["changes"]

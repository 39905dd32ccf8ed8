"""Random DDL, checks and responses, on real tables through real dbt, give the events of a simple model.

Each source has its own history, and each round is one dbt invocation. HISTORY_SEED picks other histories.
"""

import os
from collections import Counter, defaultdict
from random import Random

import pytest

from tests.support.event_model import Change, TableModel, Tracked, UndecidedError
from tests.support.random_table import RandomTable
from tests.support.stories import time_of

SEED = os.environ.get("HISTORY_SEED", "1")
HISTORIES = 200
ROUNDS = 5
RESPONSES_PER_ROUND = 10

AUTO, ALERT, PAUSE = "auto_migrate", "alert_continue", "pause_and_alert"
# A registry entry, and the actions that it means for additive, non-breaking and breaking changes.
POLICIES = [
    ({"slo_tier": 1}, (AUTO, ALERT, PAUSE)),
    ({"slo_tier": 2, "on_column_add": PAUSE}, (PAUSE, ALERT, PAUSE)),
    ({"slo_tier": 3}, (AUTO, AUTO, ALERT)),
    ({"slo_tier": 2, "drift_policy": ALERT}, (AUTO, ALERT, ALERT)),
]
CATALOG_SPELLINGS = {"numeric": "decimal", "character varying": "varchar"}

RESPOND_AND_CHECK = """
{% macro respond_and_check(responses) %}
    {% for action, subject in responses %} {% do seawall[action](**subject) %} {% endfor %}
    {% do seawall.detect() %}
{% endmacro %}
"""


class History:
    def __init__(self, number, adapter):
        self.random = Random(f"{SEED}:{number}")
        self.table = RandomTable(f"t{number}", self.random, has_identities=adapter == "postgres")
        self.source_id = f"s.{self.table.name}"
        self.entry, actions = self.random.choice(POLICIES)
        self.model = TableModel(
            dict(zip(("additive", "non_breaking", "breaking"), actions, strict=True)),
            [Tracked(column, column) for column in self.table.columns],
        )
        self.rows = []
        self.script = [str(self.entry)]

    def take_ddl(self):
        statements = self.table.take_statements()
        self.script += statements
        return statements

    def respond(self):
        """Acknowledges or accepts one event or the whole source. Returns the same call for dbt."""
        action, events = self.random.choice(["ack", "resolve"]), self.model.unresolved()
        subject = {"source_id": self.source_id}
        chosen = self.random.choice(events)
        rows = [row for row in self.rows if recorded(row) == modelled(chosen)]
        if len(rows) == 1 and self.random.random() < 0.6:
            events, subject = [chosen], {"event_id": rows[0]["event_id"]}
        for event in events:
            getattr(self.model, action)(event)
            self.script.append(f"-- {action} {event.change.change_type} {event.change.column_name}")
        return action, subject

    def disagreement(self):
        expected, found = Counter(map(modelled, self.model.events)), Counter(map(recorded, self.rows))
        lines = [f"only in the model: {event}" for event in expected - found]
        lines += [f"only in the record: {event}" for event in found - expected]
        if statuses := {row["pipeline_status"] for row in self.rows} - {self.model.pipeline_status()}:
            lines.append(f"the pipeline is {statuses}, not {self.model.pipeline_status()}")
        return "\n".join([*self.script, *lines]) if lines else None


def modelled(event):
    state = event.resolution or ("paused" if event.is_pausing else "unresolved")
    times = (f"{time_of(event.recorded):%H:%M}", f"{time_of(event.detected):%H:%M}")
    return (*event.change, *times, event.is_acknowledged, state)


def recorded(row):
    has_types = row["change_type"] in ("column_add", "column_drop", "type_change")
    types = {key: plain_type(row[key]) if has_types else None for key in ("old_type", "new_type")}
    state = row["resolution"] or ("paused" if row["is_pausing"] else "unresolved")
    times = (f"{row['recorded_at']:%H:%M}", f"{row['detected_at']:%H:%M}")
    return (
        *((row | types)[key] for key in Change._fields),
        *times,
        row["acknowledged_at"] is not None,
        state,
    )


def plain_type(text):
    if text is None:
        return None
    name, parenthesis, parameters = text.lower().partition("(")
    return CATALOG_SPELLINGS.get(name, name) + parenthesis + parameters


def play_round(project, histories, number):
    """Returns the histories on which the model has an answer."""
    waiting = [history for history in histories if history.model.unresolved()]
    responding = Random(f"{SEED}/{number}").sample(waiting, min(len(waiting), RESPONSES_PER_ROUND))
    responses = [history.respond() for history in responding]
    for history in histories:
        for _ in range(history.random.choice([0, 1, 1, 1, 2, 3])):
            history.table.change()
    apply_ddl(project, histories)
    project.run_operation("respond_and_check", now=time_of(number), responses=responses).succeeded()

    rows = defaultdict(list)
    for row in project.rows("drift_events"):
        rows[row["source_id"]].append(row)
    decided = []
    for history in histories:
        history.rows = rows[history.source_id]
        history.script.append(f"-- check at {time_of(number):%H:%M}")
        try:
            history.model.check(history.table.columns, number)
        except UndecidedError:
            continue
        decided.append(history)
    return decided


def apply_ddl(project, histories):
    project.warehouse.execute("begin", *(sql for h in histories for sql in h.take_ddl()), "commit")


@pytest.mark.parametrize("warehouse", ["duckdb", "postgres"], indirect=True)
def test_events_follow_the_model(warehouse, new_project):
    project = new_project(warehouse)
    histories = [History(number, warehouse.name) for number in range(HISTORIES)]
    apply_ddl(project, histories)
    project.set_sources({history.source_id: history.entry for history in histories})
    project.write("macros/respond_and_check.sql", RESPOND_AND_CHECK)
    project.dbt("run", "--select", "drift_events", now=time_of(0)).succeeded()

    disagreements = []
    for number in range(1, ROUNDS + 1):
        found = {history: history.disagreement() for history in play_round(project, histories, number)}
        disagreements += filter(None, found.values())
        histories = [history for history, disagreement in found.items() if disagreement is None]
    assert not disagreements, "\n\n".join([f"{len(disagreements)} histories differ.", *disagreements[:8]])

    # Agreement says little unless most histories ran to the end and met every kind of event and ending.
    assert len(histories) > 0.8 * HISTORIES
    events = [event for history in histories for event in history.model.events]
    assert len({event.change.change_type for event in events}) == 7
    assert {e.resolution for e in events} == {None, "accepted", "auto_migrated", "reverted", "superseded"}

"""What a run sends to the warehouse and adds to Seawall's log."""

import math

from tests.support.project import Project
from tests.support.statements import sent_statements
from tests.support.warehouses import SEAWALL_SCHEMA, Warehouse

LOG = f"{SEAWALL_SCHEMA}.seawall_log_"
HISTORY_DAYS = 365


def count_statements(project: Project, *arguments: str) -> tuple[int, int]:
    """Those on the connection that hooks use, and those on the models'. BEGIN and COMMIT count too."""
    connections = [connection for connection, _ in sent_statements(project, *arguments)]
    return connections.count("master"), sum(connection.startswith("model.") for connection in connections)


def expect_rows(warehouse: Warehouse, model: str, expected: int) -> None:
    """A run that skipped the work would look fast."""
    found = warehouse.value(f"select count(*) from {SEAWALL_SCHEMA}.{model}")
    if found != expected:
        raise RuntimeError(f"{model} has {found} rows where the workload should give {expected}")


def count_log_rows(warehouse: Warehouse) -> int:
    tables = warehouse.rows(
        "select table_name from information_schema.tables"
        f" where table_schema = '{SEAWALL_SCHEMA}' and table_name like 'seawall_log_%'"
    )
    return sum(warehouse.value(f"select count(*) from {SEAWALL_SCHEMA}.{t['table_name']}") for t in tables)


def count_events(warehouse: Warehouse) -> int:
    return warehouse.value(f"select count(*) from {LOG}events")


def accept_open_events(warehouse: Warehouse) -> None:
    warehouse.execute(
        f"insert into {LOG}actions (event_id, action, resolution, acted_at, acted_by, note)"
        " select event_id, 'resolve', 'accepted', recorded_at, 'on-call', 'benchmark'"
        f" from {SEAWALL_SCHEMA}.drift_events where status != 'resolved'"
    )


def grow_event_history(warehouse: Warehouse, total: int) -> None:
    """Copies the recorded events back over the past year, each acknowledged and resolved, up to `total`."""
    recorded = count_events(warehouse)
    copies = math.ceil(total / recorded) - 1
    if copies < 1:
        return
    age = f"copy_number * {HISTORY_DAYS * 24 * 60 // copies} * interval '1 minute'"
    changed = {name: f"{name} - {age}" for name in ("recorded_at", "detected_at", "last_unchanged_at")}
    changed |= {"event_id": "md5(event_id || copy_number)", "supersedes_event_id": "null", "revision": "0"}
    names = list(warehouse.rows(f"select * from {LOG}events limit 1")[0])
    insert_action = f"insert into {LOG}actions (event_id, action, resolution, acted_at, acted_by, note)"
    copied = f"'on-call', 'benchmark history' from {LOG}events where revision = 0"
    warehouse.execute(
        f"insert into {LOG}events select {', '.join(changed.get(name, name) for name in names)}"
        f" from {LOG}events, generate_series(1, {copies}) as copies (copy_number)"
        f" order by copy_number limit {total - recorded}",
        f"{insert_action} select event_id, 'ack', null, detected_at + interval '5 minutes', {copied}",
        f"{insert_action} select event_id, 'resolve', 'accepted', detected_at + interval '1 hour', {copied}",
        "analyze",
    )

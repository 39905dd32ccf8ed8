"""Many independent cases in one dbt project: each has its own source, and each round is one dbt run."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

START = datetime(2026, 3, 2, 9)  # noqa: DTZ001 - the log's times are naive UTC
ROUND_MINUTES = 10


def time_of(round_number):
    return START + timedelta(minutes=ROUND_MINUTES * round_number)


@dataclass
class Step:
    """What happens to one source before a round's check. `{t}` in a statement is its table."""

    sql: list[str] = field(default_factory=list)
    entry: dict | None = None
    # 'ack' or 'resolve', for all of the source's unresolved events.
    response: str | None = None


def alter(*actions):
    return Step([f"alter table {{t}} {action}" for action in actions])


def rebuild(columns, **more):
    """As a loader does, which leaves no warehouse a column identity."""
    return Step(["drop table if exists {t}", f"create table {{t}} ({columns})"], **more)


def drop_table():
    return Step(["drop table {t}"])


def register(**entry):
    return Step(entry=entry)


def contract(version, **types):
    """Registry keys for a contract. A type that ends in `!` is NOT NULL."""
    columns = [
        {"name": name, "data_type": kind.rstrip("!")}
        | ({"constraints": [{"type": "not_null"}]} if kind.endswith("!") else {})
        for name, kind in types.items()
    ]
    return {"contract_version": version, "columns": columns}


ACK = Step(response="ack")
ACCEPT = Step(response="resolve")
WAIT = Step()


@dataclass
class Story:
    columns: str | None
    steps: list[Step]
    # One line per event, oldest first: see `describe`.
    expected: list[str]
    entry: dict = field(default_factory=dict)
    on: tuple[str, ...] = ("duckdb", "postgres", "snowflake")
    pipeline_status: str | None = None


def describe(event):
    """`change_type column: state`, where the state is the resolution, or `paused`, or the status."""
    name = event["column_name"] or ""
    if event["old_column_name"]:
        name = f"{event['old_column_name']}>{name}"
    state = event["resolution"] or ("paused" if event["is_pausing"] else event["status"])
    return f"{event['change_type']} {name}".strip().lower() + f": {state}"


def play(project, stories, quiet_rounds=1):
    """Plays the stories that apply to the project's warehouse. Returns each round's dbt result."""
    warehouse = project.warehouse
    stories = {name: story for name, story in stories.items() if warehouse.name in story.on}
    entries = {name: {"slo_tier": 1, "owner": "producers"} | story.entry for name, story in stories.items()}
    warehouse.execute(*(f"create table raw.{n} ({s.columns})" for n, s in stories.items() if s.columns))
    project.set_models(unrelated="select 1 as one")
    results = []
    for number in range(max(len(story.steps) for story in stories.values()) + 1 + quiet_rounds):
        steps = {n: s.steps[number - 1] for n, s in stories.items() if 0 < number <= len(s.steps)}
        for name, step in steps.items():
            entries[name] |= step.entry or {}
        respond(project, steps, time_of(number) - timedelta(minutes=1))
        warehouse.execute(*(sql.replace("{t}", f"raw.{n}") for n, step in steps.items() for sql in step.sql))
        project.set_sources({f"s.{name}": entry for name, entry in entries.items()})
        selection = ["--select", "unrelated"] if number else []
        results.append(project.dbt("run", *selection, now=time_of(number)).succeeded())
    return results


def respond(project, steps, now):
    """One dbt invocation for all of a round's responses."""
    calls = [
        f"{{% do seawall.{step.response}(source_id='s.{name}', by='ana', note='because') %}}"
        for name, step in steps.items()
        if step.response
    ]
    if calls:
        project.write("macros/respond.sql", "{% macro respond_all() %}" + "".join(calls) + "{% endmacro %}")
        project.run_operation("respond_all", now=now).succeeded()


def cases(stories):
    """(adapter, story name) for each story and each warehouse that it applies to."""
    pairs = [(adapter, name) for name, story in stories.items() for adapter in story.on]
    return pairs + [("dbt2", name) for adapter, name in pairs if adapter == "duckdb"]

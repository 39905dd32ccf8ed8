"""An override lifts a pause for a while, in the pause hook, the views and the CLI alike."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from seawall.core.errors import InputError
from seawall.respond.override import parse_length
from tests.support.running import seawall, words

pytestmark = pytest.mark.dbt2

NAMES = ("lifted", "by_dbt", "expired", "ended", "ended_by_dbt", "broken_again", "untouched")
REASON = "it's {{ month }} end; \\ 100%"
OPERATIONS = """{% macro respond_all() %}
    {% do seawall.override(source_id="s.by_dbt", reason="close", by="bo", **{"for": "1h 30 min"}) %}
    {% do seawall.override(source_id="s.ended_by_dbt", end=true, by="bo") %}
    {% do seawall.override(source_id="s.untouched", end=true) %}
    {% do seawall.override(source_id="s.untouched", reason="too long", **{"for": "25h"}) %}
{% endmacro %}"""


def at(time):
    return f"2026-03-02T{time}:00Z"


@pytest.fixture(scope="module")
def story(warehouse, new_project):
    project = new_project(warehouse)
    warehouse.execute(*(f"create table raw.{n} (id int, fee int, tax int)" for n in (*NAMES, "healthy")))
    project.set_sources({f"s.{name}": {"slo_tier": 1} for name in (*NAMES, "healthy")})
    project.set_models(**{name: f"select id from {{{{ source('s', '{name}') }}}}" for name in NAMES})
    project.write("macros/respond.sql", OPERATIONS)
    project.dbt("run", "--select", "package:seawall", now=at("08:00")).succeeded()
    warehouse.execute(*(f"alter table raw.{name} drop column fee" for name in NAMES))
    paused = project.dbt("run", "--select", "lifted", now=at("09:00"))

    def override(subject, *arguments):
        return words(seawall(project, "override", subject, *arguments, now=at("09:10")).succeeded().stdout)

    started = override(project.events("s.lifted")[0]["event_id"][:8], "--for", "4h", "--reason", REASON)
    override("s.expired", "--for", "50m", "--reason", "brief")
    for name in ("ended", "ended_by_dbt", "broken_again"):
        override(f"s.{name}", "--for", "24h", "--reason", "why")
    said = [override("s.ended", "--end"), override("s.ended", "--end")]
    said.append(override("s.healthy", "--for", "1h", "--reason", "why"))
    operation = project.run_operation("respond_all", now=at("09:20"))
    warehouse.execute(
        "alter table raw.broken_again drop column tax", "alter table raw.lifted add column note text"
    )
    run = project.dbt("run", "--select", *NAMES, now=at("10:00"))
    return SimpleNamespace(
        project=project, paused=paused, started=started, said=said, operation=operation, run=run
    )


def test_models_build_only_under_a_running_override_that_covers_every_pausing_event(story):
    assert {name: story.run.statuses[name] for name in NAMES} == dict.fromkeys(NAMES, "error") | {
        "lifted": "success",
        "by_dbt": "success",
    }
    assert f"s.lifted is overridden until 2026-03-02 13:10 UTC by ann ({REASON})" in story.run.output
    assert "s.by_dbt is overridden until 2026-03-02 10:50 UTC by bo (close)" in story.run.output
    assert "tax dropped" in story.run.messages["broken_again"].lower()
    assert "seawall override s.lifted --for 4h" in story.paused.messages["lifted"]


def test_the_view_says_who_why_and_until_when(story):
    rows = {row["source_id"][2:]: row for row in story.project.rows("pipeline_status")}
    assert {name: row["pipeline_status"] for name, row in rows.items()} == dict.fromkeys(NAMES, "paused") | {
        "lifted": "degraded",
        "by_dbt": "degraded",
        "healthy": "running",
    }
    lifted = rows["lifted"]
    assert (lifted["override_by"], lifted["override_reason"]) == ("ann", REASON)
    assert str(lifted["override_until"]) == "2026-03-02 13:10:00"
    assert (rows["ended"]["override_ended_by"], rows["ended_by_dbt"]["override_ended_by"]) == ("ann", "bo")
    assert rows["untouched"]["override_by"] is rows["healthy"]["override_by"] is None


@pytest.mark.parametrize(("time", "status"), [("13:09", "degraded"), ("13:10", "paused")])
def test_the_cli_ends_it_by_its_own_clock(story, time, status):
    digest = seawall(story.project, "digest", "--format", "json", now=at(time)).json()
    assert {e["pipeline_status"] for e in digest["events"] if e["source_id"] == "s.lifted"} == {status}
    assert ("s.lifted" in [source["source_id"] for source in digest["paused"]]) == (status == "paused")
    active = [
        (each["source_id"], each["by"], each["reason"]) for each in digest["overrides"] if each["is_active"]
    ]
    assert active == ([("s.lifted", "ann", REASON)] if status == "degraded" else [])
    assert len(digest["overrides"]) == 6


def test_people_are_told(story):
    line = f"s.lifted by ann, until 2026-03-02 13:10 UTC (3h 10m left): {REASON}"
    for command in ("status", "digest"):
        assert line in words(seawall(story.project, command, now=at("10:00")).stdout)
    assert "open, overridden" in seawall(story.project, "events", "s.lifted", now=at("10:00")).stdout
    assert "The pause of s.lifted is overridden until 2026-03-02 13:10 UTC" in story.started
    assert story.said[0].startswith("Ended the override of s.ended. It is paused by")
    assert story.said[1:] == [
        "s.ended has no running override. Nothing was changed.",
        "s.healthy has no pause to lift. Nothing was changed.",
    ]


def test_a_bad_request_records_nothing(story):
    for arguments in (
        ["--for", "24h1m", "--reason", "why"],
        ["--for", "0h", "--reason", "why"],
        ["--for", "4h", "--reason", " "],
        ["--for", "4h"],
        ["--reason", "why"],
        ["--for", "4h", "--end"],
    ):
        assert seawall(story.project, "override", "s.untouched", *arguments).exit_code == 2
    assert story.operation.exit_code != 0
    assert "an override lasts from 1 minute to 24 hours" in story.operation.output
    assert story.project.rows("seawall_log_overrides", "source_id = 's.untouched'") == []


def test_lengths_of_time():
    for text, minutes in {"4h": 240, " 1H30M ": 90, "1.5 hours": 90, "1d": 1440, "45 min": 45}.items():
        assert parse_length(text) == timedelta(minutes=minutes)
    for text in ("4", "-1h", "", "h", "2d", "999999999d", "1e3m", "4h soon", "1 month"):
        with pytest.raises(InputError):
            parse_length(text)

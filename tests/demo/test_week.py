"""How the week reacts to dbt. `test_demo.py` plays all of it."""

from contextlib import nullcontext
from datetime import datetime

import pytest

from seawall.demo import project, story, week
from seawall.demo.command import demo
from seawall.demo.dbt_session import DbtRun, dbt_session
from seawall.demo.narration import Narrator
from seawall.demo.week import Player, StoryFailed, play_week

PAUSE = "Seawall paused stg because source billing.invoices changed:"


class ScriptedDbt:
    def __init__(self, *runs: DbtRun) -> None:
        self._runs = iter(runs)
        self.clocks: list[datetime | None] = []

    def __call__(self, arguments: list[str], now: datetime | None) -> DbtRun:
        self.clocks.append(now)
        return next(self._runs)


def ending(**failures: str) -> DbtRun:
    return DbtRun("", is_success=not failures, crash=None, failures=failures)


def test_a_broken_model_stops_the_demo_and_leaves_the_folder_empty(tmp_path, monkeypatch):
    write_project = project.write_project

    def write_broken_project(folder, sources):
        write_project(folder, sources)
        (folder / "models" / "marts" / "customers.sql").write_text("select 1 as customer_id from nowhere")

    monkeypatch.setattr(project, "write_project", write_broken_project)

    with pytest.raises(StoryFailed, match=r"(?s)stopped at `dbt build`: customers failed.*nowhere"):
        demo(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_dbt_that_cannot_be_imported_is_reported_with_its_output(tmp_path):
    (tmp_path / "dbt.py").write_text("raise ImportError('half installed')")

    with dbt_session(tmp_path) as dbt, pytest.raises(StoryFailed, match=r"(?s)exit code 1.*half installed"):
        Player(tmp_path, dbt, Narrator(1)).build(story.Build(), None)


@pytest.mark.parametrize(
    ("paused_by", "run", "complaint"),
    [
        ("billing.invoices", ending(), "should have paused its models"),
        ("billing.invoices", ending(stg=PAUSE, orders="Binder Error"), "orders failed. Binder Error"),
        ("billing.refunds", ending(stg=PAUSE), "stg failed"),
        (None, ending(stg=PAUSE), "stg failed"),
        (None, DbtRun("", is_success=False, crash=None, failures={}), "dbt failed"),
    ],
)
def test_a_build_may_fail_only_on_the_pause_that_the_story_expects(tmp_path, paused_by, run, complaint):
    with pytest.raises(StoryFailed, match=complaint):
        Player(tmp_path, ScriptedDbt(run), Narrator(1)).build(story.Build(paused_by=paused_by), None)


def test_without_seawall_now_the_last_build_runs_on_the_real_clock(tmp_path, monkeypatch):
    dbt = ScriptedDbt(ending(), ending(), ending(stg=PAUSE))
    monkeypatch.setattr(week, "dbt_session", lambda folder: nullcontext(dbt))
    monkeypatch.setattr(story, "INCIDENTS", ())

    play_week(tmp_path, None, None)

    assert [clock is None for clock in dbt.clocks] == [False, False, True]

"""When sources are due, and how the loop behaves around failures, without dbt."""

import os
import random
import subprocess
import time
from datetime import datetime, timedelta
from functools import partial
from types import SimpleNamespace

import pytest

from seawall.core.errors import CouldNotCheck, SeawallError
from seawall.record.scopes import Scope
from seawall.watch import isolation
from seawall.watch.command import WatchLog
from seawall.watch.isolation import Stopped, StopRequest, run_isolated
from seawall.watch.watcher import Schedule, Watcher

NINE = datetime.fromisoformat("2031-04-07 09:00")
TIERS = [5, 60, 240]


def test_a_five_minute_cron_never_skips_a_tier():
    chance, scopes, checks = random.Random(5), {}, []
    for tick in range(96):
        now = NINE + timedelta(minutes=5 * tick, seconds=chance.uniform(3, 40))
        due = Schedule(TIERS, list(scopes.values())).longest_due(now)
        scopes[due] = Scope(due, tick + 1, tick + 1, now + timedelta(seconds=2))
        checks.append(due)

    assert checks == [240 if tick % 48 == 0 else 60 if tick % 12 == 0 else 5 for tick in range(96)]


@pytest.mark.parametrize(
    ("scopes", "due"),
    [
        ([Scope(None, 1, 1, NINE)], 0),
        ([Scope(None, 1, 1, NINE), Scope(60, 2, None, None)], 60),
        ([Scope(None, 1, 1, NINE + timedelta(days=1))], 240),
    ],
    ids=["just checked", "unfinished check", "clock ahead"],
)
def test_what_is_due_a_minute_after_a_check(scopes, due):
    assert Schedule(TIERS, scopes).longest_due(NINE + timedelta(minutes=1)) == due


def test_an_outage_has_one_message_backs_off_and_still_delivers(tmp_path, capsys):
    def detect(manifest, due):
        if (tmp_path / "down").exists():
            raise CouldNotCheck("connection refused.")
        return ["checked 1 source, no new change"]

    def unreachable():
        raise CouldNotCheck("no record")

    target = SimpleNamespace(project_dir=tmp_path)
    dbt = SimpleNamespace(
        target=target, profiles_dir=tmp_path, parse=dict, detect=detect, current_target=unreachable
    )
    watcher, log = Watcher(dbt, lambda: print("delivered") or 0, StopRequest()), WatchLog(is_repeating=True)

    (tmp_path / "down").touch()
    polls = [watcher.poll() for _ in range(8)]
    (tmp_path / "down").unlink()
    for poll in [*polls, watcher.poll()]:
        log.poll(poll)

    printed = capsys.readouterr().err
    assert [poll.wait_seconds for poll in polls] == [5, 10, 20, 40, 80, 160, 300, 300]
    assert (printed.count("connection refused"), printed.count("delivered")) == (1, 9)
    assert "recovered after 8 failed polls" in printed


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_step_that_dies_is_an_error(method, monkeypatch):
    monkeypatch.setattr(isolation, "START_METHOD", method)

    result, _ = run_isolated(partial(os._exit, 9), StopRequest())

    assert isinstance(result, SeawallError)
    assert "code 9" in str(result)


def test_a_step_that_hangs_is_ended(monkeypatch):
    hang, stop = partial(time.sleep, 3600), StopRequest()
    monkeypatch.setattr(isolation, "STEP_LIMIT_SECONDS", 0)

    assert "No answer" in str(run_isolated(hang, stop)[0])
    stop.make()
    stop.make()
    with pytest.raises(Stopped):
        run_isolated(hang, stop)


def run_a_program_that_hangs(pid_file):
    isolation.exit_when_cut_short()
    subprocess.run(["sh", "-c", 'echo $$ > "$0"; exec sleep 600', pid_file])


def test_a_step_that_is_cut_short_leaves_no_program_behind(tmp_path):
    pid_file = tmp_path / "pid"

    class OnceItRuns(StopRequest):
        is_out_of_grace = property(lambda _: pid_file.exists() and pid_file.read_text().endswith("\n"))

    with pytest.raises(Stopped):
        run_isolated(partial(run_a_program_that_hangs, pid_file), OnceItRuns())
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid_file.read_text()), 0)

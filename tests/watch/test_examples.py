"""The cron example's script, with stand-ins for dbt and seawall that exit as they are told."""

import os
import subprocess

import pytest

from tests.support.checkout import ROOT


@pytest.mark.parametrize(("dbt", "notify", "expected"), [(0, 0, 0), (1, 0, 1), (2, 3, 2), (0, 3, 3)])
def test_the_cron_script_always_notifies_and_keeps_dbts_exit_code(tmp_path, dbt, notify, expected):
    for name, code in (("dbt", dbt), ("seawall", notify)):
        (tmp_path / name).write_text(f'#!/bin/sh\nprintf "%s|" {name} "$@"\nexit {code}\n')
        (tmp_path / name).chmod(0o755)

    done = subprocess.run(
        [ROOT / "examples/cron/build-and-notify.sh", "--select", "tag:a tag:b"],
        env={"PATH": f"{tmp_path}{os.pathsep}{os.defpath}"},
        capture_output=True,
        text=True,
    )

    assert (done.returncode, done.stdout) == (expected, "dbt|build|--select|tag:a tag:b|seawall|notify|")

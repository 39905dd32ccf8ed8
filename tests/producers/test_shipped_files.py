"""The example's walk-through, the Action's shell step and the hooks, in temporary git repositories."""

import json
import os
import re
import shutil
import subprocess

import pytest
import yaml

from seawall.cli.commands import COMMANDS
from tests.support.checkout import ROOT
from tests.support.project import SCRIPTS

EXAMPLE = ROOT / "examples/producer"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
DROP = "alter table orders drop column coupon_code;"
AWKWARD_BRANCH = "release/$(touch${IFS}ran)"
AWKWARD_FILE = "a report; $(touch ran).json"


def shell(script, folder, **variables):
    environment = {
        "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{role}_{key}": "dev" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")},
    }
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    return subprocess.run(
        command, cwd=folder, env=environment | variables, capture_output=True, text=True, timeout=120
    )


def test_the_examples_walk_through_works_as_written(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "shop")
    blocks = re.findall(r"```sh\n(.*?)```", (EXAMPLE / "README.md").read_text(), re.DOTALL)
    checks = []
    for line in "".join(blocks).splitlines():
        done = shell(line, folder)
        assert done.returncode == line.endswith("# exits 1"), f"{line}\n{done.stdout}{done.stderr}"
        checks += [done.stdout] * ("seawall check" in line)

    clean, refused, too_early, shipped = checks
    assert clean == "Passed: no findings in 2 sources against main.\n"
    assert refused.startswith("migrations/V4__drop_coupon_code.sql:1")
    assert all(part in refused for part in ("error[column-dropped]", f"1 | {DROP}", "affects: finance"))
    assert "still needs the rest of its 14 days of notice\n" in too_early
    assert "note[column-dropped]" in shipped


@pytest.fixture
def run_action(tmp_path):
    """Runs the last step in a checkout of depth 1, of a branch that drops a column of the app in shop/."""
    shutil.copytree(EXAMPLE, tmp_path / "origin/shop")
    script = f"""
        git init -q -b "$BASE" && git add -A && git commit -qm one && git commit -qm two --allow-empty
        git switch -qc drop && echo "{DROP}" > shop/migrations/V4__drop.sql && git add -A
        git commit -qm drop
        git clone -q --depth 1 "file://$PWD" ../checkout
    """
    assert shell(script, tmp_path / "origin", BASE=AWKWARD_BRANCH).stderr == ""
    (tmp_path / "seawall").mkdir()
    (tmp_path / "seawall/bin").symlink_to(SCRIPTS)

    def run(inputs):
        step = ACTION["runs"]["steps"][-1]
        given = {key: text for key, text in step["env"].items() if key != "PYTHON"}
        names = {key: re.fullmatch(r"\$\{\{ inputs\.(.+) }}", text)[1] for key, text in given.items()}
        assert set(inputs) <= set(names.values()) <= set(ACTION["inputs"])
        variables = {key: inputs.get(name, "") for key, name in names.items()}
        runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
        return shell(step["run"], tmp_path / "checkout/shop", **variables, **runner)

    return run


def test_the_action_fetches_history_annotates_the_drop_and_saves_its_report(run_action, tmp_path):
    inputs = {"base-ref": f"refs/heads/{AWKWARD_BRANCH}", "json-report": AWKWARD_FILE}
    done = run_action(inputs | {"migrations": "migrations", "dialect": "postgres"})

    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith("::error file=shop/migrations/V4__drop.sql,line=1,")
    assert (tmp_path / "summary.md").read_text().count("**Error (column-dropped)**") == 1
    report = json.loads((tmp_path / "checkout/shop" / AWKWARD_FILE).read_text())
    assert [finding["column_name"] for finding in report["findings"]] == ["coupon_code"]
    assert shell("git rev-parse --is-shallow-repository", tmp_path / "checkout").stdout == "false\n"
    assert not list(tmp_path.glob("checkout/**/ran"))


@pytest.mark.parametrize(("base", "cause"), [("", "no branch name"), ("absent", "cannot be fetched")])
def test_the_action_never_passes_without_its_base_branch(run_action, base, cause):
    done = run_action({"base-ref": base})
    assert (done.returncode, cause in done.stdout) == (2, True)


@pytest.mark.parametrize(("before", "after"), [("", ""), ("/opt/lib", ":/opt/lib")])
@pytest.mark.parametrize("step", ACTION["runs"]["steps"][1:], ids=lambda step: step["name"])
def test_each_step_lets_python_find_its_library(tmp_path, step, before, after):
    for name in ("tool cache/bin/python", "seawall/bin/python", "seawall/bin/seawall"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"\n')
        (tmp_path / name).chmod(0o755)
    shell("git init -q -b main && git commit -qm one --allow-empty && git remote add origin .", tmp_path)
    assert step["env"]["PYTHON"] == "${{ steps.python.outputs.python-path }}"
    variables = {"PYTHON": f"{tmp_path}/tool cache/bin/python", "LD_LIBRARY_PATH": before, "BASE_REF": "main"}
    done = shell(step["run"], tmp_path, RUNNER_TEMP=str(tmp_path), GITHUB_ACTION_PATH=".", **variables)
    assert (done.returncode, set(done.stdout.splitlines())) == (0, {f"{tmp_path}/tool cache/lib{after}"})


def test_no_expression_is_pasted_into_a_script():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_each_hook_names_a_command():
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    commands = [hook["entry"].removeprefix("seawall ").partition(" --")[0] for hook in hooks]
    assert commands == ["check", "contract lint", "sync"]
    assert set(commands) <= set(COMMANDS)


def test_a_hook_in_a_linked_work_tree_refuses_the_commit(tmp_path):
    script = f"""
        git init -q -b main && git add -A && git commit -qm one && git worktree add -q ../linked
        printf '#!/bin/sh\\nseawall check --against main' > .git/hooks/pre-commit
        chmod +x .git/hooks/pre-commit
        cd ../linked && echo "{DROP}" > migrations/V4__drop.sql && git add -A && git commit -qm drop
    """
    done = shell(script, shutil.copytree(EXAMPLE, tmp_path / "shop"))
    assert done.returncode == 1
    assert "error[column-dropped]" in done.stderr

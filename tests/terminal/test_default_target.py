"""Which target a command works on when the profile's default is not the one that records."""

import os

import pytest
import yaml

from seawall import open_project
from seawall.dbt_project.profiles import choose_target
from tests.support.running import seawall

NOTE = "Note: using target 'prod', which keeps the record, and not 'dev'.\n"


@pytest.fixture
def no_dbt_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("DBT_")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("file", "written", "expected"),
    [
        ("dbt_project.yml", "{seawall_targets: [prod]}", "prod"),
        ("dbt_project.yml", "{seawall_targets: [prod, prod]}", "prod"),
        ("dbt_project.yml", "{seawall_targets: prod}", "prod"),
        ("dbt_project.yml", "{seawall_targets: \"['prod']\"}", "prod"),
        ("dbt_project.yml", "{seawall_targets: \"{{ env_var('NOT_SET', 'prod') }}\"}", "prod"),
        ("dbt_project.yml", "{seawall_targets: [ci], seawall: {seawall_targets: prod}}", "prod"),
        ("vars.yml", "{seawall_targets: [prod]}", "prod"),
        ("dbt_project.yml", "{seawall_targets: [prod, ci]}", None),
        ("dbt_project.yml", "{seawall_targets: 'prod, ci'}", None),
        ("dbt_project.yml", "{seawall_targets: [dev]}", None),
        ("dbt_project.yml", "{seawall_targets: []}", None),
        ("dbt_project.yml", "{seawall_targets: 7}", None),
        ("dbt_project.yml", "{seawall_targets: '{{ target.name }}'}", None),
        ("dbt_project.yml", "{seawall_targets: [\"{{ 'prod' }}\"]}", None),
        # The package does not see the project's own vars.
        ("dbt_project.yml", "{shop: {seawall_targets: [prod]}}", None),
        ("vars.yml", "", None),
    ],
)
def test_the_var_is_read_wherever_dbt_takes_it(tmp_path, no_dbt_variables, file, written, expected):
    profile = {"target": "dev", "outputs": {"dev": {}, "ci": {}, "prod": {}}}
    (tmp_path / "profiles.yml").write_text(yaml.dump({"shop": profile}))
    (tmp_path / "dbt_project.yml").write_text("name: shop\nprofile: shop\n")
    with (tmp_path / file).open("a") as settings:
        settings.write(written and f"vars: {written}\n")

    target, note = choose_target(tmp_path, tmp_path, None, None)

    assert (target, bool(note)) == (expected, bool(expected))


def write_profile(project, folder, **schemas):
    outputs = {name: project.warehouse.profile_output() | {"schema": s} for name, s in schemas.items()}
    return project.write(f"{folder}/profiles.yml", {"consumer": {"target": "dev", "outputs": outputs}}).parent


@pytest.fixture(scope="module")
def shop(duckdb_warehouse, new_project):
    project = new_project(duckdb_warehouse)
    write_profile(project, ".", dev="dev", prod="analytics")
    project.set_vars(seawall={"seawall_targets": "prod"})
    project.set_sources({"shop.orders": {"slo_tier": 1}})
    project.set_models(orders="select id from {{ source('shop', 'orders') }}")
    duckdb_warehouse.execute("create table raw.orders as select 1 as id, 2 as total")
    project.dbt("run", "--target", "prod").succeeded()
    duckdb_warehouse.execute("alter table raw.orders drop column total")
    assert project.dbt("run", "--select", "orders", "--target", "prod").statuses["orders"] == "error"
    return project


def test_a_command_reads_the_record_and_says_so_once(shop):
    result = seawall(shop, "status", "--format", "json").succeeded()

    assert ([row["pipeline_status"] for row in result.json()], result.stderr) == (["paused"], NOTE)
    assert seawall(shop, "notify", "--dry-run").stderr.count(NOTE) == 1
    assert seawall(shop, "status", "--target", "prod").succeeded().stderr == ""
    assert seawall(shop, "sync", "--check").stderr.count("using target") == 0


@pytest.mark.parametrize(("flags", "variables"), [(["--target", "dev"], {}), ([], {"DBT_TARGET": "dev"})])
def test_a_target_that_is_named_wins(shop, flags, variables):
    result = seawall(shop, "status", *flags, **variables)

    assert result.exit_code == 3
    assert result.stderr.startswith("Error: No check has run yet for project consumer on target 'dev'.")


def test_the_python_api_follows_too(shop, no_dbt_variables):
    assert open_project(shop.path, profiles_dir=shop.path).source("shop.orders").is_paused
    assert open_project(shop.path, profiles_dir=shop.path, target="dev").target == "dev"


def test_a_profile_without_that_target_uses_its_default_and_says_what_to_add(shop):
    lacking = "Note: using target 'dev': the profile lacks 'prod', which keeps the record.\n"

    alone = seawall(shop, "status", "--profiles-dir", str(write_profile(shop, "alone", dev="dev")))
    reader = seawall(shop, "status", "--profiles-dir", str(write_profile(shop, "reader", dev="analytics")))

    assert alone.exit_code == 3 and alone.stderr.startswith(lacking)
    assert "Add the target 'prod' to your profile." in alone.stderr and "--target" not in alone.stderr
    assert reader.succeeded().stderr.startswith(lacking) and "shop.orders" in reader.stdout


def test_compare_still_takes_the_recording_target_as_the_other(shop):
    assert seawall(shop, "status", "--compare", "prod").stdout.startswith("dev and prod: ")
    assert seawall(shop, "status", "--compare", "dev").stdout.startswith("prod and dev: ")


def test_infer_and_watch_reach_production_only_when_told_to(shop):
    checks = shop.rows("seawall_log_checks")

    inferred = seawall(shop, "contract", "infer", "--all", "--dry-run").succeeded()
    watched = shop.seawall("watch", "--once", "--no-notify")

    assert "on target 'dev'.\nNote: contracts are checked on 'prod'." in inferred.stderr
    assert watched.exit_code == 2 and "seawall_targets. Pass --target prod." in watched.stderr
    assert shop.rows("seawall_log_checks") == checks


def test_a_response_is_recorded_there_and_each_printed_command_names_the_target(shop):
    acknowledged = seawall(shop, "ack", "shop.orders").succeeded()
    seawall(shop, "resolve", "shop.orders", "--note", "gone").succeeded()
    (event,) = shop.events()

    assert (acknowledged.stderr, event["resolution"]) == (NOTE, "accepted")
    assert f"seawall resolve {event['event_id'][:8]} --target prod" in acknowledged.stdout
    commands = seawall(shop, "backfill", "shop.orders", "--format", "json").json()["commands"]
    assert commands and all(line.startswith("dbt ") and line.endswith(" --target prod") for line in commands)

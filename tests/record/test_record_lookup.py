"""Finding the right record in a project that names its schemas in its own way."""

import pytest

from tests.support.running import seawall

SCHEMA_NAMES = """
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ "governance_" ~ target.name if custom_schema_name else target.schema }}
{%- endmacro %}
"""


@pytest.fixture(scope="module")
def shop(warehouse, new_project):
    project = new_project(warehouse)
    warehouse.execute("create table raw.orders (id integer)")
    project.set_sources({"shop.orders": None})
    project.write("macros/generate_schema_name.sql", SCHEMA_NAMES)
    project.set_target("dev", schema="sandbox")
    project.set_target("reader")
    project.dbt("run", "--select", "pipeline_status").succeeded()
    return project


def test_the_record_is_found_in_any_schema(shop):
    result = seawall(shop, "status", "--format", "json").succeeded()
    assert ([row["source_id"] for row in result.json()], result.stderr) == (["shop.orders"], "")


def test_another_targets_record_is_not_read(shop):
    result = seawall(shop, "status", DBT_TARGET="dev")
    assert (result.exit_code, result.stdout) == (3, "")
    assert "on target 'dev'. Run `dbt build`, or pass --target prod, which has a record." in result.stderr
    assert "Run `dbt build --target dev`, or pass" in seawall(shop, "status", "-t", "dev").stderr


def test_a_target_that_never_records_is_not_told_to_run_dbt(shop):
    shop.set_vars(seawall_targets=["prod"])
    result = seawall(shop, "status", "--target", "dev")
    shop.set_vars()
    assert result.exit_code == 3
    assert result.stderr.endswith("'dev' is not in the dbt var seawall_targets. Pass --target prod.\n")


def test_a_target_with_the_same_database_and_schema_reads_it_and_says_so(shop):
    result = seawall(shop, "status", "--target", "reader").succeeded()
    assert "last written by target 'prod'" in result.stderr


def test_another_projects_record_is_not_read(shop, new_project):
    other = new_project(shop.warehouse, install=False)
    other.configure(name="other")
    result = seawall(other, "status")
    assert result.exit_code == 3
    assert "No check has run yet for project other" in result.stderr


def test_a_newer_log_is_refused(shop):
    shop.warehouse.execute("insert into governance_prod.seawall_log_format (format_version) values (99)")
    result = seawall(shop, "ack", "shop.orders")
    shop.warehouse.execute("delete from governance_prod.seawall_log_format where format_version = 99")
    assert result.exit_code == 3
    assert "has format 99" in result.stderr and "Upgrade" in result.stderr


def test_views_that_are_not_built(shop):
    result = seawall(shop, "events", "--target", "prod")
    assert result.exit_code == 3
    assert "`dbt run --select package:seawall --target prod`" in result.stderr

"""From a dbt project that has never heard of Seawall to a caught change, with no editing by hand."""

from tests.support.project import Project
from tests.support.running import seawall


def test_init_infer_and_build_are_clean_until_a_column_is_dropped(duckdb_warehouse, tmp_path):
    project = Project(tmp_path, duckdb_warehouse, gate=False, install=False)
    project.write(
        "profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": duckdb_warehouse.profile_output()}}}
    )
    project.write(
        "dbt_project.yml",
        "name: shop\nprofile: shop\nmodels:\n  +materialized: table\n"
        "  +pre-hook: \"insert into raw.built values ('{{ this.name }}')\"  # ours\n",
    )
    for statement in (
        "create table raw.built (model varchar)",
        "create table raw.orders as select range as id, range % 7 * 1.5 as total from range(200)",
        "create table raw.stores as select range as id, 'store ' || range as name from range(3)",
    ):
        duckdb_warehouse.execute(statement)
    project.set_sources({"app.orders": None, "app.stores": None})
    project.set_models(stg_orders="select id from {{ source('app', 'orders') }}")

    seawall(project, "init").succeeded()
    seawall(project, "contract", "infer", "--all").succeeded()
    # The project has no snapshots, so this also shows that dbt does not call their gate unused.
    project.dbt("build", "--warn-error").succeeded()

    digest = seawall(project, "digest", "--tiers", "all", "--format", "json").succeeded().json()
    assert [digest[key] for key in ("events", "paused", "violations", "stale_sources")] == [[], [], [], []]
    assert [row["source_id"] for row in project.rows("contracts", order_by="source_id")] == [
        "app.orders",
        "app.stores",
    ]
    assert duckdb_warehouse.rows("select * from raw.built where model = 'stg_orders'")
    assert "suggests tiers" in seawall(project, "init").succeeded().stdout
    assert "Nothing changed" in seawall(project, "init").succeeded().stdout

    duckdb_warehouse.execute("alter table raw.orders drop column total")
    violations = seawall(project, "violations", "--format", "json")
    assert violations.exit_code == 1
    assert [(v["source_id"], v["kind"], v["column_name"]) for v in violations.json()] == [
        ("app.orders", "missing_column", "total")
    ]

    draft = tmp_path / "contracts" / "registry" / "app.yml"
    draft.write_text(draft.read_text() + "# A comment needs no sync.\n")
    assert seawall(project, "status").succeeded().stderr == ""
    text = draft.read_text()
    for tier in ("7", "2"):
        draft.write_text(text.replace("slo_tier:", f"slo_tier: {tier}"))
        for command in ("digest", "status", "violations", "gates"):
            assert "edits that dbt has not seen. Run `seawall sync`" in seawall(project, command).stderr
    seawall(project, "sync").succeeded()
    assert seawall(project, "status").succeeded().stderr == ""
    project.dbt("deps", "--warn-error").succeeded()
    paused = project.dbt("run", "--select", "stg_orders")
    assert "Seawall paused stg_orders because source app.orders" in paused.messages["stg_orders"]

"""A key with nothing after its colon is not written, so it cancels no value that its entry shares."""

import pytest

from seawall.contracts.loading import Loaded
from tests.support.running import seawall

SHARED = {
    "slo_tier": 2,
    "owner": "shop",
    "kind": "vendor",
    "on_column_add": "pause_and_alert",
    "domain": "sales",
}
VALUES = ", ".join(f"{name}: {value}" for name, value in SHARED.items())
BLANKS = ", ".join(f"{name}: " for name in SHARED)
MERGING = f"x-shared: &shared {{{VALUES}}}\n---\n"
ODCS = "apiVersion: v3.1.0\nkind: DataContract\nid: a\nversion: 1.0.0\nstatus: active\n"


def custom(keys: str) -> str:
    return f"customProperties: [{{property: seawall, value: {{{keys}}}}}]"


def in_dbt(source_keys: str, table_keys: str) -> str:
    source, table = (f"config: {{meta: {{seawall: {{{keys}}}}}}}" for keys in (source_keys, table_keys))
    return f"sources: [{{name: shop, schema: raw, {source}, tables: [{{name: orders, {table}}}]}}]"


def loaded(text: str) -> Loaded:
    found = Loaded()
    found.add_text(text, "a.yml")
    return found


@pytest.mark.parametrize(
    "text",
    [
        f"{MERGING}{{source: a, <<: *shared, {BLANKS}}}",
        f"{MERGING}{{source: a, {BLANKS}, <<: [{{{BLANKS}}}, *shared]}}",
        f"{MERGING}{{source: a, <<: *shared, {BLANKS.upper().replace('_', '-')}}}",
        f"{MERGING}contract: {{name: a, version: '1.0', <<: *shared, {BLANKS}}}",
        f"{ODCS}{custom(VALUES)}\nschema: [{{name: a, {custom(BLANKS)}}}]",
        in_dbt(VALUES, BLANKS),
    ],
    ids=["compact", "two merges", "other case", "legacy", "odcs", "dbt"],
)
def test_a_blank_cancels_nothing(text):
    found = loaded(text)

    (definition,) = found.definitions
    assert (definition.registry | {"domain": definition.domain}, found.problems) == (SHARED, [])


def test_null_in_a_contract_file_still_takes_a_shared_key_away():
    (definition,) = loaded(f"{MERGING}{{source: a, <<: *shared, owner: null, slo_tier: 1}}").definitions

    assert (definition.registry.get("owner"), definition.registry["slo_tier"]) == (None, 1)


def test_a_blank_that_dbts_own_yaml_reader_would_obey_is_an_error():
    (problem,) = loaded(MERGING + in_dbt("", "<<: *shared, slo_tier: ")).problems

    assert problem.message == "dbt lets this blank `slo_tier` cancel the value that << merges"


def test_dbt_records_the_tier_of_a_drafts_shared_block_and_of_a_dbt_source(project):
    project.warehouse.execute("create table raw.orders (id integer)", "create table raw.users (id integer)")
    project.write("models/shop.yml", in_dbt("slo_tier: 1, owner: shop", "slo_tier: , owner: "))
    project.set_sources({"app.users": None})
    seawall(project, "init").succeeded()
    draft = project.path / "contracts/registry/app.yml"
    draft.write_text(draft.read_text().replace("slo_tier:  # 1, 2 or 3", "slo_tier: 2"))
    seawall(project, "sync").succeeded()

    project.dbt("run", "--select", "source_registry").succeeded()

    recorded = [(row["source_id"], row["slo_tier"], row["owner"]) for row in project.rows("source_registry")]
    assert recorded == [("app.users", 2, None), ("shop.orders", 1, "shop")]

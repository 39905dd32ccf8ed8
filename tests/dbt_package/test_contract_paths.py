"""A dbt column named `address.zip` is a path into `address`, unless the table has a column of that name."""

from tests.support.stories import Story, alter, contract, describe, play, rebuild

CLOSED = contract("1", **{"id": "integer", "address.zip": "varchar"}) | {"additional_fields": False}
JSON = "id integer, address json"
STRUCT = "id integer, address struct(zip varchar)"
DOTTED = 'id integer, "address.zip" varchar'

STORIES = {
    name: Story(columns, steps, expected, CLOSED)
    for name, (columns, steps, expected) in {
        "in_json": (JSON, [], []),
        "in_struct": (STRUCT, [], []),
        "in_text": ("id integer, address varchar", [], ["contract_mismatch address.zip: paused"]),
        "json_dropped": (JSON, [alter("drop column address")], ["column_drop address: paused"]),
        "struct_dropped": (STRUCT, [alter("drop column address")], ["column_drop address: paused"]),
        "json_retyped": (JSON, [rebuild("id integer, address date")], ["type_change address: paused"]),
        "dotted": (DOTTED, [], []),
        "dotted_dropped": (DOTTED, [alter('drop column "address.zip"')], ["column_drop address.zip: paused"]),
    }.items()
}


def test_paths_and_dotted_names(duckdb_project):
    play(duckdb_project, STORIES, quiet_rounds=0)
    events = duckdb_project.events()
    found = {name: [describe(e) for e in events if e["source_id"] == f"s.{name}"] for name in STORIES}
    assert found == {name: story.expected for name, story in STORIES.items()}
    assert all(event["is_contract_violation"] for event in events)

from collections import Counter
from datetime import datetime

import duckdb
import pytest

from seawall.demo.sources import load_sources, loading_statements

END = datetime.fromisoformat("2031-04-09T09:30:00")
SOURCES = load_sources()
REGISTRY = [source.system.registry | source.registry for source in SOURCES.values()]


def load() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect()
    for statement in loading_statements(SOURCES.values(), END):
        connection.execute(statement)
    return connection


@pytest.fixture(scope="module")
def tables() -> duckdb.DuckDBPyConnection:
    return load()


def test_the_company_has_over_fifty_sources_in_realistic_shares():
    tiers = Counter(entry.get("slo_tier", 3) for entry in REGISTRY)

    assert len(REGISTRY) > 50
    assert [tiers[tier] / len(REGISTRY) for tier in (1, 2, 3)] == pytest.approx([0.1, 0.3, 0.6], abs=0.03)
    assert {entry.get("kind") for entry in REGISTRY} == {"internal", "vendor", "external", None}


def test_all_of_tier_1_and_part_of_tier_2_has_a_contract():
    seen = {(entry.get("slo_tier", 3), "contract_version" in entry) for entry in REGISTRY}

    assert seen == {(1, True), (2, True), (2, False), (3, False)}


def test_every_table_has_rows_and_the_same_ones_each_time(tables):
    again = load()
    for source_id in SOURCES:
        summary = f"select count(*), bit_xor(hash(whole_row)) from {source_id} as whole_row"
        (first,) = tables.execute(summary).fetchall()
        assert first[0] > 0, source_id
        assert again.execute(summary).fetchall() == [first], source_id


def test_nothing_has_happened_after_the_week_ends(tables):
    for source in SOURCES.values():
        for column in (column for column in source.columns if column.data_type == "timestamp"):
            ((latest,),) = tables.execute(f"select max({column.name}) from {source.source_id}").fetchall()
            assert latest <= END, f"{source.source_id}.{column.name}"


def test_most_invoices_have_cents_to_lose(tables):
    ((share,),) = tables.execute("select avg((amount % 1 <> 0)::int) from billing.invoices").fetchall()

    assert share > 0.9

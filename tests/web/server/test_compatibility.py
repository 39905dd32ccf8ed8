"""A posted contract against the recorded one."""

import codecs
import json

import pytest
import yaml

from seawall.web.server.access import Access
from tests.support.running import seawall
from tests.web.server.morning import COMPACT, LEGACY, ODCS, SOURCES
from tests.web.server.serving import error_of, serving

DEALS = {"name": "deals", "description": "One row per deal.", "columns": SOURCES["crm.deals"]["columns"]}
DEALS["config"] = {"meta": {"seawall": {"contract_version": "1.0", "owner": "sales"}}}
DBT = yaml.safe_dump({"sources": [{"name": "crm", "tables": [DEALS]}]})
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.fixture(scope="module")
def check(morning):
    """With no token: the check writes nothing, so it needs none."""
    before = morning.warehouse.path.read_bytes()
    with serving(morning, Access()) as api:

        def post(body, **parameters):
            data = body.encode() if isinstance(body, str) else body
            return api.request("POST", "/api/v1/compatibility", data=data, params=parameters)

        yield post
    assert morning.warehouse.path.read_bytes() == before


@pytest.mark.parametrize(
    ("body", "source_id"),
    [
        (codecs.BOM_UTF8 + COMPACT.replace("\n", "\r\n").encode(), "billing.invoices"),
        (ODCS, "shop.orders"),
        (json.dumps(yaml.safe_load(ODCS)).encode("utf-16"), "shop.orders"),
        (LEGACY, "web.clicks"),
        (DBT, "crm.deals"),
    ],
    ids=["compact", "odcs", "json", "legacy", "dbt"],
)
def test_the_recorded_contract_has_no_differences_from_itself(check, body, source_id):
    report = check(body).json()
    assert (report["ok"], report["needed_bump"], report["changes"]) == (True, None, [])
    assert [(row["source_id"], row["outcome"]) for row in report["contracts"]] == [(source_id, "ok")]


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        (COMPACT, COMPACT.replace("10,2", "10,0").replace('"2.1"', '"2.2"'), "not_raised_enough"),
        (COMPACT, COMPACT.replace("10,2", "10,0").replace('"2.1"', '"3.0"'), "ok"),
        (COMPACT, COMPACT.replace('"2.1"', '"2.2"') + "  - {name: '<b>', type: string}\n", "ok"),
        (COMPACT, COMPACT.replace('"2.1"', '"1.9"'), "lowered"),
        (ODCS, ODCS.replace(", required: true", ""), "not_raised_enough"),
        (LEGACY, LEGACY.replace("integer", "string"), "not_raised_enough"),
    ],
    ids=["narrowed", "new major", "added", "lowered", "odcs", "legacy"],
)
def test_it_agrees_with_contract_diff(check, morning, old, new, outcome):
    paths = [str(morning.write(name, text)) for name, text in (("old.yml", old), ("new.yml", new))]
    printed, report = seawall(morning, "contract", "diff", *paths, "-f", "json").json(), check(new).json()

    def without_places(result):
        unplaced = {"source_id": None, "place": None}
        rows = [row | unplaced for row in result["contracts"] + result["changes"]]
        return result["ok"], result["needed_bump"], rows

    assert without_places(report) == without_places(printed)
    assert [row["outcome"] for row in report["contracts"]] == [outcome]


def test_a_mode_and_a_source_can_be_given(check):
    widened = COMPACT.replace("10,2", "12,2").replace('"2.1"', '"2.2"').replace("billing.invoices", "bills")
    assert check(widened, source="billing.invoices").json()["ok"]
    report = check(widened, source="billing.invoices", compatibility="forward").json()
    assert (report["ok"], [row["incompatible_with"] for row in report["changes"]]) == (False, ["2.1"])


def test_a_first_contract_and_a_table_that_nobody_reads(check):
    report = check(ODCS.replace("name: orders", "name: odd") + "  - name: baskets\n").json()
    assert [row["outcome"] for row in report["contracts"]] == ["added"]
    assert report["warnings"] == ["No source is called 'baskets', so that table was not compared."]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("", 422, "body: holds no contract"),
        ("source: billing.invoices\nowner: ann\n", 422, "body: holds no contract"),
        ("source: [", 422, "not valid YAML"),
        (b"source: \xff", 422, "body:1: not UTF-8 text"),
        (COMPACT.replace("fields", "feilds"), 422, "Did you mean 'fields'?"),
        (f"{COMPACT}---\n{COMPACT}", 422, "version 2.1 of billing.invoices is also at body:2"),
        (BOMB, 422, "more than the limit of 1,000,000"),
        ("[" * 5000, 422, "nested deeper than the limit"),
        (COMPACT.replace("invoices", "invoice"), 404, "Did you mean 'billing.invoices'?"),
        (ODCS.replace("name: orders", "name: baskets"), 404, "There is no source 'baskets'"),
    ],
    ids=range(10),
)
def test_a_body_that_cannot_be_judged_never_passes(check, body, status, words):
    found, _, message = error_of(check(body))
    assert found == status
    assert words in message


def test_a_file_that_the_body_names_is_not_read(check, morning):
    file = morning.write("invoices.yml", COMPACT)
    for body in (str(file), f"!include {file}", json.dumps({"$ref": str(file)})):
        assert error_of(check(body))[:2] == (422, "invalid_request")

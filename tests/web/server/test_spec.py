"""The served API against its own OpenAPI spec."""

import re

from seawall.web.server.access import Access
from tests.support.checkout import ROOT
from tests.support.project import SCRIPTS
from tests.web.server.morning import COMPACT, copy_of_morning
from tests.web.server.serving import TOKEN, serving

MANUAL = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")

# Every check is on by default. A made-up name only ever gets 404, so real ones are mixed in.
# JSON Schema cannot say what a contract is.
CONFIG = """
[dictionaries]
sources = {{ values = ["billing.invoices", "crm.deals"] }}
events = {{ values = {event_ids} }}

[parameters]
"path.source_id" = {{ dictionary = "sources", probability = 0.5 }}
"path.event_id" = {{ dictionary = "events", probability = 0.5 }}

[[operations]]
include-operation-id = "check_compatibility"
checks.positive_data_acceptance.expected-statuses = [200, 404, 422]
"""


def test_schemathesis_finds_no_fault(morning):
    morning.write("schemathesis.toml", CONFIG.format(event_ids=[e["event_id"] for e in morning.events()]))
    with serving(morning, Access(TOKEN, is_loopback=False)) as api:
        result = morning.run_program(
            *(SCRIPTS / "schemathesis", "run", f"{api.url}/api/v1/openapi.json"),
            *("--header", f"Authorization: Bearer {TOKEN}", "--no-color"),
            *("--phases", "examples,coverage,fuzzing", "--max-examples", "3", "--generation-deterministic"),
            *("--max-redirects", "0", "--request-timeout", "120", "--suppress-health-check", "all"),
            env={"NO_PROXY": "127.0.0.1"},
        )
    result.succeeded()
    assert re.search(r"Tested: 14\b", result.stdout)


def test_the_manual_lists_every_route_parameter_and_metric(morning):
    with serving(morning, Access()) as api:
        paths, metrics = api.read("/openapi.json")["paths"], api.get("/metrics").text
    rows = re.findall(r"^\| `(GET|POST) (\S+)` \|.*\|(.*)\|$", MANUAL, re.MULTILINE)
    assert {
        (method.lower(), path): re.findall(r"`(\w+)`", names.partition("Body:")[0])
        for method, path, names in rows
    } == {
        (method, path): [each["name"] for each in operation.get("parameters", []) if each["in"] == "query"]
        for path, operations in paths.items()
        for method, operation in operations.items()
    }
    assert set(re.findall(r"`(seawall_\w+)`", MANUAL)) == set(re.findall(r"# TYPE (\w+) gauge", metrics))


def test_the_manuals_requests_work(tmp_path_factory):
    project = copy_of_morning(tmp_path_factory)
    project.write("contracts/invoices.yml", COMPACT)
    (event,) = project.events("billing.invoices")
    script = re.search(r"```sh\n(curl .*?)```", MANUAL, re.DOTALL)[1]
    with serving(project, Access(TOKEN)) as api:
        variables = {"SEAWALL_API_TOKEN": TOKEN, "EVENT": event["event_id"], "no_proxy": "127.0.0.1"}
        script = script.replace("127.0.0.1:8642", api.url.removeprefix("http://"))
        project.run_program("sh", "-ec", script, env=variables).succeeded()
    assert project.events("billing.invoices")[0]["acknowledged_by"] == "data-oncall"

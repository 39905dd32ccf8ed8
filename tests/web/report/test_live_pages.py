"""The pages of `seawall serve`, in Chromium."""

import re
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import duckdb
import pytest
from playwright.sync_api import expect

from tests.support.browser import WIDE
from tests.support.demo import ENVIRONMENT, shell
from tests.support.project import SCRIPTS
from tests.web.server.serving import TOKEN, Client

# The other page even knows the token. Each answer is a status, or why there is none.
ACKNOWLEDGE = """async ([url, token]) => {
    const body = JSON.stringify({by: "another page"});
    const headers = {"Authorization": `Bearer ${token}`, "Content-Type": "application/json"};
    const post = (mode) => fetch(url, {method: "POST", mode, headers, body})
        .then((response) => response.status, (error) => error.name);
    return [await post("cors"), await post("no-cors")];
}"""


@pytest.fixture(scope="module")
def folder(played_demo, tmp_path_factory):
    folder = played_demo.copy_to(tmp_path_factory.mktemp("live") / "demo")
    profiles = folder / "profiles.yml"
    profiles.write_text(profiles.read_text().replace("retries: {connect_attempts: 6}", ""))
    return folder


@pytest.fixture(scope="module")
def api(folder):
    with subprocess.Popen(
        [SCRIPTS / "seawall", "serve", "--port", "0"],
        cwd=folder,
        env=ENVIRONMENT | {"SEAWALL_API_TOKEN": TOKEN},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield Client(re.search(r"http://\S+", process.stdout.readline())[0], process)
        finally:
            process.kill()


@pytest.fixture
def page(browser):
    with browser.new_page(viewport=WIDE) as tab:
        tab.clock.install()
        yield tab


@pytest.fixture
def other_origin(tmp_path):
    (tmp_path / "index.html").write_text("<!doctype html><form method=post><button>Send</button></form>")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def open_event(api, source):
    return api.read("/events", source=source, status="open")["events"][0]


def test_it_warns_that_a_duckdb_target_with_no_retries_can_fail_dbt(api):
    assert "Add `retries: {connect_attempts: 6}` to the target 'prod'" in api.process.stderr.readline()


def test_a_posted_contract_with_a_misspelt_type_does_not_pass(api, folder):
    raised = (folder / "contracts/crm/deals.yml").read_text().replace('"2.1"', '"3.0"', 1)
    response = api.request("POST", "/api/v1/compatibility", data=raised.replace("integer", "intger"))

    assert response.status_code == 422
    assert "has the unknown type 'intger'. Did you mean 'integer'?" in response.text


def test_an_alerts_link_lands_on_its_event_and_the_page_reads_again_after_a_minute(page, api, folder):
    complaints, loads = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("load", loads.append)
    event = open_event(api, "billing.invoices")
    page.goto(f"{api.url}/events/{event['event_id']}")
    expect(page.locator("#view h1")).to_have_text(event["summary"])
    shell(f"seawall ack {event['event_id']}", folder).succeeded()

    page.get_by_role("link", name="Catalog").click()
    expect(page.locator("#view h1")).to_have_text("Catalog")
    page.mouse.wheel(0, 900)
    expect(page.locator("#view h1")).not_to_be_in_viewport()
    assert len(loads) == 1
    page.clock.fast_forward("10:00")
    expect(page.locator("#as-of")).to_contain_text("10m oldReload")

    with page.expect_event("load"):
        page.go_back()
    expect(page.locator("#view .heading")).to_contain_text("acknowledged")
    expect(page.locator("#view h1")).to_be_in_viewport()
    expect(page.locator("#as-of")).to_have_text("As of 2031-04-09 09:30 UTC")
    assert complaints == []


def test_a_link_that_is_opened_while_dbt_has_the_file_gets_there_by_itself(page, api, folder):
    event = open_event(api, "shop.order_items")
    with duckdb.connect(folder / "saltmarsh.duckdb"):
        assert page.goto(f"{api.url}/events/{event['event_id']}").status == 503
    expect(page.locator("h1")).to_have_text("The record is out of reach")

    with page.expect_event("load"):
        page.clock.fast_forward("00:20")
    expect(page.locator("#view .crumbs")).to_contain_text(event["event_id"][:8])


def test_a_page_of_another_origin_can_neither_acknowledge_nor_read(page, api, other_origin):
    event_id = open_event(api, "sheets.sales_targets")["event_id"]
    url = f"{api.url}/api/v1/events/{event_id}/acknowledge"
    page.goto(other_origin)

    assert page.evaluate(ACKNOWLEDGE, [url, TOKEN]) == ["TypeError", "TypeError"]
    read = "(url) => fetch(url).then((response) => response.text(), (error) => error.name)"
    assert page.evaluate(read, f"{api.url}/api/v1/digest") == "TypeError"
    page.locator("form").evaluate("(form, url) => { form.action = url }", url)
    page.get_by_role("button").click()
    expect(page.locator("body")).to_contain_text("cross_origin")
    assert api.read(f"/events/{event_id}")["event"]["status"] == "open"

    # The same requests do work from the server's own origin.
    page.goto(f"{api.url}/health")
    assert page.evaluate(ACKNOWLEDGE, [url, TOKEN])[0] == 200
    assert api.read(f"/events/{event_id}")["event"]["acknowledged_by"] == "another page"

import random
import re

import pytest

from seawall.alerts.config import AlertConfig
from seawall.alerts.payloads import Message, payload
from seawall.alerts.routes import Address
from tests.support.alert_servers import ROUTING_KEY, pagerduty_problem, slack_problem, slack_text
from tests.support.stories import START


@pytest.mark.parametrize("seed", range(20))
def test_any_text_fits_each_service(seed):
    chance = random.Random(seed)
    pieces = ["&", "<!here>", ">", "`", "```", "*", "_", "€", "🌊", "name", " ", "&amp;", "...", '"', "\\"]
    texts = ["x" + "".join(chance.choices(pieces, k=chance.choice([1, 20, 3000]))) for _ in range(8)]
    message = Message(
        "trigger",
        texts[0],
        START,
        dedup_key="key",
        source_id=texts[1],
        **{chance.choice(["changes", "report"]): chance.choices(texts, k=chance.choice([1, 2000]))},
        facts={f"Fact {number}": text for number, text in enumerate(texts)},
        commands={"Next": texts[2]},
        links={"Runbook": "https://wiki.example.com/?a=<1>&b=2|3"},
    )
    assert pagerduty_problem(payload(message, Address("pagerduty"), ROUTING_KEY)) is None
    for_apprise = payload(message, Address("apprise"), "")
    assert (
        len(for_apprise["title"].encode()) <= 500 and "<!" not in for_apprise["title"] + for_apprise["body"]
    )
    for_slack = payload(message, Address("slack_webhook"), "")
    assert slack_problem(for_slack) is None
    assert all(block["text"]["text"].count("```") in (0, 2) for block in for_slack["blocks"])
    assert slack_text(for_slack).endswith("|Runbook>")
    assert "*Next:*" in slack_text(for_slack)
    lines = "\n".join(re.findall("```\n(.*?)\n```", slack_text(for_slack), re.DOTALL)).split("\n")
    left_out = re.fullmatch(r"and ([\d,]+) more", lines[-1])
    total = len(lines) + (int(left_out[1].replace(",", "")) - 1 if left_out else 0)
    assert total == len(message.changes or message.report)


def test_a_source_id_stays_one_part_of_its_address():
    url = AlertConfig(dashboard_url="https://seawall.example.com/").catalog_url("shop.a/b #1 €")
    assert url == "https://seawall.example.com/#/catalog/shop.a%2Fb%20%231%20%E2%82%AC"

"""Teams, e-mail, Opsgenie, Jira and the other services that Apprise reaches."""

import re

from seawall.alerts.apprise_urls import open_service
from seawall.alerts.payloads import Message, payload
from seawall.alerts.results import Result, of_status
from seawall.alerts.routes import Address


def send_through_apprise(url: str, address: Address, message: Message) -> Result:
    import apprise

    service, content = open_service(url), payload(message, address, "")
    if message.report:
        service.overflow_mode = apprise.OverflowMode.SPLIT
    elif len(content["body"]) > service.body_maxlen:
        content["body"] = content["body"][: service.body_maxlen].rpartition("\n")[0] or content["title"]
    if service.notify_format == apprise.NotifyFormat.MARKDOWN:
        # Apprise escapes only the body, and a column's name must not become a link.
        content["title"] = content["title"].replace("](", "]\u200b(")
    if address.is_pager:
        # These plugins find an alert again by its alias and their own store, which the log stands in for.
        service.alias = message.dedup_key
        for key, value in message.receipt.items():
            service.store.set(key, value)
        if message.kind == "acknowledge" and service.action == "map":
            service.action = "acknowledge"
    try:
        result = apprise.Apprise(service).notify(
            content["body"], content["title"], content["type"], body_format="text", interpret_escapes=False
        )
    except Exception:  # Its text may hold the URL.
        return Result("failed", "Apprise failed")
    if result:
        kept = service.store.keys() if address.is_pager else ()
        return Result("sent", receipt={key: service.store.get(key) for key in kept})
    # Only the status is taken from Apprise's words, which may quote the URL.
    if found := re.search(r"\berror=([3-5]\d\d)\b", " ".join(entry.message for entry in result.logs())):
        return Result(of_status(int(found[1])), f"HTTP {found[1]}")
    return Result(
        "failed", f'Apprise could not deliver it. To see why: apprise -vv -b test "${address.variable}"'
    )

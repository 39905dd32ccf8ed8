"""With a bot token, an incident is one Slack message that is kept current, and its thread."""

from dataclasses import replace
from typing import Any

from seawall.alerts.payloads import Message, payload
from seawall.alerts.posting import Poster
from seawall.alerts.results import Result

_MESSAGES_SEARCHED = 200


def send_as_bot(poster: Poster, message: Message) -> Result:
    if message.kind in ("contract", "digest"):
        return poster.post(payload(message, poster.address, ""))[0]
    if not message.receipt:
        return _start(poster, message)
    result, answer = poster.post(_current(poster, message) | _place(message.receipt), "/chat.update")
    if answer.get("error") == "message_not_found":
        return _start(poster, replace(message, is_repeat=False))
    is_locked = answer.get("error") in ("edit_window_closed", "cant_update_message")
    if result.outcome == "failed" or (
        result.outcome == "refused" and message.kind == "refresh" and not is_locked
    ):
        return result
    is_current = result.outcome == "sent"
    if message.kind != "refresh":
        # Where Slack allows no more edits, the channel gets the news in the reply.
        reply = payload(message, poster.address, "") | ({} if is_current else {"reply_broadcast": True})
        result, _ = poster.post(reply)
        if result.outcome != "sent":
            return result
    return Result("sent", receipt=message.receipt | {"state": message.state})


def _start(poster: Poster, message: Message) -> Result:
    """Also for an incident whose message someone has deleted."""
    result, answer = poster.post(_current(poster, message))
    if result.outcome != "sent" or not (answer.get("channel") and answer.get("ts")):
        return result
    place = _place(answer)
    if message.is_repeat and message.kind != "escalate":
        place = _without_copies(poster, message, place)
    return Result("sent", receipt=place | {"state": message.state})


def _without_copies(poster: Poster, message: Message, posted: dict[str, str]) -> dict[str, str]:
    """An earlier attempt may have arrived unrecorded. That message stays, as people may have replied to it.

    Only a post tells the channel's id, which the search needs. If the bot may not search, both stay.
    """
    query = {"channel": posted["channel"], "limit": _MESSAGES_SEARCHED}
    _, history = poster.get(query, "/conversations.history")
    marker = f"{message.dedup_key} "
    copies = sorted(
        (
            posted | {"ts": str(each["ts"])}
            for each in history.get("messages") or ()
            if any(str(block.get("block_id")).startswith(marker) for block in each.get("blocks") or ())
        ),
        key=lambda copy: copy["ts"],
    )
    if (
        not copies[1:]
        or poster.post(_current(poster, message) | copies[0], "/chat.update")[0].outcome != "sent"
    ):
        return posted
    for copy in copies[1:]:
        poster.post(copy, "/chat.delete")
    return copies[0]


def _current(poster: Poster, message: Message) -> dict[str, Any]:
    body = payload(replace(message.current or message, receipt={}), poster.address, "")
    body["blocks"][0]["block_id"] = f"{message.dedup_key} {message.state}"
    return body


def _place(known: dict[str, Any]) -> dict[str, str]:
    return {"channel": str(known["channel"]), "ts": str(known["ts"])}

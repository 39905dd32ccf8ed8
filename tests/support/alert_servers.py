"""Loopback stand-ins for PagerDuty, Slack and others, which refuse what the real ones document refusing.

with AlertServers() as servers:
    seawall(project, "notify", **servers.variables())
    assert [incident.status for incident in servers.incidents] == ["triggered"]
"""

import json
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

ROUTING_KEY = "R0" + "a1" * 15
OTHER_ROUTING_KEY = "R0" + "b2" * 15
BOT_TOKEN = "xoxb-for-tests"
HOOK_SECRET = "T000/B000/hook-secret"
API_KEY = "u+api-key-for-tests"
BOT_CHANNELS = {"#data-alerts": "C01", "#finance": "C02"}
_PATHS = {
    "/v2/enqueue": "pagerduty",
    f"/services/{HOOK_SECRET}": "slack",
    "/api/chat.postMessage": "slack_bot",
    "/api/chat.update": "slack_update",
    "/api/chat.delete": "slack_delete",
    "/api/conversations.history": "slack_history",
    "/incidents": "pagerduty_api",
    f"/hooks/{HOOK_SECRET}": "webhook",
    f"/apprise/{HOOK_SECRET}": "apprise",
}


@dataclass
class Incident:
    routing_key: str
    dedup_key: str
    triggers: list[dict]
    status: str = "triggered"
    changed_by: dict | None = None
    changed_at: str | None = None

    def answer(self, status, name, at):
        """As a person does in PagerDuty's app."""
        self.status, self.changed_at = status, at
        self.changed_by = {"id": "PUSER01", "type": "user_reference", "summary": name}


@dataclass
class Request:
    service: str
    body: dict
    headers: dict
    path: str
    status: int = 0
    is_accepted: bool = False


@dataclass
class AlertServers:
    requests: list[Request] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    chat: list[dict] = field(default_factory=list)
    """The bot's messages and replies, as they now stand."""
    slack_errors: dict[str, str] = field(default_factory=dict)
    """By service, the error that it always gives."""
    faults: dict[str, list] = field(default_factory=dict)
    """By service, its next answers: a status, a status with headers, or None for the usual one."""
    on_request: Callable[[Request], None] = lambda request: None

    def __enter__(self):
        servers = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                self.answer(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

            def do_GET(self):
                path, _, query = self.path.partition("?")
                self.answer(path, dict(parse_qsl(query)))

            def answer(self, path, body):
                status, headers, text = servers._answer(path, dict(self.headers), body)
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(text.encode())}).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(text.encode())

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def base_urls(self):
        """Every run with credentials needs these, or it would reach the real services."""
        return {
            "SEAWALL_PAGERDUTY_API_URL": self.url,
            "SEAWALL_SLACK_API_URL": f"{self.url}/api",
            "no_proxy": "127.0.0.1",
        }

    def variables(self):
        return self.base_urls() | {
            "SEAWALL_PAGERDUTY_ROUTING_KEY": ROUTING_KEY,
            "SEAWALL_SLACK_WEBHOOK_URL": f"{self.url}/services/{HOOK_SECRET}",
            "SEAWALL_WEBHOOK_URL": f"{self.url}/hooks/{HOOK_SECRET}",
        }

    def bot_variables(self):
        bot = {"SEAWALL_SLACK_BOT_TOKEN": BOT_TOKEN, "SEAWALL_SLACK_CHANNEL": "#data-alerts"}
        return self.variables() | bot | {"SEAWALL_SLACK_WEBHOOK_URL": ""}

    def accepted(self, service):
        return [each.body for each in self.requests if each.service == service and each.is_accepted]

    def _answer(self, path, headers, body):
        service = "opsgenie" if path.startswith("/v2/alerts") else _PATHS.get(path, "unknown")
        request = Request(service, body, headers, path)
        self.requests.append(request)
        self.on_request(request)
        faults = self.faults.get(request.service)
        if fault := faults and faults.pop(0):
            request.status, extra = fault if isinstance(fault, tuple) else (fault, {})
            # Real servers echo requests in their errors, secrets and all.
            return request.status, extra, f"no good: {path} {request.body.get('routing_key', '')}"
        if request.service == "pagerduty_api":
            problem = headers.get("Authorization") != f"Token token={API_KEY}"
            request.status, text = (401, "") if problem else (200, self._incidents(body["incident_key"]))
        elif request.service == "unknown" or not headers["Content-Type"].startswith("application/json"):
            request.status, problem, text = 404, "no_service", "no_service"
        elif request.service == "pagerduty":
            problem = pagerduty_problem(request.body) or self._apply(request.body)
            request.status, text = (400, problem) if problem else (202, '{"status": "success"}')
        elif request.service.startswith("slack_"):
            answer = self._as_slack(request)
            problem = answer.get("error")
            request.status, text = 200, json.dumps({"ok": not problem} | answer)
        elif request.service == "opsgenie":
            request.status, problem, text = 202, None, json.dumps({"requestId": f"id-{len(self.requests)}"})
        else:
            problem = request.service == "slack" and slack_problem(request.body)
            request.status, text = (400, problem) if problem else (200, "ok")
        request.is_accepted = not problem
        return request.status, {}, text

    def _incidents(self, key):
        found = [
            {
                "incident_number": number,
                "service": {"id": f"P{each.routing_key[-6:].upper()}", "type": "service_reference"},
                "status": each.status,
                "last_status_change_by": each.changed_by,
                "last_status_change_at": each.changed_at,
                "acknowledgements": [{"at": each.changed_at, "acknowledger": each.changed_by}]
                * (each.status == "acknowledged"),
            }
            for number, each in enumerate(self.incidents)
            if each.dedup_key == key
        ]
        return json.dumps({"incidents": found})

    def _as_slack(self, request):
        """Only a post takes a channel's name. The other methods need its id."""
        body, service = request.body, request.service
        channel = (
            BOT_CHANNELS.get(body["channel"], body["channel"]) if service == "slack_bot" else body["channel"]
        )
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}":
            return {"error": "invalid_auth"}
        if channel not in BOT_CHANNELS.values():
            return {"error": "channel_not_found"}
        if problem := self.slack_errors.get(service) or ("blocks" in body and slack_problem(body)):
            return {"error": problem}
        own = [message for message in self.chat if message["channel"] == channel]
        if service == "slack_history":
            return {"messages": [message for message in reversed(own) if "thread_ts" not in message]}
        if service == "slack_bot":
            place = {"channel": channel, "ts": f"1933300000.{len(self.requests):06}"}
            self.chat.append(body | place)
            return place
        if not (found := [message for message in own if message["ts"] == body["ts"]]):
            return {"error": "message_not_found"}
        found[0].update(body) if service == "slack_update" else self.chat.remove(found[0])
        return {"channel": channel, "ts": body["ts"]}

    def _apply(self, event):
        """As in PagerDuty, an acknowledgement or a resolution that matches no open incident is dropped."""
        keys = (event["routing_key"], event["dedup_key"])
        found = [i for i in self.incidents if (i.routing_key, i.dedup_key) == keys and i.status != "resolved"]
        if found and event["event_action"] == "trigger":
            found[0].triggers.append(event)
        elif found:
            found[0].status = {"acknowledge": "acknowledged", "resolve": "resolved"}[event["event_action"]]
            found[0].changed_by = {"id": "PSERVICE", "type": "service_reference", "summary": "Seawall"}
            found[0].changed_at = "2031-04-07T09:00:00Z"
        elif event["event_action"] == "trigger":
            self.incidents.append(Incident(*keys, [event]))


def pagerduty_problem(event):
    details = event.get("payload", {})
    rules = {
        "routing_key": len(event.get("routing_key", "")) == 32,
        "event_action": event.get("event_action") in ("trigger", "acknowledge", "resolve"),
        "dedup_key": 0 < len(event.get("dedup_key", "")) <= 255,
        "size": len(json.dumps(event, ensure_ascii=False).encode()) <= 512_000,
    }
    if event.get("event_action") == "trigger":
        rules["summary"] = 0 < len(details.get("summary", "")) <= 1024
        rules["source"] = bool(details.get("source"))
        rules["severity"] = details.get("severity") in ("critical", "error", "warning", "info")
    return next((f"invalid {name}" for name, holds in rules.items() if not holds), None)


def slack_problem(message):
    blocks = message.get("blocks", [])
    texts = [message.get("text", ""), *(block["text"]["text"] for block in blocks)]
    if not all(0 < len(text) <= 3000 for text in texts) or len(blocks) > 50:
        return "invalid_blocks"
    # Slack does not document this one.
    if len(json.dumps(blocks, ensure_ascii=False)) > 12_000:
        return "msg_blocks_too_long"
    # Stricter than Slack, which would take these for mentions and broken entities.
    bare = (re.sub(r"<https?://[^<>|]+\|[^<>]+>|&(amp|lt|gt);", "", text) for text in texts)
    return "unescaped_text" if any(re.search("[<>&]", text) for text in bare) else None


def slack_text(message):
    return "\n".join(block["text"]["text"] for block in message["blocks"])

"""Loopback stand-ins for PagerDuty, Slack and a webhook, which refuse what the real ones document refusing.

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

ROUTING_KEY = "R0" + "a1" * 15
OTHER_ROUTING_KEY = "R0" + "b2" * 15
BOT_TOKEN = "xoxb-for-tests"
HOOK_SECRET = "T000/B000/hook-secret"
BOT_CHANNELS = ("#data-alerts", "#finance")
_PATHS = {
    "/v2/enqueue": "pagerduty",
    f"/services/{HOOK_SECRET}": "slack",
    "/api/chat.postMessage": "slack_bot",
    f"/hooks/{HOOK_SECRET}": "webhook",
}


@dataclass
class Incident:
    routing_key: str
    dedup_key: str
    triggers: list[dict]
    status: str = "triggered"


@dataclass
class Request:
    service: str
    body: dict
    headers: dict
    status: int = 0
    is_accepted: bool = False


@dataclass
class AlertServers:
    requests: list[Request] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    faults: dict[str, list] = field(default_factory=dict)
    """By service, its next answers: a status, a status with headers, or None for the usual one."""
    on_request: Callable[[Request], None] = lambda request: None

    def __enter__(self):
        servers = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                content = self.rfile.read(int(self.headers["Content-Length"]))
                status, headers, text = servers._answer(self.path, dict(self.headers), content)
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

    def accepted(self, service):
        return [each.body for each in self.requests if each.service == service and each.is_accepted]

    def _answer(self, path, headers, content):
        request = Request(_PATHS.get(path, "unknown"), json.loads(content), headers)
        self.requests.append(request)
        self.on_request(request)
        faults = self.faults.get(request.service)
        if fault := faults and faults.pop(0):
            request.status, extra = fault if isinstance(fault, tuple) else (fault, {})
            # Real servers echo requests in their errors, secrets and all.
            return request.status, extra, f"no good: {path} {request.body.get('routing_key', '')}"
        if request.service == "unknown" or not headers["Content-Type"].startswith("application/json"):
            request.status, problem, text = 404, "no_service", "no_service"
        elif request.service == "pagerduty":
            problem = pagerduty_problem(request.body) or self._apply(request.body)
            request.status, text = (400, problem) if problem else (202, '{"status": "success"}')
        elif request.service == "slack_bot":
            problem = _bot_problem(request) or slack_problem(request.body)
            request.status, text = 200, json.dumps({"ok": not problem, "error": problem})
        else:
            problem = request.service == "slack" and slack_problem(request.body)
            request.status, text = (400, problem) if problem else (200, "ok")
        request.is_accepted = not problem
        return request.status, {}, text

    def _apply(self, event):
        """As in PagerDuty, an acknowledgement or a resolution that matches no open incident is dropped."""
        keys = (event["routing_key"], event["dedup_key"])
        found = [i for i in self.incidents if (i.routing_key, i.dedup_key) == keys and i.status != "resolved"]
        if found and event["event_action"] == "trigger":
            found[0].triggers.append(event)
        elif found:
            found[0].status = {"acknowledge": "acknowledged", "resolve": "resolved"}[event["event_action"]]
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


def _bot_problem(request):
    if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}":
        return "invalid_auth"
    return None if request.body.get("channel") in BOT_CHANNELS else "channel_not_found"


def slack_text(message):
    return "\n".join(block["text"]["text"] for block in message["blocks"])

"""What every request passes before it reaches a route, and what every response carries."""

from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seawall.web.server.access import Access, Refusal
from seawall.web.server.errors import error_response

MAX_BODY_BYTES = 1024 * 1024

_TOO_LARGE = Refusal(413, "too_large", "The body is over the limit of 1 MB. Send one contract at a time.")
_ALWAYS = {
    "Cache-Control": "no-store",
    # The pages bring the rest of their policy with them, in a tag that cannot say this.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "HEAD":
            # The HTTP server keeps its own scope, and leaves the body out.
            scope = {**scope, "method": "GET"}
        is_answered = False

        async def send_guarded(message: Message) -> None:
            nonlocal is_answered
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ALWAYS)
                is_answered = True
            await send(message)

        try:
            with suppress(ClientDisconnect):
                await self._answer(scope, receive, send_guarded)
        except Exception:
            # Starlette raises a bug again after its handler has answered and logged it without secrets.
            if not is_answered:
                raise

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._access.refusal(scope["method"], scope["path"], Headers(scope=scope))
        body = refusal or await _read_body(Request(scope, receive))
        if isinstance(body, Refusal):
            response = error_response(body, scope["path"])
            if body.status == 401:
                if scope["method"] == "GET":
                    response.headers.append("WWW-Authenticate", 'Basic realm="Seawall"')
                response.headers.append("WWW-Authenticate", 'Bearer realm="Seawall"')
            await response(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, receive_again, send)


async def _read_body(request: Request) -> bytes | Refusal:
    """Never holds more than the limit, whatever the request says of its length."""
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return _TOO_LARGE
    body = bytearray()
    async for chunk in request.stream():
        if len(body) + len(chunk) > MAX_BODY_BYTES:
            return _TOO_LARGE
        body += chunk
    return bytes(body)

"""Who may ask. Every check runs before a byte of the body is read."""

import hmac
import re
import socket

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facetell.server.settings import Settings, address, is_loopback

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
        "img-src data:; media-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._token = app, settings.token
        self._public = not is_loopback(settings.host)
        own = (settings.host, socket.gethostname()) if self._public else ()
        self._names = {name.lower() for name in (*own, *settings.names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_guarded)

    def _is_own(self, host: str) -> bool:
        """Another site can point its own name at this machine, but cannot make a browser send a bare address."""
        if not (match := _HOST.fullmatch(host)):
            return False
        name = match[1] or match[2]
        return is_loopback(name) or name in self._names or (self._public and address(name) is not None)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._is_own(host):
            return JSONResponse(
                {"detail": "This server does not answer to that name. See --allow-host."}, 403
            )
        is_api = scope["path"].startswith("/v1/")
        followed_link = (
            scope["method"] == "GET" and headers.get("sec-fetch-mode") == "navigate" and not is_api
        )
        foreign_page = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link
        own_origins = (f"http://{host}", f"https://{host}")
        if foreign_page or headers.get("origin", own_origins[0]).lower() not in own_origins:
            return JSONResponse({"detail": "Requests from other sites' pages are refused."}, 403)
        if self._token and is_api:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode(), self._token.encode()):
                detail = "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`."
                return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        return None

"""What holds for every request: where it may come from, how large it may be, and its answer's headers."""

import logging
import re
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skimcoat.app.settings import Settings
from skimcoat.app.web.hosts import AllowedHosts
from skimcoat.app.web.problems import refusal
from skimcoat.app.web.static_files import caching_of
from skimcoat.models.errors import quoted

_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}
_ARCHIVES = ("/archives", "/api/v1/archives")
_FORM_OVERHEAD = 10_000
# Probes and scrapers use names of their own, and the page that refuses a name needs its styles.
_FOR_ANY_HOST = re.compile("/(healthz|readyz|metrics|static/.*)")
_ORIGIN = re.compile("^https?://[^/]*(?=/[^/])")

log = logging.getLogger(__name__)


class Guards:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._hosts = AllowedHosts(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        send = _with_headers(send, scope["path"])
        limit, too_large = self._limit(request)
        host = request.headers.get("host", "localhost")
        if host not in self._hosts and not _FOR_ANY_HOST.fullmatch(scope["path"]):
            message = (
                f"This service does not answer to the name {quoted(host)}. If it should, "
                "add the name to SKIMCOAT_ALLOWED_HOSTS, or set SKIMCOAT_PUBLIC_URL."
            )
            log.warning("%s", message)
            await refusal(request, 400, message)(scope, receive, send)
        elif self._is_cross_site(request):
            message = "This request came from another site's page, so it was refused."
            log.warning("%s", message)
            await refusal(request, 403, message)(scope, receive, send)
        elif int(request.headers.get("content-length", 0)) > limit:
            await refusal(request, 413, too_large)(scope, receive, send)
        else:
            await self._app(scope, _limited(receive, limit, too_large), send)

    def _limit(self, request: Request) -> tuple[int, str]:
        path = request.scope["path"]
        # JSON is read into memory, and a file is not.
        if (path.endswith("/imports") or path in _ARCHIVES) and not sends_json(request):
            size = self._settings.max_file_bytes
            return size + _FORM_OVERHEAD, f"A file may have {size:,} bytes at most (SKIMCOAT_MAX_FILE_BYTES)."
        size = self._settings.max_body_bytes
        return size, f"A request may have {size:,} bytes at most (SKIMCOAT_MAX_BODY_BYTES)."

    def _is_cross_site(self, request: Request) -> bool:
        """Browsers say where a request comes from. One with neither header is not a browser's."""
        if request.method in ("GET", "HEAD", "OPTIONS"):
            return False
        if site := request.headers.get("sec-fetch-site"):
            return site not in ("same-origin", "none")
        origin = request.headers.get("origin")
        ours = (request.headers.get("host"), urlsplit(self._settings.public_url or "//-").netloc)
        return origin is not None and origin.partition("://")[2] not in ours


def sends_json(request: Request) -> bool:
    return "json" in request.headers.get("content-type", "").partition(";")[0].lower()


def _with_headers(send: Send, path: str) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update({**_HEADERS, "cache-control": caching_of(path, message["status"])})
            # The router drops a trailing slash with a full address, which behind a proxy is the inner one.
            if message["status"] == 307:
                headers["location"] = _ORIGIN.sub("", headers["location"])
        await send(message)

    return sending


def _limited(receive: Receive, limit: int, too_large: str) -> Receive:
    """For bodies that do not state their length."""
    received = 0

    async def receiving() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise HTTPException(413, too_large)
        return message

    return receiving

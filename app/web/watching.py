"""Each request is counted, and logged if it is worth seeing. Its route's template stands for its address."""

import logging
import time
from functools import partial
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skimcoat.app.logs import asker
from skimcoat.app.web.access import API
from skimcoat.app.web.hosts import client_address
from skimcoat.app.web.metrics import Metrics

_SLOW_SECONDS = 1
_LABELLING = ("/leases", "/annotation", "/annotations", "/parses", "/skip")
_TAKING_DATA = ("/export", "/release", "/archive", "/model")

log = logging.getLogger(__name__)


class Watching:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        # Each request is a task with a context of its own, so this needs no undoing.
        asker.set(partial(_asker, scope))
        began, status = time.perf_counter(), 500

        async def sending(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, sending)
        finally:
            seconds, route = time.perf_counter() - began, _route(scope)
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
            self._metrics.note_request(method, route, status, seconds)
            log.log(
                _level(method, route, status, seconds),
                "%s %s %d %.0f ms",
                method,
                route,
                status,
                seconds * 1000,
            )


def _route(scope: Scope) -> str:
    if scope["path"].startswith("/static/"):
        return "/static"
    template: str = getattr(scope.get("route"), "path", "")
    # FastAPI's routes may lack the prefix under which their router was included.
    if template and scope["path"].startswith(f"{API}/"):
        return API + template.removeprefix(API)
    return template or "unmatched"


def _level(method: str, route: str, status: int, seconds: float) -> int:
    if status >= 500:
        return logging.ERROR
    routine = not route.endswith(_TAKING_DATA) if method in ("GET", "HEAD") else route.endswith(_LABELLING)
    return logging.DEBUG if routine and status < 400 and seconds < _SLOW_SECONDS else logging.INFO


def _asker(scope: Scope) -> str:
    """Only names that the database holds, and never one as it was typed."""
    state = scope.get("state", {})
    names = "".join(f" {key}={state[key].name!r}" for key in ("user", "project") if state.get(key))
    return f" [address={client_address(scope)}{names}]"

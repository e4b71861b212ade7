"""Argon2 takes 64 MB and several cores, so requests that hash a password take turns."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from skimcoat.app.services.errors import Throttled

_MOST_IN_A_LINE = 50
_MOST_WAITING = 200
_LONGEST_REST_SECONDS = 0.5
_RETRY_SECONDS = 10


class Turns:
    """One request at a time, for half of the time at most. Those that wait hold no thread."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._rested_at = 0.0
        self._waiting: Counter[str] = Counter()
        self._lines: dict[str, asyncio.Lock] = {}

    @asynccontextmanager
    async def take(self, address: str, regular: int | None = None) -> AsyncIterator[None]:
        """A browser that the account `regular` knows has a line that strangers cannot fill."""
        crowded = not regular and self._waiting.total() >= _MOST_WAITING
        line = f"account {regular}" if regular else address
        if crowded or self._waiting[line] >= _MOST_IN_A_LINE:
            message = f"Too many people are signing in at once. Try again in {_RETRY_SECONDS} seconds."
            raise Throttled(message, _RETRY_SECONDS)
        async with self._first_in(line), self._turn:
            await asyncio.sleep(self._rested_at - time.monotonic())
            began = time.monotonic()
            try:
                yield
            finally:
                ended = time.monotonic()
                self._rested_at = ended + min(ended - began, _LONGEST_REST_SECONDS)

    @asynccontextmanager
    async def _first_in(self, line: str) -> AsyncIterator[None]:
        """Lines take turns, so a flood from one address delays the others by a single turn."""
        self._waiting[line] += 1
        try:
            async with self._lines.setdefault(line, asyncio.Lock()):
                yield
        finally:
            self._waiting[line] -= 1
            if not self._waiting[line]:
                del self._waiting[line], self._lines[line]

"""Argon2 takes 64 MB and several cores, so requests that hash a password take turns."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from skimcoat.app.services.errors import Throttled

_MOST_FROM_AN_ADDRESS = 50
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
    async def take(self, address: str) -> AsyncIterator[None]:
        async with self._first_in_line(address), self._turn:
            await asyncio.sleep(self._rested_at - time.monotonic())
            began = time.monotonic()
            try:
                yield
            finally:
                ended = time.monotonic()
                self._rested_at = ended + min(ended - began, _LONGEST_REST_SECONDS)

    @asynccontextmanager
    async def _first_in_line(self, address: str) -> AsyncIterator[None]:
        """Each address has a line of its own, so a flood from one delays the others by a single turn."""
        if self._waiting[address] >= _MOST_FROM_AN_ADDRESS or self._waiting.total() >= _MOST_WAITING:
            raise Throttled(
                f"Too many people are signing in at once. Try again in {_RETRY_SECONDS} seconds.",
                _RETRY_SECONDS,
            )
        self._waiting[address] += 1
        try:
            async with self._lines.setdefault(address, asyncio.Lock()):
                yield
        finally:
            self._waiting[address] -= 1
            if not self._waiting[address]:
                del self._waiting[address], self._lines[address]

"""The log: one line for each record, on standard error, with no secret and none of the users' text."""

import logging
import re
import traceback
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from skimcoat.app.settings import Settings

asker: ContextVar[Callable[[], str]] = ContextVar("asker", default=str)
"""Says who sent the request in hand. Every line that is logged meanwhile ends with it."""

_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029]")
_FRAME = re.compile(r'^  File ".+", line \d+, in \S+$', re.MULTILINE)
# The messages of others, such as a KeyError's or a database's, quote the values at fault.
_QUOTING_NOTHING = (ArithmeticError, AttributeError, ImportError, IndexError, MemoryError, OSError, TypeError)


class Lines(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        message = record.message.rstrip() + asker.get()()
        return _escaped(f"{self.formatTime(record)} {record.levelname} {message}")

    def formatException(self, ei: Any) -> str:
        """Indented throughout, so that no part of it passes for a record."""
        lines = "\n".join(["Traceback (most recent call last):", *_trace(ei[1], set())]).split("\n")
        return "\n".join(f"  {_escaped(line)}" for line in lines)


def _escaped(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def _trace(error: BaseException | None, seen: set[int]) -> Iterator[str]:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    yield from _trace(error.__cause__ or error.__context__, seen)
    for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
        yield from _trace(member, seen)
    yield from (frame.rstrip() for frame in traceback.format_tb(error.__traceback__))
    # A pool hands over its process's frames as the message of a cause.
    yield from _FRAME.findall(str(error))
    yield type(error).__name__ + (f": {error}" if isinstance(error, _QUOTING_NOTHING) else "")


def configure_logging() -> None:
    """Libraries stay at warnings, since their other lines quote addresses, queries and forms."""
    handler = logging.StreamHandler()
    handler.setFormatter(Lines())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("skimcoat").setLevel(Settings.load().log_level.upper())
    # Its warnings quote bytes of the form, and the request's own line tells of the refusal.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)

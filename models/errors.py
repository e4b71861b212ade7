"""The one error that means "the user can fix this", and help in wording it."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 20
_MOST_QUOTED = 60


class InputError(ValueError):
    """A file, label or setting is wrong. The message gives the value and the fix, and is shown as it is."""


def quoted(value: object) -> str:
    """A user's value for a message: invisible characters escaped, and cut short if long."""
    text = repr(value)
    return text if len(text) <= _MOST_QUOTED else f"{text[: _MOST_QUOTED - 1]}…"


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name outside a known set, with the nearest known name."""
    by_folded = {choice.casefold(): choice for choice in known}
    if not by_folded:
        return InputError(f"Unknown {what} {quoted(name)}: there are none to choose from.")
    [nearest] = get_close_matches(name[:_MOST_QUOTED].casefold(), by_folded, n=1, cutoff=0)
    message = f"Unknown {what} {quoted(name)}. The nearest is {quoted(by_folded[nearest])}"
    if 1 < len(by_folded) <= _MOST_LISTED:
        message += f", out of {', '.join(by_folded.values())}"
    return InputError(f"{message}.")

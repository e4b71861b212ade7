"""The one error that means "the user can fix this", and help in wording it."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

_MOST_LISTED = 20
_MOST_QUOTED = 60


class Choice(NamedTuple):
    """One way to read a file that can be read in several."""

    option: str
    """A field of `ReadOptions`: format, label_column, text_column or labelled."""
    value: str | bool
    description: str


class InputError(ValueError):
    """A file, label or setting is wrong. The message gives the value and the fix, and is shown as it is."""

    def __init__(self, message: object, choices: Sequence[Choice] = ()) -> None:
        super().__init__(message)
        self.choices = choices


def quoted(value: object) -> str:
    """A user's value for a message: invisible characters escaped, and cut short if long."""
    text = repr(value)
    return text if len(text) <= _MOST_QUOTED else f"{text[: _MOST_QUOTED - 1]}…"


def unknown(what: str, name: str, known: Iterable[str], *notes: str) -> InputError:
    """The error for a name outside a known set, with the nearest known name."""
    by_folded = {choice.casefold(): choice for choice in known}
    if not by_folded:
        return InputError(
            " ".join([f"Unknown {what} {quoted(name)}: there are none to choose from.", *notes])
        )
    [nearest] = get_close_matches(name[:_MOST_QUOTED].casefold(), by_folded, n=1, cutoff=0)
    message = f"Unknown {what} {quoted(name)}. The nearest is {quoted(by_folded[nearest])}"
    if 1 < len(by_folded) <= _MOST_LISTED:
        message += f", out of {', '.join(by_folded.values())}"
    return InputError(" ".join([f"{message}.", *notes]))

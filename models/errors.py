"""The one error that means "the user can fix this", and help in wording it."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeAlias

_MOST_LISTED = 20
_MOST_QUOTED = 60


class Option(NamedTuple):
    """An option or limit that a message names. The commands, the service and Python each spell it."""

    name: str
    value: str | int | None = None


Wording: TypeAlias = Callable[[Option], str]
STATE_IF_LABELLED = Option("labelled")
"""Stands for a whole instruction: how to say that a file's labels are meant, or that they are not."""


class Choice(NamedTuple):
    """One way to read a file that can be read in several."""

    option: str
    """A field of `ReadOptions`."""
    value: str | bool
    description: str


AS_POOL = Choice("labelled", False, "Set all labels aside, and put the items in the pool")


class InputError(ValueError):
    """A file, label or setting is wrong. The message gives the value and the fix, and is shown as it is.

    To add to a message, pass the error itself as a part: `InputError(f"{file}: ", error)`. That keeps its
    options and choices, which `f"{file}: {error}"` would lose.
    """

    def __init__(self, *parts: "str | Option | InputError", choices: Sequence[Choice] = ()) -> None:
        flat: list[str | Option] = []
        for part in parts:
            if isinstance(part, InputError):
                flat += part.args
                choices = choices or part.choices
            else:
                flat.append(part)
        super().__init__(*flat)
        self.choices: Sequence[Choice] = choices

    def __str__(self) -> str:
        return join_message(self.args, as_keyword)

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls __init__ with `args`, which are not the arguments of a subclass's.
        return _unpickled, (type(self), self.args), vars(self)


def _unpickled(kind: type[InputError], parts: tuple[str | Option, ...]) -> InputError:
    return kind.__new__(kind, *parts)


def join_message(parts: Iterable[str | Option], wording: Wording) -> str:
    return "".join(wording(part) if isinstance(part, Option) else part for part in parts)


@contextmanager
def worded(wording: Wording) -> Iterator[None]:
    """An `InputError` that leaves this block spells its options in this way from then on."""
    try:
        yield
    except InputError as error:
        error.args = (join_message(error.args, wording),)
        raise


def as_keyword(option: Option) -> str:
    """Python's wording, which holds until a front end applies its own."""
    if option == STATE_IF_LABELLED:
        return "read it with labelled=True or labelled=False"
    name = option.name.removeprefix("out_")
    if option.value is None:
        return name
    return f"{name}={json.dumps(option.value) if isinstance(option.value, str) else option.value}"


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

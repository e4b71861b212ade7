"""How long work says where it stands, whether or not anyone is watching."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, stage: str, share: float | None = None) -> None:
        """`share` is of this stage, where it can be told. Calls may come thick and fast."""


def unreported(stage: str, share: float | None = None) -> None:
    return

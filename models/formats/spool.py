"""Room on disk for writers that must see every item before they write the first."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO, Generic, TypeVar

T = TypeVar("T")
_BATCH = 500
_IN_MEMORY = 4 << 20


class Spool(Generic[T]):
    """Can be iterated several times, one after another."""

    def __init__(self, file: IO[bytes], values: Iterable[T]) -> None:
        self._file = file
        self._batches = 0
        remaining = iter(values)
        while batch := list(islice(remaining, _BATCH)):
            pickle.dump(batch, file)
            self._batches += 1

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        for _ in range(self._batches):
            yield from pickle.load(self._file)


@contextmanager
def spooled(values: Iterable[T]) -> Iterator[Spool[T]]:
    with SpooledTemporaryFile(_IN_MEMORY) as file:
        yield Spool(file, values)

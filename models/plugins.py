"""Finding tasks, learners, selectors and formats through entry points, our own included."""

import logging
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from importlib.metadata import entry_points
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from skimcoat.models.errors import unknown

T = TypeVar("T")
_OURS = "skimcoat"
_log = logging.getLogger(__name__)


class _Loaded(NamedTuple):
    members: tuple[Any, ...]
    failures: tuple[str, ...]


class Registry(Mapping[str, T]):
    """The members of an entry point group, by name, loaded on first use. Of two with one name, the first.

    An entry point names one member or a tuple of them. Ours come first, then the others by entry point name.
    """

    def __init__(self, group: str, check: Callable[[Any], T], key: str = "name") -> None:
        """`check` gives the member for a loaded object, or raises."""
        self._group, self._check, self._key = group, check, attrgetter(key)

    @property
    def all(self) -> tuple[T, ...]:
        """Including those that share a name."""
        return self._loaded.members

    @property
    def failures(self) -> tuple[str, ...]:
        """A message for each plugin that was left out."""
        return self._loaded.failures

    def named(self, what: str, name: str) -> T:
        if name not in self:
            raise unknown(what, name, self, *self.failures)
        return self[name]

    def __getitem__(self, name: str) -> T:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    @cached_property
    def _by_name(self) -> dict[str, T]:
        by_name: dict[str, T] = {}
        for member in self.all:
            by_name.setdefault(self._key(member), member)
        return by_name

    @cached_property
    def _loaded(self) -> _Loaded:
        points = entry_points(group=self._group)
        if _OURS not in points.names:
            raise RuntimeError(f"Skimcoat's entry point in {self._group} is missing. Install Skimcoat again.")
        members, failures = self._members(points[_OURS].load()), []
        for point in sorted(points, key=attrgetter("name", "value")):
            try:
                members += [] if point.name == _OURS else self._members(point.load())
            except Exception as error:
                failures.append(
                    f"The plugin {point.name} ({point.value}) in {self._group} did not load: "
                    f"{type(error).__name__}: {error}. Repair or uninstall its package."
                )
                _log.warning(failures[-1])
        return _Loaded(tuple(members), tuple(failures))

    def _members(self, loaded: object) -> list[T]:
        return [self._check(each) for each in (loaded if isinstance(loaded, tuple) else (loaded,))]


def require(member: Any, *attributes: str) -> Any:
    """The member, if it has all these attributes."""
    if missing := [name for name in attributes if not hasattr(member, name)]:
        raise TypeError(f"{member!r} lacks {', '.join(missing)}")
    return member

"""Where compiled kernels are kept between runs.

numba checks a cached kernel against its own file alone, so it would keep running the old code of a kernel
that it inlined from another file. Here the cache's folder is named for a hash of all kernel files. numba's
settings are left alone, so the user's own functions are cached where they always were.
"""

import hashlib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

import numba
from numba.core import caching
from numba.misc.appdirs import user_cache_dir

_KEEP_UNUSED_SECONDS = 30 * 24 * 60 * 60
# Windows has neither user ids nor file modes. Its cache and temporary folders are each user's own.
_USER_ID = os.geteuid() if os.name == "posix" else None


def cache_for(function: Callable[..., Any]) -> Any:
    """With nowhere to write, each process compiles its own kernels."""
    return _KernelCache(function) if cache_folder() else caching.NullCache()  # type: ignore[no-untyped-call]


@cache
def cache_folder() -> Path | None:
    """The folder for this version of the kernels, in the first place that is writable and private."""
    for parent in _parents():
        root = parent / f"skimcoat-kernels-{_USER_ID or 0}"
        with suppress(OSError):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _is_private(root):
                folder = root / _source_hash()
                folder.mkdir(exist_ok=True)
                # This marks the folder as used now, and fails on a read-only disk.
                folder.touch()
                _remove_unused(root)
                return folder
    return None


def _parents() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen).absolute()
    # For a user without a home folder this is a relative path, which starts with "~".
    if (own := Path(user_cache_dir())).is_absolute():  # type: ignore[no-untyped-call]
        yield own
    with suppress(FileNotFoundError):
        yield Path(tempfile.gettempdir())


def _is_private(root: Path) -> bool:
    """The cache holds pickles and machine code, so whoever can write to it can run code as this user."""
    try:
        status = root.lstat()
    except OSError:
        return False
    writable_by_others = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return _USER_ID is None or (
        stat.S_ISDIR(status.st_mode) and status.st_uid == _USER_ID and not writable_by_others
    )


def _source_hash() -> str:
    package = Path(__file__).parent
    sources = [(path.relative_to(package).parts, path.read_bytes()) for path in package.rglob("*.py")]
    return hashlib.sha256(repr((numba.__version__, sorted(sources))).encode()).hexdigest()[:16]


def _remove_unused(root: Path) -> None:
    for folder in root.iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _KEEP_UNUSED_SECONDS:
                shutil.rmtree(folder)


class _Locator(caching.UserProvidedCacheLocator):
    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Self:
        locator = cls(function, file)
        locator._cache_path = f"{cache_folder()}/{function.__module__}"
        return locator


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012


class _KernelCache(caching.FunctionCache):
    """Checks the folder at each use: someone else may make a temporary one anew once it is cleared away."""

    _impl_class = _Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self._is_safe():
            return super().load_overload(signature, context)  # type: ignore[no-untyped-call]
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # On a full disk, the kernel still runs.
        with suppress(OSError):
            if self._is_safe():
                super().save_overload(signature, compiled)  # type: ignore[no-untyped-call]

    def _is_safe(self) -> bool:
        folder = cache_folder()
        return folder is not None and _is_private(folder.parent)

"""Skimcoat: an annotation service that asks people to label only what a model most needs."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["InputError", "Model", "load", "read", "score", "select", "train", "write"]

if TYPE_CHECKING:
    from skimcoat.app.library.api import InputError, Model, load, read, score, select, train, write
else:

    def __getattr__(name):
        """The library is imported on first use, so that `import skimcoat` is quick."""
        if name not in __all__:
            raise AttributeError(f"module 'skimcoat' has no attribute {name!r}")
        return getattr(import_module("skimcoat.app.library.api"), name)

    def __dir__():
        return [*globals(), *__all__]

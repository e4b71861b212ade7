"""Skimcoat: an annotation service that asks people to label only what a model most needs."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = [
    "Client",
    "ClientError",
    "InputError",
    "Model",
    "load",
    "read",
    "score",
    "select",
    "train",
    "write",
]

if TYPE_CHECKING:
    from skimcoat.app.client.errors import ClientError
    from skimcoat.app.client.service import Client
    from skimcoat.app.library.api import Model, load, read, score, select, train, write
    from skimcoat.models.errors import InputError
else:
    _MODULES = dict.fromkeys(__all__, "app.library.api") | {
        "Client": "app.client.service",
        "ClientError": "app.client.errors",
        "InputError": "models.errors",
    }

    def __getattr__(name):
        """Each is imported on first use, so that `import skimcoat` is quick."""
        if name not in _MODULES:
            raise AttributeError(f"module 'skimcoat' has no attribute {name!r}")
        return getattr(import_module(f"skimcoat.{_MODULES[name]}"), name)

    def __dir__():
        return [*globals(), *__all__]

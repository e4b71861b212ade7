"""Regular expressions match alike on every supported Python."""

import re
from importlib import import_module
from pkgutil import walk_packages

from skimcoat import app, models, selection

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)[*+?]\+")


def test_no_group_has_a_possessive_quantifier():
    """Before Python 3.11.5, `re` can end `(ab)*+` after a lone a (gh-106052). Write `(?>(ab)*)`."""
    patterns = {
        value.pattern
        for package in (app, models, selection)
        for module in walk_packages(package.__path__, f"{package.__name__}.")
        for value in vars(import_module(module.name)).values()
        if isinstance(value, re.Pattern) and isinstance(value.pattern, str)
    }
    assert patterns
    assert list(filter(POSSESSIVE_GROUP.search, patterns)) == []

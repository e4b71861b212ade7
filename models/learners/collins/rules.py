"""Head and argument rules, and the text that they are written in (docs/research/parsers.md)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from skimcoat.models.errors import InputError, quoted, unknown

ANY = "*"
_SEARCHES = ("left", "right", "leftmost", "rightmost")
_SETS = (
    "first-argument",
    "adjuncts",
    "base",
    "possessives",
    "clauses",
    "predicates",
    "verbs",
    "conjunctions",
    "separators",
    "aside",
)


class HeadSearch(NamedTuple):
    from_right: bool
    labels: frozenset[str]


@dataclass(frozen=True, eq=False)
class Rules:
    text: str
    heads: dict[str, list[HeadSearch]] = field(default_factory=dict)
    arguments: dict[str, set[str]] = field(default_factory=dict)
    sets: dict[str, set[str]] = field(default_factory=lambda: {name: set() for name in _SETS})

    def head(self, parent: str, children: Sequence[str]) -> int:
        """The index of the head among the children's categories and tags. It is never a separator."""
        indices = [index for index, child in enumerate(children) if child not in self.sets["separators"]]
        indices = indices or [0]
        from_right = False
        for from_right, labels in self.heads.get(parent) or self.heads.get(ANY, []):
            for index in reversed(indices) if from_right else indices:
                if children[index] in labels:
                    return index
        return indices[-1 if from_right else 0]


@lru_cache(maxsize=16)
def read_rules(text: str) -> Rules:
    rules = Rules(text)
    for number, line in enumerate(text.split("\n"), 1):
        words = line.split()
        if words and not words[0].startswith("#"):
            try:
                _add_rule(rules, words[0], words[1:])
            except InputError as error:
                raise InputError(f"Line {number} of the rules: {error}") from None
    if not rules.heads:
        raise InputError("The rules have no head line. Add at least one, such as: head * left")
    return rules


def _add_rule(rules: Rules, keyword: str, words: list[str]) -> None:
    if keyword == "head":
        if len(words) < 2:
            raise InputError("A head line needs a category and a direction, as in: head VP left VBD VB")
        rules.heads.setdefault(words[0], []).extend(_searches(words[1], words[2:]))
    elif keyword == "arguments":
        if len(words) < 2:
            raise InputError("An arguments line needs a parent and its arguments, as in: arguments VP NP S")
        rules.arguments.setdefault(words[0], set()).update(words[1:])
    elif keyword not in _SETS:
        raise unknown("rule", keyword, ("head", "arguments", *_SETS))
    elif not words:
        raise InputError(f"{quoted(keyword)} lists no label. Add some, or remove the line.")
    else:
        rules.sets[keyword].update(words)


def _searches(direction: str, labels: list[str]) -> list[HeadSearch]:
    if direction not in _SEARCHES:
        raise unknown("direction", direction, _SEARCHES)
    together = direction.endswith("most") or not labels
    groups = [labels] if together else [[label] for label in labels]
    return [HeadSearch(direction.startswith("right"), frozenset(group)) for group in groups]


@cache
def penn_rules() -> Rules:
    return read_rules(files(__package__).joinpath("penn.rules").read_text("utf-8"))

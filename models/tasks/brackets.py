"""A tree of phrases over a sentence, with a tag over each word."""

import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence

from skimcoat.models import trees
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.protocols import Task
from skimcoat.models.repairs import Carried, Recut
from skimcoat.models.scoring import percent
from skimcoat.models.structures import UNLABELLED, Json, Record, Tree, Unit
from skimcoat.models.tasks import consistency, parseval
from skimcoat.models.tasks.names import read_name
from skimcoat.models.tasks.spans import are_span_tags
from skimcoat.models.tasks.tags import PENN
from skimcoat.models.trees.cutting import enclosed, with_tokens
from skimcoat.models.trees.notation import read_tree, write_tree
from skimcoat.models.trees.spelling import escape

TAG_MARK = "/"
"""In a label set, it tells the tag /NN from the phrase NP."""
UNPARSED = "-UNPARSED-"
"""In a file, the label over the words of a sentence that has no tree."""
_PHRASES = (
    "S NP VP PP SBAR ADJP ADVP QP PRT PRN WHNP WHADVP WHADJP WHPP SINV SQ SBARQ "
    "CONJP FRAG INTJ LST NAC NX RRC UCP X"
)
_PENN_TAGS, _PENN_PHRASES = PENN.split(), _PHRASES.split()
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class Brackets:
    name = "brackets"
    title = "Brackets"
    summary = "A tree of phrases over each sentence, as in a treebank."
    cost_unit = "brackets"
    score_name = "F1"
    default_model = "collins"
    default_selector = "gaps"
    partial = False
    fixed_units = False
    nested_units = True
    key_token: tuple[str, int] | None = None
    plateau = 0.0
    presets: Mapping[str, Sequence[str]] = {
        "Penn Treebank phrases and tags": [*_PENN_PHRASES, *(TAG_MARK + tag for tag in _PENN_TAGS)]
    }
    formats: Sequence[str] = ("penn", "jsonl", "csv", "tsv")
    sources: Mapping[str, str] = {
        "tags": "Its sentences, unlabelled, with their tags supplied to the parser."
    }

    def check_tokens(self, tokens: Sequence[str]) -> None:
        """Any tokens can be the leaves of a tree."""

    def read_label(self, value: Json, tokens: Sequence[str]) -> Tree:
        if not isinstance(value, str):
            raise InputError(
                f'A brackets label is a string such as "(NP (DT a) (NN cat))", not {quoted(value)}.'
            )
        tree = read_tree(value, tokens)
        check_tree(tree)
        return tree

    def check_complete(self, label: Tree) -> None:
        for start, end, category in trees.constituents(label):
            if not category:
                words = " ".join(trees.words(label)[start:end])
                raise InputError(f"The phrase {quoted(words)} has no label.")

    def write_label(self, label: Tree) -> Json:
        return write_tree(label)

    def names(self, label: Tree) -> Iterable[str]:
        yield from (phrase.category for phrase in trees.constituents(label) if phrase.category)
        yield from (TAG_MARK + tag for tag in trees.tags(label))

    def units(self, label: Tree) -> list[Unit]:
        phrases = [Unit(start, end, name or UNLABELLED) for start, end, name in trees.constituents(label)]
        return phrases + [
            Unit(place, place + 1, TAG_MARK + tag) for place, tag in enumerate(trees.tags(label))
        ]

    def exact_units(self, label: Tree) -> list[Unit]:
        units = _exact_units(trees.without_silent(label), 0)
        return units if label.label else units[1:]

    def from_units(self, units: Sequence[Unit], tokens: Sequence[str]) -> Tree:
        tops = _subtrees(deque(units), len(tokens), tokens)
        return tops[0] if len(tops) == 1 and tops[0].children else Tree("", tops)

    def renamed(self, label: Tree, names: Mapping[Unit, str]) -> Tree:
        renamed = _renamed(label, 0, names)[0]
        return renamed if label.label else renamed._replace(label="")

    def with_names(self, label: Tree, names: Mapping[str, str]) -> Tree:
        """Also in phrases that hold only empty elements. A phrase keeps its function tags."""
        if label.word is not None:
            name = None if label.silent else names.get(TAG_MARK + label.label)
            return label._replace(label=name.removeprefix(TAG_MARK)) if name else label
        category = trees.category(label.label)
        children = tuple(self.with_names(child, names) for child in label.children)
        return Tree(names.get(category, category) + label.label[len(category) :], children)

    def read_label_set(self, names: Iterable[str]) -> list[str]:
        """Where no name is marked as a tag, the Penn Treebank's usage says which are."""
        given = [escape(read_name(name, "label")) for name in names]
        if not any(map(_is_marked, given)):
            given = _marked(given)
        phrases = [trees.category(name) for name in given if not _is_marked(name)]
        return list(dict.fromkeys([*phrases, *filter(_is_marked, given)]))

    def cost(self, label: Tree, tokens: Sequence[str]) -> int:
        return max(len(trees.constituents(label)), 1)

    def tally(self, gold: Tree, predicted: Tree | None) -> tuple[int, ...]:
        return *parseval.tally(gold, predicted), *consistency.tally(gold, predicted)

    def metrics(self, totals: Sequence[int]) -> dict[str, float]:
        return _metrics(totals[:-2], totals[-2:])

    def derive(self, source: Task, record: Record) -> Iterable[Record]:
        extra = record.kept("text", "offset", "document")
        tags = record.label or record.sentence.tags
        if tags and not are_span_tags(tags):
            extra["tags"] = list(map(escape, tags))
        yield Record(record.tokens, None, record.id, extra, record.line)

    def recut(self, label: Tree, recut: Recut) -> Carried:
        tokens: list[Sequence[str]] = [(word,) for word in trees.words(label)]
        tokens[recut.start : recut.end] = [recut.tokens, *[()] * (recut.end - recut.start - 1)]
        return Carried(with_tokens(label, tokens.__getitem__, lambda _: True), True)

    def part(self, label: Tree, start: int, end: int) -> Carried:
        """What is silent at the cut stays with the words before it."""
        words = trees.words(label)
        tree = with_tokens(
            label,
            lambda place: [words[place]] * (start <= place < end),
            lambda place: start < place <= end or place == start == 0,
        )
        edges = (start, end)
        cut = any(first < edge < last for first, last, _ in trees.constituents(label) for edge in edges)
        return Carried(tree, cut)

    def joined(self, first: Tree, second: Tree, length: int) -> Carried:
        return Carried(enclosed([first, second]), True)

    def stand_in(self, tokens: Sequence[str], beside: Tree) -> Tree:
        return Tree("", tuple(Tree(trees.tags(beside)[0], (), token) for token in tokens))


class PartialBrackets(Brackets):
    """Phrases need no labels, and a tree need not have every phrase."""

    score_name = "consistent brackets"
    default_model = "pltig"
    default_selector = "tree-entropy"
    partial = True

    def check_complete(self, label: Tree) -> None:
        """Any tree will do."""

    def tally(self, gold: Tree, predicted: Tree | None) -> tuple[int, ...]:
        return *consistency.tally(gold, predicted), *parseval.tally(gold, predicted)

    def metrics(self, totals: Sequence[int]) -> dict[str, float]:
        return _metrics(totals[2:], totals[:2])

    def is_optional(self, name: str) -> bool:
        return not _is_marked(name)

    def naming(self, labels: Iterable[Tree | None]) -> tuple[int, int]:
        categories = [each.category for tree in labels if tree for each in trees.constituents(tree)]
        return len(categories) - categories.count(""), categories.count("")

    def units_against(self, gold: Tree, predicted: Tree) -> list[Unit]:
        """The gold phrases that no predicted one crosses, the predicted ones that cross, and the tags."""
        wanted, found = self.units(gold), self.units(predicted)
        wrong = [unit for unit in found if any(parseval.cross(unit, other) for other in wanted)]
        kept = [unit for unit in wanted if not any(parseval.cross(unit, other) for other in wrong)]
        phrases = [unit for unit in kept if not _is_marked(unit.name)]
        return [*phrases, *wrong, *(unit for unit in found if _is_marked(unit.name))]


def _metrics(labelled: Sequence[int], consistent: Sequence[int]) -> dict[str, float]:
    return parseval.metrics(labelled) | {"consistent_brackets": percent(*consistent)}


def check_tree(tree: Tree) -> None:
    nodes = list(trees.nodes(tree))
    for node in nodes:
        if node.silent and _NOT_TEXT.search(node.word or ""):
            raise InputError(f"The leaf {quoted(node.word)} holds a character that is not text. Remove it.")
    for label, is_phrase in dict.fromkeys((node.label, node.word is None) for node in nodes):
        if label:
            read_name(label, "phrase label" if is_phrase else "tag")
        if label == UNPARSED or (is_phrase and _is_marked(label)):
            raise InputError(f"{quoted(label)} is reserved, and cannot be a label here. Choose another.")


def _exact_units(node: Tree, start: int) -> list[Unit]:
    if node.word is not None:
        return [Unit(start, start + 1, TAG_MARK + node.label)]
    within: list[Unit] = []
    for child in node.children:
        within += _exact_units(child, within[-1].end if within else start)
    return [Unit(start, within[-1].end, node.label or UNLABELLED), *within]


def _subtrees(units: deque[Unit], end: int, tokens: Sequence[str]) -> tuple[Tree, ...]:
    """Uses up the units that start before `end`."""
    found = []
    while units and units[0].start < end:
        unit = units.popleft()
        if _is_marked(unit.name):
            found.append(Tree(unit.name.removeprefix(TAG_MARK), (), tokens[unit.start]))
        else:
            label = "" if unit.name == UNLABELLED else unit.name
            found.append(Tree(label, _subtrees(units, unit.end, tokens)))
    return tuple(found)


def _renamed(node: Tree, start: int, names: Mapping[Unit, str]) -> tuple[Tree, int]:
    """Also returns where the node ends. A phrase keeps its function tags."""
    if node.silent:
        return node, start
    if node.word is not None:
        tag = TAG_MARK + node.label
        return node._replace(
            label=names.get(Unit(start, start + 1, tag), tag).removeprefix(TAG_MARK)
        ), start + 1
    children, end = [], start
    for child in node.children:
        renamed, end = _renamed(child, end, names)
        children.append(renamed)
    category = trees.category(node.label)
    label = names.get(Unit(start, end, category or UNLABELLED), category) + node.label[len(category) :]
    return Tree(label, tuple(children)), end


def _is_marked(name: str) -> bool:
    return name.startswith(TAG_MARK) and name != TAG_MARK


def _marked(names: Sequence[str]) -> list[str]:
    phrases = [name for name in names if name not in _PENN_TAGS]
    tags = [name for name in names if trees.category(name) not in _PENN_PHRASES]
    if phrases != tags and not set(tags) & set(_PENN_TAGS):
        tags += _PENN_TAGS
    if names and not phrases:
        phrases = _PENN_PHRASES
    return [*phrases, *(TAG_MARK + tag for tag in tags)]

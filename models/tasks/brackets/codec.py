"""Trees in Penn notation, and their phrases and tags as units."""

import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence

from skimcoat.models import trees
from skimcoat.models.errors import InputError, quoted
from skimcoat.models.structures import FUNCTION_TAGS, UNLABELLED, DetailedUnit, Json, Tree, Unit
from skimcoat.models.tasks.brackets.parseval import cross
from skimcoat.models.tasks.codec import Codec
from skimcoat.models.tasks.names import read_name
from skimcoat.models.tasks.tags import PENN
from skimcoat.models.trees.notation import Unread, read_tree, write_tree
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
PENN_LABELS = [*_PENN_PHRASES, *(TAG_MARK + tag for tag in _PENN_TAGS)]
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class TreeCodec(Codec):
    completion_advice = "Give it one, or have a lead turn on the setting partial."
    has_function_tags = True

    def read(self, value: Json, tokens: Sequence[str]) -> Tree:
        if not isinstance(value, str):
            raise InputError(
                f'A brackets label is a string such as "(NP (DT a) (NN cat))", not {quoted(value)}.'
            )
        tree = read_tree(value, tokens)
        check_tree(tree)
        return tree

    def check_complete(self, label: Tree, tokens: Sequence[str] = ()) -> None:
        for start, end, category in trees.constituents(label):
            if not category:
                words = " ".join(trees.words(label)[start:end])
                raise InputError(f"The phrase {quoted(words)} has no label.")

    def unread(self, value: Json, tokens: Sequence[str]) -> Unread:
        return Unread(value)

    def write(self, label: Tree | Unread) -> Json:
        return label.text if isinstance(label, Unread) else write_tree(label)

    def names(self, label: Tree) -> Iterable[str]:
        yield from (phrase.category for phrase in trees.constituents(label) if phrase.category)
        yield from (TAG_MARK + tag for tag in trees.tags(label))

    def units(self, label: Tree) -> list[Unit]:
        phrases = [Unit(start, end, name or UNLABELLED) for start, end, name in trees.constituents(label)]
        return phrases + [
            Unit(index, index + 1, TAG_MARK + tag) for index, tag in enumerate(trees.tags(label))
        ]

    def exact_units(self, label: Tree) -> list[Unit]:
        units = _exact_units(trees.without_silent(label), 0)
        return units if label.label else units[1:]

    def searched_units(self, label: Tree) -> list[Unit]:
        return [unit if is_tag(unit.name) else _with_function_tags(unit) for unit in self.exact_units(label)]

    def from_units(self, units: Sequence[Unit], tokens: Sequence[str]) -> Tree:
        return trees.rooted(_subtrees(deque(units), len(tokens), tokens))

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
        if not any(map(is_tag, given)):
            given = _marked(given)
        phrases = [trees.category(name) for name in given if not is_tag(name)]
        return list(dict.fromkeys([*phrases, *filter(is_tag, given)]))

    def naming(self, labels: Iterable[Tree | None]) -> tuple[int, int]:
        categories = [each.category for tree in labels if tree for each in trees.constituents(tree)]
        return len(categories) - categories.count(""), categories.count("")

    def clash(self, earlier: tuple[int, int], later: tuple[int, int]) -> bool:
        return cross(earlier, later)


class PartialTreeCodec(TreeCodec):
    def check_complete(self, label: Tree, tokens: Sequence[str] = ()) -> None:
        """Any tree will do."""

    def names(self, label: Tree) -> Iterable[str]:
        return (name for name in super().names(label) if name != TAG_MARK + trees.NO_TAG)

    def searchable_names(self, label_set: Sequence[str]) -> list[str]:
        return [UNLABELLED, TAG_MARK + trees.NO_TAG, *label_set]


def check_tree(tree: Tree) -> None:
    nodes = list(trees.nodes(tree))
    for node in nodes:
        if node.silent and _NOT_TEXT.search(node.word or ""):
            raise InputError(f"The leaf {quoted(node.word)} holds a character that is not text. Remove it.")
    for label, is_phrase in dict.fromkeys((node.label, node.word is None) for node in nodes):
        if label:
            read_name(label, "phrase label" if is_phrase else "tag")
        if label == UNPARSED or (is_phrase and is_tag(label)):
            raise InputError(f"{quoted(label)} is reserved, and cannot be a label here. Choose another.")


def _exact_units(node: Tree, start: int) -> list[Unit]:
    if node.word is not None:
        return [Unit(start, start + 1, TAG_MARK + node.label)]
    within: list[Unit] = []
    for child in node.children:
        within += _exact_units(child, within[-1].end if within else start)
    return [Unit(start, within[-1].end, node.label or UNLABELLED), *within]


def _with_function_tags(phrase: Unit) -> Unit:
    unit, tags = phrase.named(trees.category(phrase.name)), trees.function_tags(phrase.name)
    return (
        DetailedUnit(unit.start, unit.end, unit.name, None, {FUNCTION_TAGS: " ".join(tags)}) if tags else unit
    )


def _subtrees(units: deque[Unit], end: int, tokens: Sequence[str]) -> tuple[Tree, ...]:
    """Uses up the units that start before `end`."""
    found = []
    while units and units[0].start < end:
        unit = units.popleft()
        if is_tag(unit.name):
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
        tag = names.get(Unit(start, start + 1, tag), tag)
        return node._replace(label=tag.removeprefix(TAG_MARK)), start + 1
    children, end = [], start
    for child in node.children:
        renamed, end = _renamed(child, end, names)
        children.append(renamed)
    category = trees.category(node.label)
    label = names.get(Unit(start, end, category or UNLABELLED), category) + node.label[len(category) :]
    return Tree(label, tuple(children)), end


def is_tag(name: str) -> bool:
    return name.startswith(TAG_MARK) and name != TAG_MARK


def _marked(names: Sequence[str]) -> list[str]:
    phrases = [name for name in names if name not in _PENN_TAGS]
    tags = [name for name in names if trees.category(name) not in _PENN_PHRASES]
    if phrases != tags and not set(tags) & set(_PENN_TAGS):
        tags += _PENN_TAGS
    if names and not phrases:
        phrases = _PENN_PHRASES
    return [*phrases, *(TAG_MARK + tag for tag in tags)]

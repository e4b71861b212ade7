"""Trees as strings of brackets, in the style of the Penn Treebank.

A phrase may lack its label, as in ( ( (DT a) (NN cat)) (VBD sat)). A word always has its tag.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.structures import Tree
from skimcoat.models.trees import spelling

MAX_LEVELS = 200
OUTER = ("", "ROOT", "TOP")
"""The labels of a bracket that only encloses a tree."""
_NAME, _GAP = r"[^ \t\r\n()]++", r"[ \t\r\n]*+"
_PIECE = re.compile(rf"\({_GAP}({_NAME}){_GAP}({_NAME}){_GAP}\)|\({_GAP}({_NAME})?|(\))|({_NAME})")
_WRITTEN_LEAF = re.compile(r"\(([^ ()]*+) ([^ ()]++)\)")
_LEAF, _CLOSE, _STRAY = 2, 4, 5
_LEAF_SHAPE = "Write each word in a bracket of its own with its tag, as in (NN cat)."
_escaped_label = lru_cache(maxsize=4096)(spelling.escape)


class NotationError(InputError):
    def __init__(self, offset: int, message: str) -> None:
        super().__init__(message)
        self.offset = offset


class Written(NamedTuple):
    """A tree as its string has it: the words are still escaped, and no leaf is marked silent."""

    top: Tree
    outer: list[str]
    """The labels of the brackets that enclosed it, outermost first."""
    leaves: list[tuple[Tree, int]]
    """Each with the offset of its word."""
    start: int
    end: int


class Unread(NamedTuple):
    """A string of `write_tree`'s that is only going to be written again."""

    text: str


def parse(text: str) -> Iterator[Written]:
    """Each tree of a text."""
    opened: list[tuple[str, list[Tree], int]] = []
    leaves: list[tuple[Tree, int]] = []
    for piece in _PIECE.finditer(text):
        start, kind = piece.start(), piece.lastindex
        if (
            len(opened) >= MAX_LEVELS
            and len(opened) >= MAX_LEVELS + (opened[0][0] in OUTER)
            and kind != _CLOSE
        ):
            raise NotationError(start, f"This tree is deeper than the limit of {MAX_LEVELS} levels.")
        if kind == _LEAF:
            node = Tree(piece[1], (), piece[2])
            leaves.append((node, piece.start(2)))
        elif kind == _CLOSE:
            if not opened:
                raise NotationError(start, "This ) closes nothing. Remove it, or add the ( that it lacks.")
            label, children, start = opened.pop()
            if not children:
                raise NotationError(start, _without_a_word(label, opened))
            node = Tree(label, tuple(children))
        elif kind == _STRAY:
            problem = "has no tag of its own" if opened else "stands outside any tree"
            raise NotationError(start, f"{quoted(piece[0])} {problem}. {_LEAF_SHAPE}")
        else:
            within = opened and (opened[-1][0] not in OUTER or opened[-1][1])
            if within and not piece[3] and text[start - 1] == "\n":
                raise _unclosed(opened, " An unlabelled ( starts the next tree unless its line is indented.")
            opened.append((piece[3] or "", [], start))
            continue
        if opened:
            opened[-1][1].append(node)
        else:
            yield Written(*_unwrapped(node), leaves, start, piece.end())
            leaves = []
    if opened:
        raise _unclosed(opened)


def _without_a_word(label: str, opened: Sequence[tuple[str, list[Tree], int]]) -> str:
    tag, siblings, _ = opened[-1] if opened else ("", [], 0)
    if not label:
        return (
            "This bracket holds no tagged word. If a word or a tag has a bracket, write it as -LRB- or -RRB-."
        )
    if tag and not siblings:
        return (
            f"The word {quoted(label)} stands in a bracket of its own, without its tag. "
            f"Write the two in one bracket, as in ({tag} {label})."
        )
    return f"This bracket holds no tagged word. {_LEAF_SHAPE}"


def _unclosed(opened: Sequence[tuple[str, list[Tree], int]], hint: str = "") -> NotationError:
    return NotationError(opened[0][2], f"This ( is never closed: the tree lacks {len(opened)} of ).{hint}")


def _unwrapped(tree: Tree) -> tuple[Tree, list[str]]:
    """An outer bracket that is needed, over several children or a lone word, stays without its label."""
    outer = []
    while tree.word is None and tree.label in OUTER:
        outer.append(tree.label)
        if len(tree.children) > 1:
            return Tree("", tree.children), outer
        [tree] = tree.children
    return (tree if tree.word is None else Tree("", (tree,))), outer


def id_node(top: Tree) -> Tree | None:
    ids = (child for child in top.children if child.label == spelling.ID and child.word is not None)
    return None if top.label else next(ids, None)


def own_words(written: Written) -> list[str | None]:
    """The token of each leaf, or None for a silent one, going by the string alone."""
    has_id = id_node(written.top) is not None
    return [
        None if spelling.is_silent(tag, word or "", has_id) else spelling.unescape(word or "")
        for (tag, _, word, _), _ in written.leaves
    ]


def with_words(top: Tree, words: Sequence[str | None]) -> Tree:
    """`words` has a token for each leaf, or None for a silent one."""
    remaining = iter(words)

    def rebuilt(node: Tree) -> Tree:
        if node.word is None:
            return Tree(node.label, tuple(map(rebuilt, node.children)))
        word = next(remaining)
        return Tree(node.label, (), word or node.word, word is None)

    return rebuilt(top)


def read_tree(text: str, tokens: Sequence[str] | None = None) -> Tree:
    """The one tree of a string, whose leaves must be `tokens` if they are given."""
    try:
        return read_one(text, tokens)
    except NotationError as error:
        raise InputError(f"Character {error.offset + 1} of the tree: {error}") from None


def read_one(text: str, tokens: Sequence[str] | None) -> Tree:
    """As `read_tree`, but raises NotationError, which keeps the offset apart from the message."""
    trees = parse(text)
    written = next(trees, None)
    if written is None:
        raise NotationError(0, "There is no tree. One is written (S (NP (NNS Birds)) (VP (VBP sing))).")
    if second := next(trees, None):
        raise NotationError(second.start, "A second tree starts here. Is there a ) too many before it?")
    words = own_words(written) if tokens is None else _aligned(written, tokens)
    as_written = words == [leaf.word for leaf, _ in written.leaves]
    return written.top if as_written else with_words(written.top, words)


def _aligned(written: Written, tokens: Sequence[str]) -> list[str | None]:
    """The tokens settle which leaves are silent, where the string alone would say otherwise."""
    own = own_words(written)
    if [word for word in own if word is not None] == list(tokens):
        return own
    spare = len(own) - own.count(None) - len(tokens)
    words: list[str | None] = []
    due = 0
    for (leaf, offset), own_word in zip(written.leaves, own, strict=True):
        word = leaf.word or ""
        silent = own_word is None and (spare >= 0 or leaf.label == spelling.EMPTY)
        if not silent and due < len(tokens) and spelling.spells(word, tokens[due]):
            words.append(tokens[due])
            due += 1
        elif own_word is None or (spare and spelling.may_be_silent(leaf.label, word)):
            words.append(None)
        else:
            raise NotationError(offset, _misplaced(word, due, tokens))
    if due < len(tokens):
        raise NotationError(written.end - 1, f"The tree ends before token {due + 1}, {quoted(tokens[due])}.")
    return words


def _misplaced(word: str, due: int, tokens: Sequence[str]) -> str:
    if due == len(tokens):
        return f"{quoted(word)} follows token {due}, which is the last. Remove it."
    found = f"{quoted(word)} stands where token {due + 1}, {quoted(tokens[due])}, is due."
    if any(spelling.spells(word, token) for token in tokens[due:]):
        return f"{found} Keep every token in its order: brackets cannot cross."
    return f"{found} The leaves must be the item's tokens."


def write_tree(tree: Tree, *, alone: bool = False) -> str:
    """One line. With `alone`, it reads back to the same tokens without their being at hand."""
    has_id = id_node(tree) is not None
    escape: Callable[[str], str] = spelling.escape_reversibly if alone else spelling.escape

    def written(node: Tree) -> str:
        label, word = _escaped_label(node.label), node.word
        if word is None:
            return f"({label} {' '.join(map(written, node.children))})"
        if not node.silent:
            text = escape(word)
            return f"({label} {spelling.voiced(word) if spelling.is_silent(label, text, has_id) else text})"
        if alone and not spelling.is_silent(label, word, has_id):
            return f"({label} ({spelling.EMPTY} {word}))"
        return f"({label} {word})"

    return written(tree)


def stands_alone(tree: Unread, tokens: Sequence[str]) -> bool:
    """True only if `write_tree` would give the same string with `alone`."""
    leaves = _WRITTEN_LEAF.findall(tree.text)
    has_id = f"({spelling.ID} " in tree.text
    if has_id and not (
        tree.text.startswith("( ") and tree.text.endswith(f" ({spelling.ID} {leaves[-1][1]}))")
    ):
        return False
    silent = sum(spelling.is_silent(tag, word, has_id) for tag, word in leaves)
    return len(leaves) - silent == len(tokens) and not spelling.may_look_escaped(" ".join(tokens))

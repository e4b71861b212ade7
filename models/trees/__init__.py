"""Looking at trees. Their bracket strings are in `notation`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from skimcoat.models.structures import Constituent, Tree

NO_TAG = "_"
"""With partial brackets, it stands over a word that has no tag."""
_SEPARATOR = re.compile("[-=]")


@lru_cache(maxsize=4096)
def category(label: str) -> str:
    """NP for NP-SBJ-1 and NP=2. A label that starts with a separator, as -NONE- does, stays whole."""
    return _SEPARATOR.split(label, maxsplit=1)[0] or label


def function_tags(label: str) -> tuple[str, ...]:
    """SBJ for NP-SBJ-1: indices are left out."""
    parts = _SEPARATOR.split(label[len(category(label)) :])
    return tuple(part for part in parts if part and not part.isdigit())


def nodes(tree: Tree) -> Iterator[Tree]:
    """Every phrase and leaf, silent or not, in the order of their opening brackets."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        yield node
        if node.children:
            waiting += node.children[::-1]


def leaves(tree: Tree) -> list[Tree]:
    """The leaves that hold tokens."""
    return [node for node in nodes(tree) if node.word is not None and not node.silent]


def words(tree: Tree) -> tuple[str, ...]:
    return tuple(leaf.word or "" for leaf in leaves(tree))


def tags(tree: Tree) -> tuple[str, ...]:
    return tuple(leaf.label for leaf in leaves(tree))


def without_silent(tree: Tree) -> Tree:
    """Also without the phrases that held nothing else. The top stays, even if unlabelled."""
    if tree.word is not None:
        return tree
    kept = (without_silent(child) for child in tree.children if not child.silent)
    return Tree(tree.label, tuple(child for child in kept if child.children or child.word is not None))


def constituents(tree: Tree) -> list[Constituent]:
    """The phrases that hold tokens, outermost first. NP directly over NP is listed twice.

    An unlabelled phrase has the category "". An unlabelled top only encloses the sentence, and is left out.
    """
    found: list[Constituent] = []

    def visit(node: Tree, start: int) -> int:
        if node.word is not None:
            return start + (not node.silent)
        index, end = len(found), start
        for child in node.children:
            end = visit(child, end)
        if (node.label or node is not tree) and start < end:
            found.insert(index, Constituent(start, end, category(node.label)))
        return end

    visit(tree, 0)
    return found


def nest(phrases: Iterable[Constituent], leaves: Sequence[Tree]) -> Tree:
    """The tree of phrases that do not cross. Of those over the same tokens, the first is outermost."""
    waiting = sorted(phrases, key=lambda each: (each.start, -each.end))[::-1]

    def children(start: int, end: int) -> tuple[Tree, ...]:
        found = []
        while start < end:
            if waiting and waiting[-1].start == start:
                _, start_next, label = waiting.pop()
                found.append(Tree(label or "", children(start, start_next)))
                start = start_next
            else:
                found.append(leaves[start])
                start += 1
        return tuple(found)

    return rooted(children(0, len(leaves)))


def rooted(tops: Sequence[Tree]) -> Tree:
    """One tree of these. It has an outer bracket without a label, unless it is one phrase."""
    return tops[0] if len(tops) == 1 and tops[0].children else Tree("", tuple(tops))

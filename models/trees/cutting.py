"""A tree over other tokens than it was made for."""

from collections.abc import Callable, Sequence

from skimcoat.models.structures import Tree
from skimcoat.models.trees import rooted


def with_tokens(
    tree: Tree, tokens_at: Callable[[int], Sequence[str]], silent_at: Callable[[int], bool]
) -> Tree:
    """Each word becomes as many as `tokens_at` gives for its index, all with its tag.

    A silent leaf stays if `silent_at` the number of words before it. A phrase that loses its last word goes,
    and what is silent in it moves up.
    """

    def rebuilt(node: Tree, start: int) -> tuple[list[Tree], int, bool]:
        """What replaces the node, where the node ended, and whether a word is left."""
        if node.silent:
            return [node] * silent_at(start), start, False
        if node.word is not None:
            words = [node._replace(word=token) for token in tokens_at(start)]
            return words, start + 1, bool(words)
        children, end, voiced = list[Tree](), start, False
        for child in node.children:
            nodes, end, has_word = rebuilt(child, end)
            children += nodes
            voiced |= has_word
        stays = voiced or (children and end == start)
        return [Tree(node.label, tuple(children))] if stays else children, end, voiced

    return enclosed(rebuilt(tree, 0)[0])


def enclosed(trees: Sequence[Tree]) -> Tree:
    """One tree of several, each without its unlabelled outer bracket."""
    return rooted([top for tree in trees for top in ((tree,) if tree.label else tree.children)])

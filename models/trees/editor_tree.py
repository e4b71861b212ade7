"""Bracket text as the JSON tree that the editors work on. static/editor/trees/tree.js describes it."""

from collections.abc import Collection, Iterator, Sequence

from skimcoat.models import trees
from skimcoat.models.structures import Json, Tree
from skimcoat.models.trees.notation import NotationError, read_one

MISSING = "???"
"""Stands in the text for a label that is yet to be given."""


def read_for_editor(
    text: str,
    tokens: Sequence[str],
    categories: Collection[str] | None = None,
    tags: Collection[str] | None = None,
) -> dict[str, Json]:
    """Raises NotationError, also for a label outside the `categories` or `tags` that are given."""
    tree = read_one(text, tokens)
    _check_labels(tree, text, categories, tags)
    top = _node(Tree("", (tree,)) if tree.label else tree, 0)
    [first, *others] = top["children"]
    root = first if "children" in first and not others else top | {"silent": [], "enclosing": True}
    return {"tree": root, "outer": top["silent"]}


def _node(tree: Tree, start: int) -> dict[str, Json]:
    label = "" if tree.label == MISSING else tree.label
    if tree.word is not None:
        return {"label": label, "start": start, "end": start + 1}
    children, silent, end = [], [], start
    for child in tree.children:
        if _has_token(child):
            children.append(_node(child, end))
            end = children[-1]["end"]
        else:
            silent.append({"at": end, "tree": _silent_node(child)})
    return {"label": label, "start": start, "end": end, "children": children, "silent": silent}


def _silent_node(tree: Tree) -> dict[str, Json]:
    if tree.word is not None:
        return {"label": tree.label, "word": tree.word}
    return {"label": tree.label, "children": [_silent_node(child) for child in tree.children]}


def _has_token(tree: Tree) -> bool:
    return any(node.word is not None and not node.silent for node in trees.nodes(tree))


def _check_labels(
    tree: Tree, text: str, categories: Collection[str] | None, tags: Collection[str] | None
) -> None:
    for node, offset in _with_offsets(tree, text):
        is_tag = node.word is not None
        name, allowed = (node.label, tags) if is_tag else (trees.category(node.label), categories)
        if allowed is not None and name not in allowed and name not in ("", MISSING) and _has_token(node):
            kind = "tag" if is_tag else "category"
            raise NotationError(offset + 1, f"{node.label} is not a {kind} of this project.")


def _with_offsets(tree: Tree, text: str) -> Iterator[tuple[Tree, int]]:
    """Pairs nodes with opening brackets from the end, since reading changes the outer ones."""
    openings = [offset for offset, character in enumerate(text) if character == "("]
    return reversed(list(zip(reversed(list(trees.nodes(tree))), reversed(openings), strict=False)))

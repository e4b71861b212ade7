"""Parsing again keeps what a person has set: the editor's logic against the server's parser."""

import random

import pytest

from skimcoat.models.structures import Tree
from skimcoat.models.trees.notation import read_tree
from support.samples import sample
from support.tree_entry import KINDS, WAYS, enter_all, markup

TRACES = [Tree("-NONE-", (), "0", True), Tree("NP-SBJ", (Tree("-NONE-", (), "*T*-1", True),))]


def decorated(node, rng):
    """With function tags, indices, empty elements, and brackets that the parser would not make."""
    if not node.children:
        return node
    children = [decorated(child, rng) for child in node.children]
    for _ in range(rng.choice([0, 0, 0, 1, 2])):
        children.insert(rng.randint(0, len(children)), rng.choice(TRACES))
    node = Tree(node.label + rng.choice(["", "", "", "", "-TMP", "-2", "=3"]), tuple(children))
    return Tree(rng.choice(["NP", "S-NOM", node.label]), (node,)) if rng.random() < 0.1 else node


@pytest.mark.parametrize("way", WAYS)
def test_no_function_tag_index_or_empty_element_is_lost_or_moved(server, way):
    rng = random.Random(0)
    known = [read_tree(record["label"], record["tokens"]) for record in sample("brackets")]
    counts = enter_all(server, known[:120], [decorated(tree, rng) for tree in known[120:145]], way)
    assert (counts["lost or moved"], counts["added"]) == (0, 0)
    assert all(counts[column] > 0 for column in ("parsed", *KINDS))
    assert (counts["changed"] == 0) == (way == "pasted, then 1")


@pytest.mark.parametrize(
    "other",
    [
        "(S (NP-SBJ-1 (NP (NN a)) (VB b)) (VP (-NONE- *) (VB c)))",
        "(S (NP-SBJ (NN a)) (VB b) (VP (-NONE- *) (VB c)))",
        "(S (NP-SBJ-1 (NN a)) (VB b) (-NONE- *) (VP (VB c)))",
        "(S (NP-SBJ-1 (NN a)) (VB b) (VP (VB c) (-NONE- *)))",
    ],
)
def test_the_check_sees_a_loss_or_a_move(other):
    assert markup(read_tree(other)) != markup(
        read_tree("(S (NP-SBJ-1 (NN a)) (VB b) (VP (-NONE- *) (VB c)))")
    )

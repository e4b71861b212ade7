"""One task's items from another's."""

import pytest

from skimcoat.models.structures import Record
from skimcoat.models.tasks import TASKS
from skimcoat.models.trees import words
from skimcoat.models.trees.notation import read_tree

WITH = "(PP (IN with) (NP (NP (DT the) (JJ red) (NNS beans)) (PP (IN from) (NP (NNP Peru)))))"
RICE = "(NP (NP (NNP Ada) (POS 's)) (NN rice))"


def derived(task, source, record):
    assert source in TASKS[task].sources
    return list(TASKS[task].derive(TASKS[source], record))


def of_tree(text, **extra):
    tree = read_tree(text)
    return Record(words(tree), tree, "s1", extra)


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (f"(VP (VBD ate) {RICE} {WITH})", ["ate rice with beans verb"]),
        (f"(VP (VBD ate) (NP {RICE} {WITH}))", ["ate rice with beans noun"]),
        (f"(VP (VBD ate) (NP {RICE} {WITH}) (PP (IN at) (NP (NN noon))))", ["ate rice with beans noun"]),
        (f"(VP (VBD ate) (NP (NP {RICE} {WITH}) (SBAR (S (VP (VBD came))))))", ["ate rice with beans noun"]),
        (f"(VP (VBD ate) (PRT (RP up)) (NP (PRP it)) {WITH})", ["ate it with beans verb"]),
        (
            "(IP-MAT (VBDI las) (NP-OB1 (N-A bók) (NP-POS (PRO-A sína))) (PP (P í) (NP (N-D gær))))",
            ["las bók í gær verb"],
        ),
        (f"(VP (VBN eaten) (NP (-NONE- *-1)) {WITH})", []),
        (f"(VP (VBD ate) (NP-TMP (NN today)) {WITH})", []),
        (f"(VP (VBD ate) {RICE} (ADVP (RB fast)) {WITH})", []),
        (f"(VP (VBD ate) {RICE} (PP (IN by) (S (VP (VBG chewing)))))", []),
        (f"(IP-MAT (VBDI kom) (NP-SBJ (N-N Ada)) {WITH})", []),
        ("(A (B (x a) (y b)) (C (z c)))", []),
    ],
)
def test_the_quads_of_a_tree(tree, expected):
    quads = derived("attachment", "brackets", of_tree(tree))
    assert [" ".join((*quad.tokens, quad.label)) for quad in quads] == expected


def test_a_quad_keeps_its_sentence_and_its_side_of_the_split():
    tree = "(VP (VB eat) (NP (NN rice)) (PP (IN at) (NP (NN noon))))"
    [quad] = derived("attachment", "brackets", of_tree(tree, role="evaluation", tags=list("abcd")))
    assert quad.extra == {"role": "evaluation", "text": "eat rice at noon"}


def test_gold_tags_become_supplied_tags():
    record = Record(("a", "("), ("DT", "("), "s1", {"text": "a(", "conllu": {}, "role": "evaluation"})
    assert derived("brackets", "tags", record) == [
        Record(("a", "("), None, "s1", {"text": "a(", "tags": ["DT", "-LRB-"]})
    ]


def test_a_tree_s_tags_become_a_label():
    record = of_tree("(S (NP (-NONE- *)) (VB Go))", tags=["VB"])
    assert derived("tags", "brackets", record) == [Record(("Go",), ("VB",), "s1")]


def test_an_unlabelled_item_gives_no_label():
    record = Record(("Go",), extra={"tags": ["VB"]})
    assert derived("attachment", "brackets", record) == []
    assert derived("tags", "brackets", record) == [Record(("Go",))]
    assert derived("brackets", "tags", record) == [record]

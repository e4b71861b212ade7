"""Likely mistakes, without a service."""

import numpy as np
import pytest

from skimcoat.models.corpus import Corpus
from skimcoat.models.learners import get_learner
from skimcoat.models.patches import Patch
from skimcoat.models.structures import Sentence, Span, Unit
from skimcoat.models.tasks import TASKS, get_task
from skimcoat.selection.suspects import Fold, Suspect, credible_doubts, model_doubts, ranked, variations


def material(task, rows):
    sentences = [Sentence(tuple(text.split())) for text, _ in rows]
    return Corpus.of(sentences), [TASKS[task].codec.read(label, text.split()) for text, label in rows]


def doubts_about_last(task, rows):
    corpus, labels = material(task, rows)
    last = len(rows) - 1
    learner = get_learner(TASKS[task], None)
    return model_doubts(TASKS[task], learner, corpus, labels, np.arange(last), np.array([last])).doubts


def span(start, end, kind):
    return {"start": start, "end": end, "type": kind}


def tree(phrase, tag="NN"):
    return f"(S (NP (PRP we)) (VP (VBD saw) ({phrase} (DT the) ({tag} boat))))"


ODD_ONES = {
    "tag": ("tags", "we saw boats", ["P", "V", "N"], ["P", "N", "N"], [(1, 2, "N")], [(1, 2, "V")]),
    "attachment": ("attachment", "saw boat with oars", "noun", "verb", [(0, 4, "verb")], [(0, 4, "noun")]),
    "type": (
        "spans",
        "to Oslo now",
        [span(1, 2, "LOC")],
        [span(1, 2, "PER")],
        [(1, 2, "PER")],
        [(1, 2, "LOC")],
    ),
    "missing span": ("spans", "to Oslo now", [span(1, 2, "LOC")], [], [], [(1, 2, "LOC")]),
    "spare span": ("spans", "to work now", [], [span(1, 2, "LOC")], [(1, 2, "LOC")], []),
    "phrase": ("brackets", "we saw the boat", tree("NP"), tree("PP"), [(2, 4, "PP")], [(2, 4, "NP")]),
    "leaf": ("brackets", "we saw the boat", tree("NP"), tree("NP", "JJ"), [(3, 4, "/JJ")], [(3, 4, "/NN")]),
}


@pytest.mark.parametrize(
    ("task", "text", "usual", "odd", "found", "proposed"), ODD_ONES.values(), ids=ODD_ONES
)
def test_both_methods_find_the_odd_one_and_mend_it(task, text, usual, odd, found, proposed):
    rows = [(text, usual)] * 8 + [(text, odd)]
    corpus, labels = material(task, rows)
    [doubt], [variation] = doubts_about_last(task, rows), variations(TASKS[task], corpus, labels)
    assert doubt[:2] == variation[:2] == (8, (tuple(found), tuple(proposed)))
    [both] = ranked([doubt], [variation])
    assert both.score > max(doubt.score, variation.score) and len(both.reasons) == 2
    assert TASKS[task].codec.patched(labels[8], text.split(), both.patch) == labels[0]
    assert [both.patch.fits(TASKS[task].codec.units(labels[item])) for item in (8, 0)] == [True, False]


def test_a_wrong_boundary_is_one_suspect():
    rows = [("to New York now", [span(1, 3, "LOC")])] * 8 + [("to New York now", [span(2, 3, "LOC")])]
    [doubt] = doubts_about_last("spans", rows)
    label = (Span(2, 3, "LOC"),)
    assert TASKS["spans"].codec.patched(label, rows[0][0].split(), doubt.patch) == (Span(1, 3, "LOC"),)


def test_a_word_may_differ_where_its_context_does():
    rows = [("we saw boats", ["P", "V", "N"])] * 3 + [("the saw broke", ["D", "N", "V"])]
    assert variations(TASKS["tags"], *material("tags", rows)) == []


def test_a_longer_shared_context_is_more_suspect():
    rows = [("a b c d e", list("XXXXX"))] * 3 + [("q b c d q", list("XXYXX")), ("a b c d e", list("XXYXX"))]
    assert [suspect.item for suspect in ranked([], variations(TASKS["tags"], *material("tags", rows)))] == [
        4,
        3,
    ]


def test_a_place_has_one_proposal():
    weak, strong = (
        Suspect(0, Patch((Unit(0, 1, "A"),), (Unit(0, 1, name),)), score, ())
        for name, score in (("B", 0.2), ("C", 0.9))
    )
    assert ranked([weak, strong], []) == [strong]


def test_doubts_weigh_as_much_as_the_model_is_right_and_nothing_below_a_floor():
    doubt = Suspect(0, Patch((), ()), 0.5, ())
    weak, strong = Fold([doubt], np.array([6, 10])), Fold([], np.array([10, 10]))
    assert credible_doubts([weak]) == []
    assert credible_doubts([weak, strong]) == [doubt._replace(score=0.4)]


def test_the_parser_does_not_doubt_a_supplied_tag():
    task, words = TASKS["brackets"], ("we", "saw", "the", "boat")
    labels = [task.codec.read(tree("NP", tag), words) for tag in ["NN"] * 8 + ["JJ"]]
    corpus = Corpus.of([Sentence(words)] * 8 + [Sentence(words, ("PRP", "VBD", "DT", "JJ"))])
    assert (
        model_doubts(task, get_learner(task, None), corpus, labels, np.arange(8), np.array([8])).doubts == []
    )


@pytest.mark.parametrize(("others", "odd", "found"), [("NP", "VP", 1), ("NP", "", 0), ("", "NP", 0)])
def test_a_phrase_without_a_label_is_no_variation(others, odd, found):
    task, tokens = get_task("brackets", partial=True), ("a", "b", "c")
    labels = [task.codec.read(f"( ({name} (N a) (N b)) (V c))", tokens) for name in (others, others, odd)]
    assert len(variations(task, Corpus.of([Sentence(tokens)] * 3), labels)) == found

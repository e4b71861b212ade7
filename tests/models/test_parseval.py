"""Scoring trees, against evalb's own results and by hand."""

import re

import numpy as np
import pytest

from skimcoat.models.scoring import evaluate
from skimcoat.models.tasks import TASKS
from skimcoat.models.tasks.brackets import parseval
from skimcoat.models.trees.notation import read_tree

SAMPLE = parseval.Settings(parseval.COLLINS.deleted - {"."}, {"TT": "T"})
SUMMARY = {
    "recall": "Bracketing Recall",
    "precision": "Bracketing Precision",
    "exact_match": "Complete match",
    "crossing": "Average crossing",
    "no_crossing": "No crossing",
    "tagging": "Tagging accuracy",
}
GOLD = "(S (NP-SBJ (N a) (N b)) (VP (V c) (PRT (RP d))) (. .))"


@pytest.mark.parametrize(("section", "longest", "valid"), [(1, 1000, 17), (2, 40, 16)])
def test_the_figures_are_evalb_s(corpora, section, longest, valid):
    gold, test, results = (
        (corpora / "evalb" / f"sample.{suffix}").read_text() for suffix in ("gld", "tst", "rsl")
    )
    rows = [line.split() for line in results.splitlines()[3:27]]
    tallies = []
    for row, wanted, found in zip(rows, gold.splitlines(), test.splitlines(), strict=True):
        if row[2] == "0" and int(row[1]) <= longest:
            tally = parseval.tally(read_tree(wanted), read_tree(f"({found})"), SAMPLE)
            counts = [tally.twice_matched // 2, tally.gold, tally.gold_and_predicted - tally.gold]
            assert [*counts, tally.crossing, tally.words, tally.right_tags] == list(map(int, row[5:11]))
            tallies.append(tally)
    assert len(tallies) == valid
    figures = parseval.metrics(np.sum(tallies, axis=0).tolist())
    summary = re.split(r"^-- .* --$", results, flags=re.MULTILINE)[section]
    for name, heading in SUMMARY.items():
        assert f"{figures[name]:.2f}" == re.search(rf"{heading} *= *(\S+)", summary)[1]


def scored(*predicted):
    guesses = [text and read_tree(text) for text in predicted]
    return evaluate(TASKS["brackets"], [read_tree(GOLD)] * len(guesses), guesses)


def test_function_tags_punctuation_and_particles_make_no_difference():
    assert scored("(S (NP (N a) (N b)) (VP (V c) (ADVP (RP d)) (X (. .))))")["exact_match"] == 100


def test_a_wrong_tag_does_not_misalign_the_trees():
    figures = scored("(S (NP (, a) (N b)) (VP (V c) (PRT (RP d))) (N .))")
    assert (figures["f1"], figures["tagging"]) == (100, 75)


def test_an_unparsed_sentence_counts_against_recall_alone():
    figures = scored(GOLD, None)
    assert [figures[name] for name in ("precision", "recall", "coverage", "tagging")] == [100, 50, 50, 100]
    assert figures["score"] == figures["f1"] == pytest.approx(200 / 3)

import numpy as np
import pytest

from skimcoat.models.learners.backoff import Backoff
from skimcoat.models.tasks import get_task
from support.made_up import corpus_of

LABELLED = {
    "ate pizza with fork": "verb",
    "ate pizza with cheese": "noun",
    "ate soup with spoon": "verb",
    "saw man with fork": "noun",
    "cut cake with knife": "verb",
}
MODEL = Backoff().fit(get_task("attachment"), corpus_of(*LABELLED), list(LABELLED.values()))


@pytest.mark.parametrize(
    ("text", "chance", "label"),
    [
        ("ate pizza with cheese", 1, "noun"),
        ("ate pizza with olives", 1 / 2, "noun"),
        ("ate man with knife", 2 / 5, "verb"),
        ("ate pie with cream", 1 / 3, "verb"),
        ("pizza ate with cream", 2 / 5, "verb"),
        ("ate pizza amid fork", np.nan, "noun"),
    ],
)
def test_the_finest_level_with_counts_decides(text, chance, label):
    assert MODEL.noun_chances(corpus_of(text)) == pytest.approx([chance], nan_ok=True)
    assert MODEL.predict(corpus_of(text)) == [label]


def test_tuples_are_counted_finest_first():
    counts = MODEL.tuple_counts(corpus_of("ate pizza with fork"))
    assert counts.seen.tolist() == [[1, 1, 1, 2, 3, 2, 2, 5]]
    assert counts.nouns.tolist() == [[0, 0, 0, 1, 1, 1, 1, 2]]


def test_dirichlet_draws_vary_less_with_more_counts_and_leave_the_unknown_unknown():
    texts = ["a b few c"] * 4 + ["a b many c"] * 400
    model = Backoff().fit(get_task("attachment"), corpus_of(*texts), ["noun", "verb"] * 202)
    rng, corpus = np.random.default_rng(0), corpus_of("a b few c", "a b many c", "a b none c")
    few, many, none = np.array([model.perturbed(rng).noun_chances(corpus) for _ in range(200)]).T
    assert [few.mean(), many.mean()] == pytest.approx([0.5, 0.5], abs=0.05)
    assert few.std() > 5 * many.std() > 0
    assert np.isnan(none).all()

import numpy as np

from skimcoat.models.learners.logistic import Logistic
from skimcoat.models.tasks import get_task
from support.made_up import corpus_of, labelled_items

TASK = get_task("attachment")


def test_generalises_over_stems_and_numbers():
    corpus = corpus_of("raised price to 15", "had access to files")
    model = Logistic().fit(TASK, corpus, ["verb", "noun"])
    assert model.predict(corpus_of("Raises a to b", "a b to 72", "a accesses to b")) == [
        "verb",
        "verb",
        "noun",
    ]


def test_an_unknown_preposition_has_only_a_smooth_chance():
    model = Logistic().fit(TASK, corpus_of("a b of c"), ["noun"])
    pool = corpus_of("x y amid z", "x y of z")
    assert np.isnan(model.noun_chances(pool)).tolist() == [True, False]
    assert 0.5 == model.smooth_chances(pool)[0] < model.smooth_chances(pool)[1] < 1


def test_the_order_of_labelling_makes_no_difference():
    corpus, labels = labelled_items(TASK, 100)
    forwards = Logistic().fit(TASK, corpus, labels)
    backwards = Logistic().fit(TASK, corpus.take(range(99, -1, -1)), labels[::-1])
    assert forwards.smooth_chances(corpus).tolist() == backwards.smooth_chances(corpus).tolist()

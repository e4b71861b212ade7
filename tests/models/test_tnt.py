from itertools import pairwise

import numpy as np
import pytest

from skimcoat.models.errors import InputError
from skimcoat.models.learners.tnt import Tnt, TntSmooth
from skimcoat.models.structures import Span
from skimcoat.models.tasks import get_task
from support.made_up import corpus_of, labelled_items

TAGS, SPANS = get_task("tags"), get_task("spans")


def tag_chances(model, word):
    """P(tag | word), which the model turns round into emissions."""
    rows, _ = model.decoder.emissions(corpus_of(word))
    totals = np.bincount(model.counts.emissions[:, 1], model.counts.emissions[:, 2])
    states = rows.states[: rows.starts[1]]
    weights = rows.values[: rows.starts[1]] * totals[states]
    tags = [model.counts.tags[tag] for tag in model.counts.states[states, 0]]
    return dict(zip(tags, weights / weights.sum(), strict=True))


def fit_endings(learner):
    return learner().fit(TAGS, corpus_of("xa yb zb wb"), [("A", "B", "B", "B")])


def test_tnt_mixes_suffixes_by_the_standard_deviation_of_the_tags():
    theta = np.std([1 / 4, 3 / 4], ddof=1)
    assert tag_chances(fit_endings(Tnt), "qa")["A"] == pytest.approx((1 + theta / 4) / (1 + theta))
    assert tag_chances(fit_endings(Tnt), "xa") == {"A": 1}


def test_tnt_smooth_lends_pseudo_counts_to_suffixes_and_rare_words():
    one_letter = (1 + 5 / 4) / 6
    two_letters = (1 + 5 * one_letter) / 6
    assert tag_chances(fit_endings(TntSmooth), "qa")["A"] == pytest.approx(one_letter)
    assert tag_chances(fit_endings(TntSmooth), "xa")["A"] == pytest.approx((1 + two_letters / 2) / 1.5)


def test_unknown_words_follow_rare_words_of_their_own_capitalisation():
    model = Tnt().fit(TAGS, corpus_of("the " * 11 + "cake Jake"), [("DET",) * 11 + ("NOUN", "NAME")])
    assert tag_chances(model, "bathe") == {"NOUN": 1}
    assert tag_chances(model, "Cake") == {"NAME": 1}


@pytest.mark.parametrize("learner", [Tnt, TntSmooth])
def test_a_word_seen_only_inside_a_span_can_open_one(learner):
    model = learner().fit(SPANS, corpus_of(*["in New york"] * 12), [(Span(1, 3, "LOC"),)] * 12)
    tags, best = model.tagging(corpus_of("york in york"))
    assert [tags[tag] for tag in best] == ["B-LOC", "O", "B-LOC"]


@pytest.mark.parametrize("size", [1, 3, 10, 100])
@pytest.mark.parametrize("beam", [2, 1000])
def test_span_tags_are_well_formed(size, beam):
    model = TntSmooth(beam=beam).fit(SPANS, *labelled_items(SPANS, size, seed=size))
    corpus, _ = labelled_items(SPANS, 300, seed=99)
    tags, best = model.tagging(corpus)
    for start, end in pairwise(corpus.offsets):
        written = [tags[tag] for tag in best[start:end]]
        assert SPANS.codec.to_tags(SPANS.codec.from_tags(written), end - start) == written
    assert model.posterior(corpus).marginals.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("beam", [0, 1000])
def test_a_sentence_of_thousands_of_tokens_does_not_underflow(beam):
    model = TntSmooth(beam=beam).fit(TAGS, *labelled_items(TAGS, 200))
    pieces, gold = labelled_items(TAGS, 600, seed=1)
    corpus = corpus_of(" ".join(word for sentence in pieces for word in sentence.tokens))
    assert np.mean(np.array(model.predict(corpus)[0]) == np.concatenate(gold)) > 0.8
    assert model.posterior(corpus).marginals.sum(axis=1) == pytest.approx(1)


def test_copes_with_over_a_thousand_tags():
    numbers = np.random.default_rng(0).integers(1500, size=(1000, 10)).tolist()
    corpus = corpus_of(*(" ".join(f"w{number}" for number in row) for row in numbers))
    labels = [tuple(f"T{number}" for number in row) for row in numbers]
    model = TntSmooth().fit(TAGS, corpus, labels)
    assert model.predict(corpus.between(0, 50)) == labels[:50]
    marginals = model.posterior(corpus_of("all of these are new")).marginals
    assert marginals.sum(axis=1) == pytest.approx(1)
    assert marginals.nnz <= 5 * 64


def test_a_column_of_words_taken_for_tags_is_refused():
    words = [f"w{number}" for number in range(5001)]
    with pytest.raises(InputError, match="5,001 different tags"):
        Tnt().fit(TAGS, corpus_of(" ".join(words)), [tuple(words)])


def test_hints_mark_doubtful_and_unseen_words():
    labels = [("DET", "NOUN")] * 12 + [("DET", "VERB")] * 8 + [("ADV",)]
    model = Tnt().fit(TAGS, corpus_of(*["the can"] * 20, "so"), labels)
    [(label, hints)] = model.suggest(corpus_of("the can go"))
    assert label == ("DET", "NOUN", "ADV")
    assert hints == {"doubtful": [1], "unseen": [2], "alternatives": [["DET"], ["NOUN", "VERB"], ["ADV"]]}


def test_dirichlet_draws_scatter_round_the_model():
    model = Tnt().fit(TAGS, corpus_of(*["can"] * 20), [("NOUN",)] * 15 + [("VERB",)] * 5)
    rng = np.random.default_rng(0)
    draws = [model.perturbed(rng).posterior(corpus_of("can")).marginals[0, 0] for _ in range(100)]
    assert np.mean(draws) == pytest.approx(0.75, abs=0.05)
    assert 0.03 < np.std(draws) < 0.3

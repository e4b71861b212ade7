"""`gaps` for trees: its events, its formula, and what it does with junk."""

import re
from collections import Counter

import numpy as np
import pytest

from skimcoat.models import trees
from skimcoat.models.corpus import Corpus
from skimcoat.models.formats.jsonl import read_record
from skimcoat.models.structures import Sentence
from skimcoat.models.tasks import TASKS
from skimcoat.selection.rounds import configure, run_round
from skimcoat.selection.selector import Training
from support.samples import sample

TASK = TASKS["brackets"]
RECORDS = [read_record(record, TASK, 100) for record in sample("brackets")]
LABELLED, LABELS = Corpus.of(each.sentence for each in RECORDS[:70]), [each.label for each in RECORDS[:70]]
POOL = [Sentence(each.tokens) for each in RECORDS[70:190]]


@pytest.fixture(scope="module")
def model():
    return configure(TASK, None, "gaps").learner.fit(TASK, LABELLED, LABELS)


def picked(pool, count, model=None):
    method, rng = configure(TASK, model, "gaps:balance=false"), np.random.default_rng(0)
    return run_round(method, LABELLED, LABELS, Corpus.of(pool), batch_size=count, rng=rng).picks


def test_the_counted_events_are_those_of_the_labelled_trees(model):
    holders = Counter(event for tree in LABELS for event in model.events(tree))
    seen = model.event_counts()
    assert seen.keys() == holders.keys()
    assert all(seen[event] >= holders[event] for event in seen)
    assert seen["NP before VP in S", 0] > 0


def test_scores_follow_the_formula_and_fall_with_each_pick(model):
    method, rng = configure(TASK, None, "gaps"), np.random.default_rng(0)
    # All share their common words and none repeats another, so none is discounted as junk.
    texts = "the cook opened the door", "then the dog saw the cat in the garden", "on the roof the rain fell"
    pool = Corpus.of(Sentence(tuple(text.split())) for text in texts)
    judge = method.selector.prepare(Training(TASK, method.learner, LABELLED, LABELS, model), rng)
    ranking = method.selector.rank(pool, method.selector.measure(judge, pool, rng))
    forests = [model.parse(sentence, relax=True) for sentence in pool]
    parses = [forest.best(1)[0][0] for forest in forests]
    needs, seen = Counter(event for tree in parses for event in model.events(tree)), model.event_counts()

    def expected(item):
        gain = sum(needs[event] ** 0.5 / (1 + seen[event]) ** 2 for event in model.events(parses[item]))
        brackets, marginals = trees.constituents(parses[item]), forests[item].marginals()
        wrong = sum(1 - marginals[bracket] for bracket in brackets)
        return (2 * model.unseen_steps(forests[item]) + wrong / 2 + gain) / len(brackets)

    assert ranking.scores == pytest.approx(list(map(expected, range(3))))
    ranking.pick(0)
    seen.update(model.events(parses[0]))
    assert ranking.rescore(1) == pytest.approx(expected(1))
    assert ranking.rescore(1) < ranking.scores[1]
    assert ranking.rescore(0) == 0


def tables(rng):
    return [
        Sentence(tuple(f"{rng.integers(99)} | {rng.random():.2f} | {rng.integers(9)} %".split()))
        for _ in range(30)
    ]


def another_language(rng):
    """With the same statistics as the pool's, and other words."""
    return [
        Sentence(tuple(re.sub(r"\w+", r"\g<0>o", word) for word in each.tokens)) for each in RECORDS[190:220]
    ]


def near_duplicates(rng):
    text = "Click here , dear reader , to unsubscribe from the list of the week number {} ."
    return [Sentence(tuple(text.format(number).split())) for number in range(30)]


@pytest.mark.parametrize("junk", [tables, another_language, near_duplicates])
def test_a_fifth_of_junk_gets_less_than_its_share(junk):
    picks = picked(POOL + junk(np.random.default_rng(0)), 20)
    assert sum(pick.index >= len(POOL) for pick in picks) <= 2


def test_prose_with_many_figures_is_not_junk(model):
    method, rng = configure(TASK, None, "gaps"), np.random.default_rng(0)
    texts = "rents in the town rose 42 % to $ 17.75 from $ 12.5 .", "rents 42 % $ 17.75 $ 12.5"
    pool = Corpus.of([*(Sentence(tuple(text.split())) for text in texts), *POOL[:40]])
    judge = method.selector.prepare(Training(TASK, method.learner, LABELLED, LABELS, model), rng)
    # So much doubt that nothing but typicality tells the scores apart.
    alike = {"doubt": np.full(len(pool), 1e9), "brackets": np.full(len(pool), 1e9)}
    prose, row = method.selector.rank(pool, method.selector.measure(judge, pool, rng) | alike).scores[:2]
    assert prose == pytest.approx(1)
    assert row < 0.01


def test_a_pool_without_letters_is_still_ranked():
    assert len(picked(tables(np.random.default_rng(0)), 5)) == 5


def test_what_is_too_long_comes_last_and_says_so():
    pool = POOL[:30]
    long = {place for place, sentence in enumerate(pool) if len(sentence.tokens) > 12}
    last = picked(pool, 30, "collins:max_length=12")[-len(long) :]
    assert {pick.index for pick in last} == long
    assert all(pick.reasons[0] == "too long for the parser" for pick in last)


def test_reasons_name_a_gap_with_its_counts(model):
    parses = [model.parse(sentence, relax=True).best(1)[0][0] for sentence in POOL]
    needs, seen = Counter(event for tree in parses for event in model.events(tree)), model.event_counts()
    for index, reasons in picked(POOL, 5):
        pattern = (
            r"(.+): (?:never labelled|labelled (\d) times?), and (\d+) of 120 pool sentences may need it"
        )
        text, labelled, needed = re.fullmatch(pattern, reasons[0]).groups("0")
        own = [(event.construction, seen[event], needs[event]) for event in model.events(parses[index])]
        assert (text, int(labelled), int(needed)) in own

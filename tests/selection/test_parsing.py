"""The order that each selector for trees gives, against the forests themselves."""

from collections import Counter
from math import log

import numpy as np
import pytest

from skimcoat.models.capabilities import Outcome
from skimcoat.models.corpus import Corpus
from skimcoat.models.formats.jsonl import read_record
from skimcoat.models.tasks import TASKS
from skimcoat.selection.coverage import assess
from skimcoat.selection.rounds import configure, run_round
from skimcoat.selection.selector import Training
from skimcoat.selection.selectors.committee import tree_jensen_shannon
from support.samples import sample

TASK = TASKS["brackets"]
MODEL = "collins:max_length=15"
RECORDS = [read_record(record, TASK, 100) for record in sample("brackets")]
LABELLED, LABELS = Corpus.of(each.sentence for each in RECORDS[:70]), [each.label for each in RECORDS[:70]]
POOL = Corpus.of(each.sentence for each in RECORDS[70:150])


def ranked(spec):
    """The judge, and the pool's sentences with their scores, best first."""
    method, rng = configure(TASK, MODEL, spec), np.random.default_rng(0)
    model = method.learner.fit(TASK, LABELLED, LABELS)
    judge = method.selector.prepare(Training(TASK, method.learner, LABELLED, LABELS, model), rng)
    scores = method.selector.rank(POOL, method.selector.measure(judge, POOL, rng)).scores
    return judge, [(POOL[place], scores[place]) for place in np.argsort(-scores)]


def stages(values):
    return [value for place, value in enumerate(values) if values[place - 1 : place] != [value]]


@pytest.mark.parametrize(
    ("spec", "order", "measure"),
    [
        ("coverage", "UNPARSABLE PARSED", lambda forest: 0),
        ("coverage-uncertainty", "UNPARSABLE PARSED", lambda forest: forest.entropy),
        ("uncertainty:relax=false", "PARSED UNPARSABLE", lambda forest: forest.entropy),
        ("uncertainty", "PARSED", lambda forest: forest.entropy),
        (
            "tree-entropy",
            "UNPARSABLE PARSED",
            lambda forest: forest.entropy / forest.log_count if forest.log_count > 0.1 else 0,
        ),
    ],
)
def test_failures_have_their_place_and_the_rest_go_by_their_measure(spec, order, measure):
    judge, pool = ranked(spec)
    forests = [judge.model.parse(sentence, relax=spec == "uncertainty") for sentence, _ in pool]
    assert stages([forest.outcome.name for forest in forests]) == [*order.split(), "TOO_LONG"]
    for forest, (_, score) in zip(forests, pool, strict=True):
        if forest.outcome == Outcome.PARSED:
            assert score == pytest.approx(measure(forest), abs=1e-9)


def test_confidence_takes_failures_then_the_most_variance_for_each_token():
    judge, pool = ranked("confidence")
    found = [judge.model.variance(sentence, relax=False) for sentence, _ in pool]
    assert stages([outcome.name for outcome, _ in found]) == ["UNPARSABLE", "PARSED", "TOO_LONG"]
    for (outcome, total), (sentence, score) in zip(found, pool, strict=True):
        if outcome == Outcome.PARSED:
            assert 0 < score == pytest.approx(total / len(sentence.tokens))


def test_two_stage_takes_failures_then_fragile_sentences_then_the_rest():
    judge, pool = ranked("two-stage")

    def stage(sentence):
        full, bagged = (model.parse(sentence, relax=False).outcome for model in (judge.model, *judge.members))
        return "FRAGILE" if full == Outcome.PARSED != bagged else full.name

    assert stages([stage(sentence) for sentence, _ in pool]) == [
        "UNPARSABLE",
        "FRAGILE",
        "PARSED",
        "TOO_LONG",
    ]


def test_a_cutoff_loses_more_coverage_than_a_bag():
    def parsed(spec):
        [reduced] = ranked(spec)[0].members
        return sum(reduced.parse(sentence, relax=False).outcome == Outcome.PARSED for sentence in POOL)

    assert parsed("two-stage:reduce=cutoff") < parsed("two-stage")


def test_each_failed_member_casts_a_vote_of_its_own():
    judge, pool = ranked("committee:divergence=vote,size=3")
    for sentence, score in pool:
        if len(sentence.tokens) <= 15:
            best = [member.parse(sentence, relax=False).best(1) for member in judge.members]
            votes = Counter(trees[0][0] if trees else place for place, trees in enumerate(best))
            assert score == pytest.approx(
                -sum(count / 3 * log(count / 3) for count in votes.values()), abs=1e-9
            )


def test_jensen_shannon_over_lists_that_overlap():
    assert tree_jensen_shannon([{"a": 0.5, "b": 0.5}, {"b": 0.5, "c": 0.5}]) == pytest.approx(0.5 * log(2))


def test_reasons_name_what_the_grammar_lacks():
    method = configure(TASK, MODEL, "two-stage:balance=false")
    _, picks = run_round(method, LABELLED, LABELS, POOL, batch_size=5, rng=np.random.default_rng(0))
    for _, reasons in picks:
        assert reasons[0] == "the grammar cannot parse it"
        assert reasons[1].startswith("no labelled tree has")


def test_tree_entropy_can_leave_failures_to_the_formula():
    judge, pool = ranked("tree-entropy:unparsable_first=false")
    outcomes = [judge.model.parse(sentence, relax=False).outcome for sentence, _ in pool]
    failures = [
        score for (_, score), outcome in zip(pool, outcomes, strict=True) if outcome == Outcome.UNPARSABLE
    ]
    assert (outcomes[0], outcomes[-1], set(failures)) == (Outcome.PARSED, Outcome.TOO_LONG, {0})


@pytest.mark.parametrize("name", ["uncertainty", "coverage-uncertainty", "two-stage"])
def test_entropy_can_be_taken_over_the_likeliest_trees(name):
    judge, pool = ranked(f"{name}:n_best=2,relax=false")
    sentence, score = next(each for each in pool if 0 < each[1] < 100)
    (_, first), (_, second) = judge.model.parse(sentence, relax=False).best(2)
    share = first / (first + second)
    assert score == pytest.approx(-share * log(share) - (1 - share) * log(1 - share))


@pytest.mark.parametrize(
    ("options", "repeats"), [("smooth=false", "UNPARSABLE TOO_LONG"), ("relax=false", "")]
)
def test_assessing_a_parser_repeats_only_the_parses_that_relaxation_changes(options, repeats, monkeypatch):
    model = configure(TASK, f"{MODEL},{options}", "random").learner.fit(TASK, LABELLED, LABELS)
    pool = POOL.between(0, 30)
    expected, parse, calls = model.predict(pool), type(model).parse, []
    outcomes = [model.parse(sentence, relax=False).outcome.name for sentence in pool]
    assert {"PARSED", "UNPARSABLE"} <= set(outcomes)
    monkeypatch.setattr(
        type(model), "parse", lambda *given, relax: calls.append(1) or parse(*given, relax=relax)
    )
    assert assess(model, LABELLED, pool) == (expected, pytest.approx(100 * outcomes.count("PARSED") / 30))
    assert len(calls) == len(pool) + sum(map(outcomes.count, repeats.split()))


def test_assessing_a_smoothed_parser_gives_its_predictions():
    model = configure(TASK, MODEL, "random").learner.fit(TASK, LABELLED, LABELS)
    assert assess(model, LABELLED, POOL).predicted == model.predict(POOL)

"""The advice on stopping, on curves whose truth is known."""

import math

import numpy as np
import pytest

from skimcoat.models.structures import Record, Span
from skimcoat.models.tasks import TASKS
from skimcoat.selection import stopping
from skimcoat.selection.stopping import Estimate, Verdict
from skimcoat.selection.studies.runs import Run, advance
from skimcoat.selection.studies.study import Plan, Study
from support.samples import sample

SIZES = [1000, 1400, 2000, 2800, 4000]


def trend_of(slope, items, seed=0, sizes=SIZES):
    """Items of graded difficulty, on a curve that ends at 80."""
    rng = np.random.default_rng(seed)
    difficulty = rng.uniform(0, 100, items)
    right = [difficulty < 80 + slope * math.log2(size / sizes[-1]) for size in sizes]
    return stopping.trend(sizes, [np.column_stack([each, np.ones(items)]) for each in right], rng)


def verdict(change=None, trend=None, size=4000, coverage=None):
    return stopping.verdict(size, stopping.next_gain(change, trend), coverage)


def test_change_is_in_points_of_the_score():
    assert stopping.changed(TASKS["tags"], [("A", "B"), ("A", "A")], [("A", "B"), ("A", "B")]) == 25
    assert stopping.changed(TASKS["attachment"], [None, "noun", None], ["noun", "noun", None]) == 50
    one, other = Span(0, 1, "PER"), Span(1, 2, "PER")
    assert stopping.changed(TASKS["spans"], [(one,)], [(one, other)]) == pytest.approx(100 / 3)


def test_models_that_find_nothing_are_not_stable():
    assert stopping.changed(TASKS["spans"], [(), ()], [(), ()]) is None
    assert stopping.changed(TASKS["brackets"], [None], [None]) is None


def test_the_reference_is_near_half_the_size_whatever_the_batches():
    assert stopping.reference(range(1, 1001)) == 499
    assert stopping.reference([100, 5000]) == 0
    assert stopping.reference([5000, 5001, 5002]) is stopping.reference([10]) is None
    assert stopping.per_doubling(4, 100, 1600) < stopping.per_doubling(4, 100, 200) == 4


def test_the_interval_of_the_slope_holds_the_truth():
    intervals = [trend_of(3, 400, seed).slope.interval(0.95) for seed in range(100)]
    assert 88 <= sum(low < 3 < high for low, high in intervals) <= 99


def test_the_slope_alone_decides_only_with_enough_items():
    assert verdict(trend=trend_of(4, 2000)) is Verdict.GO_ON
    assert verdict(trend=trend_of(0, 2000)) is Verdict.STOP
    assert verdict(trend=trend_of(0, 10)) is Verdict.CANNOT_TELL


def test_stability_decides_without_evaluation_items():
    assert [verdict(change) for change in (15, 4.5, 1, None)] == [
        "go_on",
        "cannot_tell",
        "stop",
        "cannot_tell",
    ]


def test_few_items_or_low_coverage_hold_back_a_stop():
    assert verdict(1, size=100) is verdict(1, coverage=60) is Verdict.CANNOT_TELL
    assert verdict(1, coverage=95) is Verdict.STOP
    assert verdict(15, size=100, coverage=60) is Verdict.GO_ON


def test_a_target_one_gain_away_takes_one_doubling():
    def reach(target):
        return stopping.reach(target, 1000, 10_000, Estimate(80, 0.3), Estimate(2, 0.3))

    assert reach(82).low < reach(82).likely == pytest.approx(2000, rel=0.03)
    assert reach(82).likely < reach(82).high < reach(85).likely
    assert reach(75) == (1000, 1000, 1000, 1)
    assert (reach(99).likely, reach(99).chance) == (math.inf, 0)


def test_a_steep_curve_is_not_projected_past_100():
    assert stopping.reach(99, 40, 400, Estimate(56, 5), Estimate(15, 3)).chance < 0.01


def test_a_studys_run_can_be_advised_on():
    task = TASKS["tags"]
    records = [Record(tuple(each["tokens"]), tuple(each["label"])) for each in sample("tags")]
    plan = Plan(selectors=["random"], initial=20, batch=20, until=80, runs=1)
    study, run = Study.of(task, plan, records[:200], records[200:]), Run()
    advance(study, "random", 0, run, math.inf)
    sizes = [study.sizes[place] for place in study.checkpoints]
    trend = stopping.trend(sizes, run.tallies, np.random.default_rng(0))
    assert trend.slope.value == pytest.approx(np.polyfit(np.log2(sizes), run.scores, 1)[0], abs=0.2)
    assert verdict(trend=trend, size=80) is Verdict.GO_ON

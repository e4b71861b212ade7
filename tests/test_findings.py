"""The statistics and the rules behind the findings page, and the keeping of its studies."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from skimcoat.models.structures import Record
from skimcoat.models.tasks import TASKS
from skimcoat.selection.studies.folder import RunFolder
from skimcoat.selection.studies.study import Plan
from support.made_up import labelled_items


@pytest.fixture(scope="module")
def findings():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[1] / "benchmarks" / "findings")
        names = "corpora", "designs", "intervals", "rules"
        return SimpleNamespace(**{name: import_module(name) for name in names})


@pytest.mark.parametrize(("of_runs", "of_items"), [(0.01, 0), (0.03, 0), (0, 0.1), (0.02, 0.08)])
def test_a_lead_lies_in_its_interval_about_95_times_in_100(findings, of_runs, of_items):
    rng, totals, inside = np.random.default_rng(0), np.full((5, 100), 20.0), []
    for _ in range(400):
        noise = rng.normal(0, of_runs, (5, 1)) + rng.normal(0, of_items, 100) + rng.normal(0, 0.1, (5, 100))
        ours, theirs = (np.dstack([share * totals, totals]) for share in (0.52 + noise, 0.5))
        _, low, high = findings.intervals.score_difference([ours], [theirs])
        inside.append(low < 2 < high)
    assert 0.91 < np.mean(inside) < 0.99


@pytest.mark.parametrize(
    ("low", "high", "verdicts"),
    [
        (2, 3, "HOLDS HOLDS HOLDS FAILS"),
        (0.5, 3, "HOLDS UNDECIDED HOLDS FAILS"),
        (-0.5, 3, "UNDECIDED UNDECIDED HOLDS UNDECIDED"),
        (-2, 3, "UNDECIDED UNDECIDED UNDECIDED UNDECIDED"),
        (-0.5, 0.5, "FAILS FAILS HOLDS HOLDS"),
        (-2, 0.5, "FAILS FAILS UNDECIDED UNDECIDED"),
        (-3, -0.5, "FAILS FAILS FAILS FAILS"),
    ],
)
def test_an_interval_with_both_zero_and_a_lead_that_matters_decides_nothing(findings, low, high, verdicts):
    rules, lead = findings.rules, findings.intervals.Estimate((low + high) / 2, low, high)
    each = rules.is_ahead, rules.is_far_ahead, rules.is_not_behind, rules.is_level
    assert [rule(lead, 1).name for rule in each] == verdicts.split()


@pytest.mark.parametrize(
    ("ours", "as_figure", "as_saving"),
    [
        ((38, 30, 46), "HOLDS", "HOLDS"),
        ((26, 22, 34), "PARTLY", "PARTLY"),
        ((10, 0, 25), "FAILS", "FAILS"),
        ((10, 0, 35), "UNDECIDED", "UNDECIDED"),
        ((70, 65, 75), "FAILS", "HOLDS"),
        ((-np.inf, -np.inf, 35), "UNDECIDED", "UNDECIDED"),
    ],
)
def test_figures_and_savings_are_judged_with_their_intervals(findings, ours, as_figure, as_saving):
    rules, estimate = findings.rules, findings.intervals.Estimate(*ours)
    assert (rules.is_near(estimate, 40, 40).name, rules.saves_as_much(estimate, 40).name) == (
        as_figure,
        as_saving,
    )


def test_a_selector_that_stops_early_is_kept_and_compared_where_both_reach(findings, tmp_path):
    corpus, labels = labelled_items(TASKS["tags"], 80)
    records = [Record(sentence.tokens, label) for sentence, label in zip(corpus, labels, strict=True)]
    data = findings.corpora.Data("made up", TASKS["tags"], records[:60], records[60:])
    plan = Plan(model="tnt", selectors=["random", "uncertainty"], initial=10, batch=10, until=50, runs=2)
    whole, short = (findings.designs.Rounds("T", data, plan, stops) for stops in ({}, {"uncertainty": 30}))
    store = RunFolder(tmp_path)
    with ThreadPoolExecutor(1) as executor:
        whole.conduct(store, executor, 1)
        assert (short.steps_done(store), short.steps) == (10, 16)
        short.conduct(store, executor, 1)
    long, early = whole.load(store), short.load(store)
    assert early.lead("uncertainty", "random") == long.lead("uncertainty", "random", [20, 30])
    assert early.lead("uncertainty", "random") != long.lead("uncertainty", "random")

    curve = long.curves["uncertainty"]
    between = curve.tallies_at_costs(np.array([curve.costs[1, 1:3].mean()]))
    assert between[1] == pytest.approx(curve.tallies_at_sizes([20, 30])[1] / 2)

    one_item = np.eye(20)[:1] * 20
    [(_, scores)] = curve.resampled(np.array([[0, 1]]), one_item)
    right, total = curve.tallies_at_sizes([50])[:, 0].sum(axis=0)
    assert scores[:, -1].mean() == pytest.approx(100 * right / total)

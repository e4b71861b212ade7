"""What a round must do with every selector, for every learner that can serve it."""

import re
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest

from skimcoat.models.capabilities import Parses, Perturbable
from skimcoat.models.errors import InputError
from skimcoat.models.learners import LEARNERS
from skimcoat.models.learners.tnt import Tnt
from skimcoat.models.tasks import TASKS, get_task, tasks_of
from skimcoat.selection.rounds import configure, run_round
from skimcoat.selection.selectors import SELECTORS, selectors_for
from support.made_up import corpus_of, labelled_items

COMMITTEES = ["divergence=js", "ensemble=dirichlet", "ensemble=dirichlet,divergence=js"]
SPECS = [
    (task.name, learner.name, spec)
    for learner in LEARNERS.all
    for task in tasks_of(learner)
    for spec in [selector.name for selector in selectors_for(learner)]
    + [f"committee:size=3,{options}" for options in COMMITTEES]
    if "dirichlet" not in spec or issubclass(learner.model_class, Perturbable)
    # For parsers that is the default, which has run already.
    if not spec.endswith("size=3,divergence=js") or not issubclass(learner.model_class, Parses)
    # A network is slow to train, and to a selector it is a parser like the others.
    if learner.name != "chart"
    or (task.name, spec) in (("brackets", "gaps"), ("partial-brackets", "tree-entropy"))
]


@pytest.fixture(params=SPECS, ids="-".join)
def method(request):
    name, model, selector = request.param
    [task] = [each for each in TASKS.all if each.name == name]
    if selector == "committee" and model in ("collins", "pltig", "graph"):
        selector = "committee:size=2"
    return configure(task, "chart:size=8,effort=0.01" if model == "chart" else model, selector)


@pytest.fixture(scope="module")
def executor():
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        yield pool


def play(method, labelled=30, pool=120, seed=0, **options):
    corpus, labels = labelled_items(method.task, 200)
    rest = corpus.take(range(labelled, labelled + pool))
    options = {"batch_size": 10, "batches": 3, "rng": np.random.default_rng(seed), **options}
    return rest, run_round(method, corpus.take(range(labelled)), labels[:labelled], rest, **options)


@pytest.mark.parametrize(("labelled", "size"), [(30, 120), (1, 120), (0, 120), (30, 4), (30, 0), (0, 0)])
@pytest.mark.slow
def test_picks_are_distinct_and_each_has_a_reason(method, labelled, size):
    pool, (model, picks) = play(method, labelled, size)
    assert (model is None) == (labelled == 0)
    assert len({pick.index for pick in picks}) == len(picks) == min(30, size)
    for index, reasons in picks:
        assert 0 <= index < size
        assert reasons
        cited = " ".join(re.findall("“(.*?)”", " ".join(reasons))).split()
        assert set(cited) <= {*pool[index].tokens, "…"}
        assert not re.search("noun|verb", " ".join(reasons))


@pytest.mark.slow
def test_the_seed_decides_whatever_the_executor(method, executor):
    assert play(method)[1].picks == play(method)[1].picks == play(method, executor=executor)[1].picks


@pytest.mark.slow
def test_leaving_out_reasons_changes_no_pick(method):
    assert play(method, explain=False)[1].picks == [(index, []) for index, _ in play(method)[1].picks]


def test_each_batch_has_the_lengths_of_a_random_one(method):
    def lengths(selector):
        pool, (_, picks) = play(replace(method, selector=selector))
        strata = method.selector.strata(pool)
        return [Counter(strata[[pick.index for pick in picks[at : at + 10]]]) for at in (0, 10, 20)]

    random = configure(method.task, None, "random:balance=true").selector
    assert lengths(method.selector.model_copy(update={"balance": True})) == lengths(random)


@pytest.mark.parametrize("selector", ["gaps", "count", "committee"])
def test_shards_make_no_difference(selector, executor, monkeypatch):
    method = configure(get_task("tags"), "tnt", selector)
    whole = play(method, pool=75)[1].picks
    monkeypatch.setattr(Tnt, "window", 80)
    assert play(method, pool=75, executor=executor)[1].picks == whole


def test_a_pool_beyond_the_window_is_sampled_afresh(monkeypatch):
    method = configure(get_task("tags"), "tnt", "uncertainty:balance=false")
    monkeypatch.setattr(Tnt, "window", 80)
    windows = []
    for seed in (0, 1):
        pool, (_, picks) = play(method, pool=170, seed=seed, batches=8)
        windows.append({pick.index for pick in picks})
        assert all(re.search("“(.*?)”", reasons[0])[1] in pool[index].tokens for index, reasons in picks)
    assert len(windows[0]) == len(windows[1]) == 80 < len(windows[0] | windows[1])


def test_without_labels_gaps_covers_the_common_words_once():
    pool = corpus_of(*["the cat sat"] * 9, *["we ran off"] * 4, "the dog sat", "we sat", "odd rare words")
    method, rng = configure(get_task("tags"), None, None), np.random.default_rng(0)
    picks = run_round(method, corpus_of(), [], pool, batch_size=16, rng=rng).picks
    texts = [" ".join(pool[pick.index].tokens) for pick in picks]
    assert texts[0] != "odd rare words"
    assert len(set(texts[:4])) == 4
    assert "common in the pool" in picks[0].reasons[0]


def test_without_labels_other_picks_are_random_or_in_order():
    picks = play(configure(get_task("tags"), None, "uncertainty"), labelled=0)[1].picks
    assert [pick.index for pick in picks] != list(range(30))
    assert "no labels" in picks[0].reasons[0]
    picks = play(configure(get_task("tags"), None, "sequential"), labelled=0)[1].picks
    assert [pick.index for pick in picks] == list(range(30))


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
@pytest.mark.parametrize("spec", [None, "", "default"])
def test_no_names_mean_the_defaults(task, spec):
    method = configure(task, spec, spec)
    assert (method.learner.name, method.selector.name) == (task.default_model, task.default_selector)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("count", "cannot work with the model 'logistic'. Choose from gaps, uncertainty, committee"),
        ("comittee", "nearest is 'committee'"),
        ("committee:size=1", "size: .* 2"),
        ("committee:ensemble=boosting", "'bagging' or 'dirichlet'"),
    ],
)
def test_an_impossible_selector_is_refused_with_the_fix(spec, message):
    with pytest.raises(InputError, match=message):
        configure(get_task("attachment"), None, spec)


def test_every_model_selector_and_option_is_documented():
    research = Path(__file__).parents[2] / "docs" / "research"
    page = "".join((research / name).read_text(encoding="utf-8") for name in ("methods.md", "parsers.md"))
    for choice in (*LEARNERS.all, *SELECTORS.all):
        for name in (choice.name, *choice.model_fields):
            assert f"`{name}`" in page

"""Runs, their pairing and their resumption."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from skimcoat.models.learners import LEARNERS
from skimcoat.models.scoring import evaluate
from skimcoat.models.structures import Record
from skimcoat.models.tasks import TASKS
from skimcoat.selection.studies import conduct as conducting
from skimcoat.selection.studies.conduct import conduct, total_rounds
from skimcoat.selection.studies.folder import RunFolder
from skimcoat.selection.studies.report import report_html
from skimcoat.selection.studies.study import Plan, Study
from skimcoat.selection.studies.summary import summarise
from support.made_up import labelled_items


def study_of(task="tags", test=0, **plan):
    corpus, labels = labelled_items(TASKS[task], 90 + test)
    records = [Record(sentence.tokens, label) for sentence, label in zip(corpus, labels, strict=True)]
    plan = {"selectors": ["random", "default"], "initial": 10, "batch": 20, "runs": 3, **plan}
    return Study.of(TASKS[task], Plan(**plan), records[:90], records[90:])


def play(study, folder, report=lambda done: None, workers=1):
    with ThreadPoolExecutor(1) as executor:
        return conduct(study, executor, workers, RunFolder(folder), report)


def essence(results):
    return {name: [(run.chosen, run.scores, run.coverages) for run in runs] for name, runs in results.items()}


@pytest.mark.parametrize(
    ("task", "today", "tomorrow"),
    [("attachment", "backoff", "logistic"), ("tags", "tnt", "crf"), ("spans", "tnt", "crf")],
)
def test_one_model_is_trained_on_the_picks_of_another(task, today, tomorrow, tmp_path):
    [alone] = play(study_of(task, 30, model=today, selectors=["uncertainty"], runs=1), tmp_path)[
        "uncertainty"
    ]
    study = study_of(task, 30, model=tomorrow, selectors=["uncertainty", f"uncertainty@{today}"], runs=1)
    results = play(study, tmp_path)
    [own], [borrowed] = results.values()
    assert borrowed.chosen == alone.chosen != own.chosen
    known, test = borrowed.chosen[:30], study.split(0).test
    model = study.learner.fit(study.task, study.corpus.take(known), [study.labels[i] for i in known])
    expected = evaluate(study.task, [study.labels[i] for i in test], model.predict(study.corpus.take(test)))
    assert borrowed.scores[1] == expected["score"]
    assert borrowed.scores != alone.scores
    summary = summarise(study, results).model_copy(update={"winner": f"uncertainty@{today}"})
    assert (summary.model, summary.winning_method) == (tomorrow, ("uncertainty", today))


@pytest.mark.parametrize("task", TASKS)
def test_each_score_is_that_of_a_model_trained_on_the_picks_so_far(task, tmp_path):
    study = study_of(task)
    results = play(study, tmp_path)
    assert study.sizes == [10, 30, 50, 60]
    for number, run in enumerate(results["default"]):
        pool, _, test = study.split(number)
        assert sorted(run.chosen) == pool.tolist()
        assert run.chosen[:10] == results["random"][number].chosen[:10]
        known = run.chosen[:30]
        model = study.method("default").learner.fit(
            study.task, study.corpus.take(known), [study.labels[i] for i in known]
        )
        expected = evaluate(
            study.task, [study.labels[i] for i in test], model.predict(study.corpus.take(test))
        )
        assert run.scores[1] == pytest.approx(expected["score"])
    summary = summarise(study, results)
    assert summary.comparisons[0].p[0] == 1
    assert report_html(summary).count("<svg") == 3


def test_folds_are_disjoint_and_cover_the_data():
    splits = [study_of().split(run) for run in range(3)]
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(90))
    assert not any(np.isin(split.test, split.pool).any() for split in splits)


def test_coverage_and_cost_equal_a_plain_count(tmp_path):
    study = study_of(test=30, until=30, runs=1, selectors=["uncertainty"])
    [run] = (results := play(study, tmp_path))["uncertainty"]
    words = [word for place in run.chosen for word in study.corpus[place].tokens]
    tested = [word for place in range(90, 120) for word in study.corpus[place].tokens]
    assert run.coverages[-1] == pytest.approx(100 * np.mean([word in words for word in tested]))
    assert summarise(study, results).selectors[0].cost[-1] == len(words)


def test_a_pool_as_small_as_the_batch_leaves_nothing_to_select(tmp_path):
    results = play(study_of(pool_size=20, until=50), tmp_path)
    assert [set(run.chosen) for run in results["random"]] == [set(run.chosen) for run in results["default"]]


def test_a_pool_size_beyond_the_models_window_is_scored_whole(tmp_path, monkeypatch):
    study = study_of(model="tnt", selectors=["uncertainty"], pool_size=50, until=30)
    whole = play(study, tmp_path / "whole")
    monkeypatch.setattr(LEARNERS["tnt"], "window", 20)
    assert essence(play(study, tmp_path / "narrow")) == essence(whole)


def test_an_interrupted_study_resumes_and_gives_the_same_curves(tmp_path, monkeypatch):
    study = study_of(selectors=["committee:size=2", "gaps"])
    whole = play(study, tmp_path / "whole")

    def interrupt(done):
        if done >= 9:
            raise KeyboardInterrupt

    monkeypatch.setattr(conducting, "_TIME_SLICE_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        play(study, tmp_path / "broken", interrupt)
    seen = []
    assert essence(play(study, tmp_path / "broken", seen.append, workers=3)) == essence(whole)
    assert (seen[0], seen[-1]) == (9, total_rounds(study))


@pytest.mark.parametrize("change", [{"seed": 1}, {"model": "tnt"}, {"pool_size": 25}, {"test": 5}])
def test_another_study_does_not_take_up_the_runs_in_its_folder(tmp_path, change):
    play(study_of(), tmp_path)
    seen = []
    play(study_of(**change), tmp_path, seen.append)
    assert seen[0] == 0


@pytest.mark.parametrize("task", TASKS)
def test_corrections_are_counted_against_the_model_of_the_moment(task, tmp_path):
    plain = play(study_of(task, 10, runs=1), tmp_path)
    study = study_of(task, 10, runs=1, cost="corrections")
    results = play(study, tmp_path)
    assert essence(results) == essence(plain)
    [run], corrections = results["default"], study.task.scorer.corrections
    labels = [study.labels[index] for index in run.chosen]
    assert run.corrections[0] == corrections(labels[0], None)
    for known, end in ((4, 8), (8, 10), (10, 30)):
        model = study.with_pool(study.learner, 0).fit(
            study.task, study.corpus.take(run.chosen[:known]), labels[:known]
        )
        suggested = model.predict(study.corpus.take(run.chosen[known:end]))
        assert run.corrections[known:end] == list(map(corrections, labels[known:end], suggested))
    summary = summarise(study, results)
    assert summary.selectors[1].cost == [sum(run.corrections[:size]) for size in study.sizes]
    assert "Cost in corrections" in report_html(summary)


def test_a_fold_keeps_a_document_together_unless_that_is_larger_than_a_fold():
    corpus, labels = labelled_items(TASKS["tags"], 90)
    names = ["book"] * 40 + [str(index // 6) for index in range(42)] + [None] * 8
    records = [
        Record(sentence.tokens, label, extra={"document": name})
        for sentence, label, name in zip(corpus, labels, names, strict=True)
    ]
    study = Study.of(TASKS["tags"], Plan(selectors=["random"], initial=10, runs=3), records)
    splits = [study.split(run) for run in range(3)]
    assert sorted(index for split in splits for index in split.test) == list(range(90))
    for pool, _, test in splits:
        assert {names[index] for index in pool} & {names[index] for index in test} <= {"book", None}
        assert len(pool) == study.pool_items == 60


def test_only_runs_of_the_same_version_are_resumed(tmp_path):
    study = study_of("attachment", model="backoff", selectors=["random"], runs=1)

    def rounds_kept(version):
        reports = []
        with ThreadPoolExecutor(1) as executor:
            conduct(study, executor, 1, RunFolder(tmp_path), reports.append, version)
        return reports[0]

    assert list(map(rounds_kept, "112")) == [0, total_rounds(study), 0]

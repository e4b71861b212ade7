"""Chapter 4 of the thesis, and Hwa's hybrid."""

from pathlib import Path

import numpy as np
from claims import Claim, beats, near, saves
from corpora import ppattach
from designs import Design, Rounds
from intervals import Estimate, mean_of_runs, resampling_runs
from page import Plot, Results, Section
from results import Finished

from skimcoat.models.capabilities import PREPOSITION, TUPLES
from skimcoat.selection.studies.savings import Curves, cost_to_reach
from skimcoat.selection.studies.study import Plan

BEST, WORST = "committee", "committee:ensemble=dirichlet,divergence=js"
COMMITTEES = {
    "bagging, vote": BEST,
    "bagging, JS": "committee:divergence=js",
    "Dirichlet, vote": "committee:ensemble=dirichlet",
    "Dirichlet, JS": WORST,
}
UNCERTAINTY_STD, COMMITTEE_STD = "uncertainty:unknown=ignore", "committee:unknown=ignore"
SHARES_OF_OF = {
    "`random`": ("random", 26.5),
    "bagging, vote": (BEST, 2.9),
    "bagging, JS": (COMMITTEES["bagging, JS"], 3.0),
    "Dirichlet, vote": (COMMITTEES["Dirichlet, vote"], 15.5),
    "Dirichlet, JS": (WORST, 24.3),
    "`uncertainty`": ("uncertainty", 2.9),
}
LABELS = 10_000
"""The size that §4.1.2 and table 4.2 speak of."""
INTRODUCTION = (
    "The task is to attach a prepositional phrase to the verb or to the noun. The model is `backoff`, and "
    "the score is accuracy. The thesis has two ways to treat a preposition that has no label yet: ALT "
    "prefers it, and STD ignores it. A committee has ten members, made by bagging or by Dirichlet sampling. "
    "Their disagreement is measured by vote entropy or by Jensen-Shannon divergence (JS)."
)


def designs(corpora: Path) -> list[Design]:
    def plan(*selectors: str, runs: int, **sizes: int) -> Plan:
        return Plan(model="backoff", selectors=selectors, runs=runs, **sizes)

    data, counted = ppattach(corpora), [name for name, _ in SHARES_OF_OF.values()]
    every = "random", "uncertainty", UNCERTAINTY_STD, COMMITTEE_STD, *COMMITTEES.values()
    stops = {name: LABELS for name in counted if name not in ("random", BEST)}
    return [
        Rounds("A1", data, plan(*every, runs=4)),
        Rounds("A2", data, plan("uncertainty", initial=1, batch=1, until=100, runs=10)),
        Rounds("A3", data, plan("random", initial=1, batch=25, until=2501, runs=10)),
        Rounds("A4", data, plan(*counted, initial=1000, runs=3), stops),
        Rounds("A5", data, plan("random", "hybrid", initial=500, batch=500, runs=10)),
    ]


def section(results: Results) -> Section:
    small, large, hwa = results["A1"], results["A4"], results["A5"]
    claims = [
        *_order(small),
        *_coverage(results["A2"], results["A3"]),
        _shares(large),
        Claim("`hybrid` saves 44% of the labels", "Hwa", hwa.name, [saves(hwa, "hybrid", 44)]),
    ]
    curves = {
        "random": "random",
        "uncertainty ALT": "uncertainty",
        "uncertainty STD": UNCERTAINTY_STD,
        "bagging, vote": BEST,
        "Dirichlet, JS": WORST,
    }
    return Section(
        "Attachment", INTRODUCTION, claims, [Plot("attachment", small, curves, skip=4)], [(large, BEST)]
    )


def _order(study: Finished) -> list[Claim]:
    early = study.sizes("random", "uncertainty", end=LABELS)
    others = {label: name for label, name in COMMITTEES.items() if name != BEST}
    better = {label: name for label, name in COMMITTEES.items() if name != WORST}
    return [
        Claim(
            "ALT beats STD for uncertainty",
            "§4.1",
            study.name,
            [beats(study, "uncertainty", UNCERTAINTY_STD)],
        ),
        Claim(
            "ALT beats STD for committees",
            "§4.2.1",
            study.name,
            [beats(study, BEST, COMMITTEE_STD, "bagging, vote")],
        ),
        Claim(
            f"From a small start, `random` beats uncertainty up to {LABELS:,} labels",
            "§4.1.2",
            study.name,
            [
                beats(study, "random", "uncertainty", "over ALT", early),
                beats(study, "random", UNCERTAINTY_STD, "over STD", early),
            ],
        ),
        Claim(
            "Bagging with vote entropy is the best committee",
            "§4.2.2",
            study.name,
            [beats(study, BEST, name, f"over {label}") for label, name in others.items()],
        ),
        Claim(
            "Every other committee beats Dirichlet sampling with JS",
            "§4.2.2",
            study.name,
            [beats(study, name, WORST, label) for label, name in better.items()],
        ),
    ]


def _coverage(one_by_one: Finished, at_random: Finished) -> list[Claim]:
    return [
        Claim(
            "From one example, ALT knows the prepositions of 99% of the test items after 39 labels",
            "§4.1.1",
            one_by_one.name,
            near({"": (_labels_to_cover(one_by_one), 39)}),
        ),
        Claim(
            "`random` needs about 1,000 labels for that",
            "§4.1.1",
            at_random.name,
            near({"": (_labels_to_cover(at_random), 1000)}),
        ),
    ]


def _labels_to_cover(study: Finished) -> Estimate:
    curve = study.baseline
    coverage = Curves(curve.points.costs, np.array([run.coverages for run in curve.runs]))
    return resampling_runs(lambda runs: cost_to_reach(coverage.of(runs), 99), len(curve.runs))


def _shares(study: Finished) -> Claim:
    [[column]] = TUPLES[PREPOSITION]
    is_of = np.array([record.tokens[column] == "of" for record in study.data.train])
    figures = {}
    for label, (name, published) in SHARES_OF_OF.items():
        shares = [100 * is_of[run.chosen[:LABELS]].mean() for run in study.curves[name].runs]
        figures[label] = mean_of_runs(shares), published
    published = ", ".join(str(share) for _, share in SHARES_OF_OF.values())
    text = f'Of {LABELS:,} labelled items, the percentages with "of" are {published}, in the order given here'
    return Claim(text, "table 4.2", study.name, near(figures, "{:.1f}"))

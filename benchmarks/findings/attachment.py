"""Chapter 4 of the thesis, and Hwa's hybrid."""

import numpy as np
from lab import Finished, Lab
from page import Plot, Section, Target
from rules import Claim, beats, near, saves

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


def section(lab: Lab) -> Section:
    data = lab.read("ppattach", "attachment", "ppattach/train.txt", "ppattach/dev.txt", "ppattach/test.txt")

    def conduct(name: str, *selectors: str, **sizes: int) -> Finished:
        return lab.conduct(name, data, Plan(model="backoff", selectors=selectors, **sizes))

    small = conduct(
        "A1", "random", "uncertainty", UNCERTAINTY_STD, COMMITTEE_STD, *COMMITTEES.values(), runs=3
    )
    one_by_one = conduct("A2", "uncertainty", initial=1, batch=1, until=100, runs=3)
    at_random = conduct("A3", "random", initial=1, batch=25, until=2501)
    shares = conduct("A4", *(name for name, _ in SHARES_OF_OF.values()), initial=1000, until=10_000, runs=1)
    hwa = conduct("A5", "random", "hybrid", initial=500, batch=500)
    large = conduct("A6", "random", BEST, initial=1000, runs=3)
    curves = {
        "random": "random",
        "uncertainty ALT": "uncertainty",
        "uncertainty STD": UNCERTAINTY_STD,
        "bagging, vote": BEST,
        "Dirichlet, JS": WORST,
    }
    return Section(
        "Attachment",
        "ALT prefers unknown prepositions, and STD ignores them. Committees have ten members.",
        [*_order(small), *_coverage(one_by_one, at_random), _shares(shares), _hybrid(hwa)],
        [Plot("attachment", small, curves, skip=4)],
        [Target(large, BEST, 40)],
    )


def _order(study: Finished) -> list[Claim]:
    first_half = slice(sum(study.study.sizes[round_] <= 10_000 for round_ in study.study.checkpoints[1:]))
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
            "From a small start, `random` beats uncertainty for long: up to 10,000 labels",
            "§4.1.2",
            study.name,
            [
                beats(study, "random", "uncertainty", "over ALT", first_half),
                beats(study, "random", UNCERTAINTY_STD, "over STD", first_half),
            ],
        ),
        Claim(
            "Bagging with vote entropy is the best committee",
            "§4.2.2",
            study.name,
            [beats(study, BEST, name, f"over {label}") for label, name in others.items()],
        ),
        Claim(
            "Dirichlet with JS is the worst: the others beat it",
            "§4.2.2",
            study.name,
            [beats(study, name, WORST, label) for label, name in better.items()],
        ),
    ]


def _coverage(one_by_one: Finished, at_random: Finished) -> list[Claim]:
    return [
        Claim(
            "From one example, ALT reaches 99% coverage after about 39 labels",
            "§4.1.1",
            one_by_one.name,
            near({"": (_labels_to_cover(one_by_one, "uncertainty"), 39)}),
        ),
        Claim(
            "`random` needs about 1,000",
            "§4.1.1",
            at_random.name,
            near({"": (_labels_to_cover(at_random, "random"), 1000)}),
        ),
    ]


def _labels_to_cover(study: Finished, selector: str) -> float:
    found = study[selector]
    return cost_to_reach(Curves(np.array([found.cost]), np.array([found.coverage.mean])), 99)


def _shares(study: Finished) -> Claim:
    [[place]] = TUPLES[PREPOSITION]
    is_of = np.array([record.tokens[place] == "of" for record in study.data.train])
    figures = {
        label: (100 * np.mean([is_of[run.chosen] for run in study.results[name]]), published)
        for label, (name, published) in SHARES_OF_OF.items()
    }
    published = ", ".join(str(share) for _, share in SHARES_OF_OF.values())
    text = f'Of 10,000 labelled items, the percentages with "of" are {published}'
    return Claim(text, "table 4.2", study.name, near(figures, decimals=1))


def _hybrid(study: Finished) -> Claim:
    return Claim("`hybrid` saves 44%", "Hwa", study.name, [saves(study, "hybrid", 44)])

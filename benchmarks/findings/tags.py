"""Sections 5.2 to 5.5 of the thesis."""

from pathlib import Path

from claims import Claim, beats, matches, ranked
from corpora import ewt
from designs import Design, Rounds
from page import Plot, Results, Section
from results import Finished

from skimcoat.selection.studies.study import Plan

FIVE, TEN, BOTH = "committee:size=5", "committee:size=10", "count-uncertainty"
COMMITTEES = {
    FIVE: "bagging, vote",
    "committee:size=5,divergence=js": "bagging, JS",
    "committee:size=5,ensemble=dirichlet": "Dirichlet, vote",
    "committee:size=5,ensemble=dirichlet,divergence=js": "Dirichlet, JS",
    TEN: "bagging, vote, ten members",
}
CURVES = {name: name for name in ("random", "uncertainty", "count", BOTH)} | {"committee": FIVE}
INTRODUCTION = (
    "The task is part-of-speech tagging with Penn tags (XPOS), as in the thesis. The model is the trigram "
    "tagger `tnt`, and the score is accuracy. `count` picks sentences with unknown words and unseen tag "
    "trigrams, and `count-uncertainty` joins it with `uncertainty`. Committees have five members, unless ten "
    "are named."
)


def thesis_plan(*selectors: str) -> Plan:
    return Plan(model="tnt", selectors=["random", *selectors], until=3000, pool_size=1000, runs=5)


def designs(corpora: Path) -> list[Design]:
    return [
        Rounds("T1", ewt(corpora, "XPOS"), thesis_plan("uncertainty", "count", BOTH, *COMMITTEES)),
        Rounds("T2", ewt(corpora, "UPOS"), Plan(model="tnt", selectors=["random", BOTH], until=3000)),
    ]


def section(results: Results) -> Section:
    penn = results["T1"]
    return Section(
        "Tags", INTRODUCTION, _claims(penn), [Plot("tags", penn, CURVES, skip=4)], [(results["T2"], BOTH)]
    )


def _claims(study: Finished) -> list[Claim]:
    selectors = ranked(study, study.plan.selectors[1:])
    best = ranked(study, COMMITTEES)[0]
    weakest = COMMITTEES.get(selectors[-1], f"`{selectors[-1]}`")
    return [
        Claim(
            "Every selector beats `random`",
            "§5.2–5.4",
            study.name,
            [beats(study, selectors[-1], "random", f"the weakest of {len(selectors)}, {weakest}")],
        ),
        Claim(
            "`count` matches `uncertainty`", "§5.4.1", study.name, [matches(study, "count", "uncertainty")]
        ),
        Claim(
            f"`{BOTH}` beats both",
            "§5.4.1",
            study.name,
            [beats(study, BOTH, name, f"over `{name}`") for name in ("count", "uncertainty")],
        ),
        Claim(
            f"`{BOTH}` matches the best committee",
            "§5.4.1",
            study.name,
            [matches(study, BOTH, best, f"over {COMMITTEES[best]}")],
        ),
        Claim("A committee of five matches one of ten", "§5.3.1", study.name, [matches(study, FIVE, TEN)]),
    ]

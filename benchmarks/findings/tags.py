"""Sections 5.2 to 5.5 of the thesis."""

from lab import Data, Finished, Lab
from page import Plot, Section, Target
from rules import Claim, beats, matches, ranked

from skimcoat.selection.studies.study import Plan

FIVE, TEN, BOTH = "committee:size=5", "committee:size=10", "count-uncertainty"
COMMITTEES = {
    FIVE: "bagging, vote",
    "committee:size=5,divergence=js": "bagging, JS",
    "committee:size=5,ensemble=dirichlet": "Dirichlet, vote",
    "committee:size=5,ensemble=dirichlet,divergence=js": "Dirichlet, JS",
    TEN: "bagging, vote, ten members",
}


def read_ewt(lab: Lab, column: str) -> Data:
    return lab.read(f"ewt, {column}", "tags", "ewt/train.conllu", "ewt/test.conllu", label_column=column)


def thesis_plan(*selectors: str, runs: int) -> Plan:
    return Plan(model="tnt", selectors=["random", *selectors], until=3000, pool_size=1000, runs=runs)


def section(lab: Lab) -> Section:
    plan = thesis_plan("uncertainty", "count", BOTH, *COMMITTEES, runs=3)
    penn = lab.conduct("T1", read_ewt(lab, "XPOS"), plan)
    plan = Plan(model="tnt", selectors=["random", "uncertainty", BOTH], until=3000)
    universal = lab.conduct("T2", read_ewt(lab, "UPOS"), plan)
    curves = {name: name for name in ("random", "uncertainty", "count", BOTH)} | {"committee": FIVE}
    return Section(
        "Tags",
        "The claims are measured on Penn tags (XPOS), as in the thesis. Committees have five members, "
        "unless ten are named.",
        _claims(penn),
        [Plot("tags", penn, curves, skip=4)],
        [Target(universal, BOTH, 30)],
    )


def _claims(study: Finished) -> list[Claim]:
    selectors = ranked(study, study.study.plan.selectors[1:])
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
            "`count-uncertainty` beats both",
            "§5.4.1",
            study.name,
            [beats(study, BOTH, name, f"over `{name}`") for name in ("count", "uncertainty")],
        ),
        Claim(
            "It matches the best committee",
            "§5.4.1",
            study.name,
            [matches(study, BOTH, best, f"over {COMMITTEES[best]}")],
        ),
        Claim("Five members match ten", "§5.3.1", study.name, [matches(study, FIVE, TEN)]),
    ]

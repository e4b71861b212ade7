"""Hwa's cross-parser experiment, for tags and spans: do one model's picks serve another?"""

from pathlib import Path

from claims import Claim, beats_at_equal_cost, with_saving
from corpora import ewt, swahili_ner
from designs import Design, Rounds
from page import Plot, Results, Section
from results import Finished

from skimcoat.selection.studies.study import Plan

OWN, BORROWED = "uncertainty", "uncertainty@tnt"
PLAN = Plan(model="crf:pool=false", selectors=["random", BORROWED, OWN], until=2000, runs=5)
INTRODUCTION = (
    "Hwa asked whether sentences that were chosen for one parser also serve another. Here we put her "
    f"question to two taggers. `tnt` or `crf` selects by `uncertainty`, and `{PLAN.model}` is trained on the "
    "picks and scored. Leads compare equal numbers of tokens. Savings are in tokens, against `random`."
)


def designs(corpora: Path) -> list[Design]:
    return [Rounds("R1", ewt(corpora, "UPOS"), PLAN), Rounds("R2", swahili_ner(corpora), PLAN)]


def section(results: Results) -> Section:
    curves = {"random": "random", "chosen by tnt": BORROWED, "chosen by crf": OWN}
    claims = [*_claims(results["R1"]), *_claims(results["R2"])]
    plot = Plot("reuse", results["R1"], curves, skip=4)
    return Section("Selecting with one model for another", INTRODUCTION, claims, [plot])


def _claims(study: Finished) -> list[Claim]:
    def claim(text: str, selector: str, rival: str) -> Claim:
        part = with_saving(beats_at_equal_cost(study, selector, rival), study, selector)
        return Claim(f"On {study.data.name}, {text}", "after Hwa", study.name, [part])

    return [
        claim("the picks of `tnt` beat `random`", BORROWED, "random"),
        claim("the picks of `crf` itself beat those of `tnt`", OWN, BORROWED),
    ]

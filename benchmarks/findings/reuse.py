"""Hwa's cross-parser experiment, for tags and spans: do one model's picks serve another?"""

from lab import Finished, Lab
from page import Plot, Section
from rules import Claim, beats_with_saving
from tags import read_ewt

from skimcoat.selection.studies.study import Plan

OWN, BORROWED = "uncertainty", "uncertainty@tnt"
PLAN = Plan(model="crf", selectors=["random", BORROWED, OWN], until=2000, runs=4)


def section(lab: Lab) -> Section:
    entities = lab.read("swahili-ner", "spans", "swahili-ner/train.txt", "swahili-ner/test.txt")
    studies = [lab.conduct("R1", read_ewt(lab, "UPOS"), PLAN), lab.conduct("R2", entities, PLAN)]
    curves = {"random": "random", "chosen by tnt": BORROWED, "chosen by crf": OWN}
    return Section(
        "`tnt`'s choices used to train `crf`",
        "Hwa asked whether sentences chosen for one parser also serve another. Here the question is put to "
        "the taggers, [in one study](studies.md#selecting-with-one-model-for-another) for each corpus. Both "
        "select by `uncertainty`, and every score is `crf`'s. Savings are in tokens, against `random`.",
        [claim for study in studies for claim in _claims(study)],
        [Plot("reuse", studies[0], curves, skip=4)],
    )


def _claims(study: Finished) -> list[Claim]:
    name = study.data.name
    return [
        Claim(
            f"On {name}, another model's choices beat `random`",
            "Hwa",
            study.name,
            [beats_with_saving(study, BORROWED, "random")],
        ),
        Claim(
            "The model's own choices beat those", "Hwa", study.name, [beats_with_saving(study, OWN, BORROWED)]
        ),
    ]

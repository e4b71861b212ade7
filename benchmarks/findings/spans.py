"""Section 5.6 of the thesis: named entities, and whether the size of the tag set decides the winner."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from claims import Claim, Part, beats, judged, matches, ranked
from corpora import Data, ewt, swahili_ner
from designs import Design, Rounds
from page import Plot, Results, Section
from results import Finished
from rules import is_far_ahead
from tags import BOTH, CURVES, FIVE, thesis_plan

from skimcoat.models.structures import Record, Span
from skimcoat.models.tasks.spans import OUTSIDE, Spans, SpansCodec

RIVALS = {"count": "`count`", FIVE: "`committee`"}
COARSE = {"NN": "NOUN", "VB": "VERB", "JJ": "ADJ", "RB": "ADV"}
"""By the first two letters of a Penn tag. All else is OTHER."""
INTRODUCTION = (
    "The task is to find named entities, with `tnt`, and the score is F1. The committee has five bagged "
    "members and uses vote entropy. The thesis explains its result here by the small number of tags, and "
    "tests that in two ways. It merges the parts of speech into five tags. And it extends the entity tags, "
    "so that a token outside any entity also tells whether the two tokens on each side are in one."
)


class ExtendedCodec(SpansCodec):
    """An outside token's tag tells of the two tokens on each side: entity (N), outside (O) or none (X)."""

    def to_tags(self, label: tuple[Span, ...], length: int) -> Sequence[str]:
        tags = super().to_tags(label, length)
        kinds = "XX" + "".join("O" if tag == OUTSIDE else "N" for tag in tags) + "XX"
        return [
            f"{kinds[place : place + 2]}-O-{kinds[place + 3 : place + 5]}" if tag == OUTSIDE else tag
            for place, tag in enumerate(tags)
        ]

    def from_tags(self, tags: Sequence[str]) -> tuple[Span, ...]:
        return super().from_tags([OUTSIDE if tag[2:5] == "-O-" else tag for tag in tags])


class ExtendedSpans(Spans):
    codec = ExtendedCodec()


def designs(corpora: Path) -> list[Design]:
    entities, plan = swahili_ner(corpora), thesis_plan("uncertainty", *RIVALS)
    return [
        Rounds("S1", entities, thesis_plan("uncertainty", *RIVALS, BOTH)),
        Rounds("S2", _coarse(ewt(corpora, "XPOS")), plan),
        Rounds("S3", entities._replace(name="swahili-ner, extended tags", task=ExtendedSpans()), plan),
    ]


def section(results: Results) -> Section:
    plain, coarse, extended = results["S1"], results["S2"], results["S3"]
    rivals = RIVALS | {BOTH: f"`{BOTH}`"}
    claims = [
        Claim("`uncertainty` wins on named entities", "§5.6", plain.name, _wins(plain, rivals)),
        Claim("It beats `count` and `committee` widely", "§5.6", plain.name, [_margin(plain)]),
        Claim("It also wins on the five parts of speech", "§5.6", coarse.name, _wins(coarse, RIVALS)),
        Claim(
            "With the extended entity tags, it loses its lead over `committee`",
            "§5.6",
            f"{plain.name}, {extended.name}",
            [
                beats(plain, "uncertainty", FIVE, "it leads with plain tags"),
                matches(extended, FIVE, "uncertainty", "`committee` matches it with extended tags"),
            ],
        ),
    ]
    return Section("Spans", INTRODUCTION, claims, [Plot("spans", plain, CURVES, skip=4)])


def _coarse(data: Data) -> Data:
    def collapsed(records: Sequence[Record]) -> list[Record]:
        return [
            replace(record, label=tuple(COARSE.get(tag[:2], "OTHER") for tag in record.label))
            for record in records
        ]

    return Data("ewt, five tags", data.task, collapsed(data.train), collapsed(data.test))


def _wins(study: Finished, rivals: dict[str, str]) -> list[Part]:
    return [beats(study, "uncertainty", name, f"over {label}") for name, label in rivals.items()]


def _margin(study: Finished) -> Part:
    rival = ranked(study, RIVALS)[0]
    return judged(is_far_ahead, study, study.lead("uncertainty", rival), f"over the better, {RIVALS[rival]}")

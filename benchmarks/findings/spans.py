"""Section 5.6 of the thesis: named entities, and whether the size of the tag set decides the winner."""

from collections.abc import Sequence
from dataclasses import replace

from lab import Data, Finished, Lab
from page import Plot, Section
from rules import Claim, Part, beats, graded, is_narrow, lead, matches, ranked
from tags import BOTH, FIVE, read_ewt, thesis_plan

from skimcoat.models.structures import Record, Span
from skimcoat.models.tasks.spans import OUTSIDE, Spans, SpansCodec

RIVALS = {"count": "`count`", FIVE: "`committee`"}
COARSE = {"NN": "NOUN", "VB": "VERB", "JJ": "ADJ", "RB": "ADV"}
"""By the first two letters of a Penn tag. All else is OTHER."""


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


def section(lab: Lab) -> Section:
    data = lab.read("swahili-ner", "spans", "swahili-ner/train.txt", "swahili-ner/test.txt")
    plain = lab.conduct("S1", data, thesis_plan("uncertainty", *RIVALS, BOTH, runs=5))
    plan = thesis_plan("uncertainty", *RIVALS, runs=3)
    coarse = lab.conduct("S2", _coarse(read_ewt(lab, "XPOS")), plan)
    data = data._replace(name="swahili-ner, extended tags", task=ExtendedSpans())
    extended = lab.conduct("S3", data, plan, subfolder="extended")
    rivals = RIVALS | {BOTH: f"`{BOTH}`"}
    claims = [
        Claim("`uncertainty` wins on named entities", "§5.6", plain.name, _wins(plain, rivals)),
        Claim(
            "Its margin is wide: no lead over `count` or `committee` is narrow",
            "§5.6",
            plain.name,
            [_margin(plain)],
        ),
        Claim("It also wins on five coarse POS tags", "§5.6", coarse.name, _wins(coarse, RIVALS)),
        Claim(
            "It loses its lead on the extended entity tags: it had one, and now `committee` matches it",
            "§5.6",
            f"{plain.name}, {extended.name}",
            [
                beats(plain, "uncertainty", FIVE, "its lead before"),
                matches(extended, FIVE, "uncertainty", "the committee's now"),
            ],
        ),
    ]
    curves = {name: name for name in ("random", "uncertainty", "count", BOTH)} | {"committee": FIVE}
    return Section(
        "Spans",
        "The committee is five bagged members with vote entropy. The extended tags split O by whether the "
        "two tokens on each side are in an entity.",
        claims,
        [Plot("spans", plain, curves, skip=4)],
    )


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
    found, whole = lead(study, "uncertainty", rival), lead(study, "uncertainty", "random")
    wide = found.points > 0 and not is_narrow(study, "uncertainty", rival)
    figure = f"over {RIVALS[rival]}: {found.points / whole.points:.0%} of its lead over `random`"
    return Part(figure.replace("-", "−"), graded(wide and found.significant, wide), found.p)

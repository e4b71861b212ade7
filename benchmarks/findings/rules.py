"""How figures become verdicts. `EXPLANATION` is what the page says of it."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from lab import Finished

from skimcoat.models.scoring import score
from skimcoat.selection.studies.significance import p_value

LEVEL = 0.05
NARROW = 1 / 5
LOOSE = 1 / 2
WHOLE = slice(None)

EXPLANATION = """\
A **lead** is one selector's score less another's, in points, over all runs and over up to 24 sizes after the
start. Its p-value is from the paired randomisation test over test items, and *significant* means p < 0.05. A
lead is *narrow* if it is under a fifth of the leader's lead over `random`.

| A claim that | holds | holds partly |
|---|---|---|
| A beats B | A leads significantly | A leads |
| A matches B | B does not lead significantly | B's lead is narrow |
| A and B are close | neither leads significantly | the lead is narrow |
| gives figures | ours differ by at most a fifth of its largest | by at most a half |
| gives a saving | ours is at least four fifths of it | at least half |
| has several parts | all hold | any holds, even partly |"""


class Verdict(StrEnum):
    HOLDS = "holds"
    PARTLY = "partly"
    FAILS = "does not hold here"


class Part(NamedTuple):
    """One measurement behind a claim."""

    figure: str
    verdict: Verdict
    p: float | None = None


class Claim(NamedTuple):
    text: str
    source: str
    study: str
    parts: Sequence[Part]

    @property
    def verdict(self) -> Verdict:
        verdicts = {part.verdict for part in self.parts}
        return verdicts.pop() if len(verdicts) == 1 else Verdict.PARTLY


class Lead(NamedTuple):
    points: float
    p: float

    @classmethod
    def between(cls, first: np.ndarray, second: np.ndarray) -> "Lead":
        """Both are [test items, 2] tallies."""
        points = float(score(first.sum(axis=0)) - score(second.sum(axis=0)))
        return cls(points, p_value(first, second, np.random.default_rng(0)))

    @property
    def significant(self) -> bool:
        return self.p < LEVEL

    def part(self, label: str, verdict: Verdict) -> Part:
        return Part(labelled(label, f"{self.points:+.2f}".replace("-", "−")), verdict, self.p)


def graded(holds: bool, partly: bool) -> Verdict:
    return Verdict.HOLDS if holds else Verdict.PARTLY if partly else Verdict.FAILS


def labelled(label: str, figure: str) -> str:
    return f"{label}: {figure}" if label else figure


def lead(study: Finished, first: str, second: str, sizes: slice = WHOLE) -> Lead:
    return Lead.between(study.tallies(first, sizes), study.tallies(second, sizes))


def ranked(study: Finished, selectors: Iterable[str]) -> list[str]:
    """Best first."""
    return sorted(selectors, key=lambda selector: -score(study.tallies(selector).sum(axis=0)))


def is_narrow(study: Finished, first: str, second: str) -> bool:
    leader, other = ranked(study, (first, second))
    return lead(study, leader, other).points < NARROW * lead(study, leader, "random").points


def beats(study: Finished, first: str, second: str, label: str = "", sizes: slice = WHOLE) -> Part:
    found = lead(study, first, second, sizes)
    return found.part(label, graded(found.points > 0 and found.significant, found.points > 0))


def matches(study: Finished, first: str, second: str, label: str = "") -> Part:
    found = lead(study, first, second)
    holds = found.points >= 0 or not found.significant
    return found.part(label, graded(holds, is_narrow(study, first, second)))


def close(study: Finished, first: str, second: str, label: str = "") -> Part:
    found = lead(study, first, second)
    return found.part(label, graded(not found.significant, is_narrow(study, first, second)))


def near(figures: Mapping[str, tuple[float, float]], decimals: int = 0) -> list[Part]:
    """Each label has our figure and the published one."""
    scale = max(published for _, published in figures.values())
    parts = []
    for label, (ours, published) in figures.items():
        text, off = f"{ours:,.{decimals}f}" if np.isfinite(ours) else "never", abs(ours - published) / scale
        parts.append(Part(labelled(label, text), graded(off <= NARROW, off <= LOOSE)))
    return parts


def saves(study: Finished, selector: str, published: float) -> Part:
    share = (study[selector].saving.percent or 0) / published
    verdict = graded(share >= 1 - NARROW, share >= 1 - LOOSE)
    return Part(saving_text(study, selector), verdict, lead(study, selector, study.summary.baseline).p)


def beats_with_saving(study: Finished, selector: str, rival: str) -> Part:
    part = beats(study, selector, rival)
    return part._replace(figure=f"{part.figure}<br>{labelled('saving', saving_text(study, selector))}")


def saving_text(study: Finished, selector: str) -> str:
    saving = study[selector].saving
    if saving.percent is None:
        return "never reaches the reference"
    text = f"{saving.percent:.0f}%"
    if saving.high is not None:
        text += (
            f" (up to {saving.high:.0f})"
            if saving.low is None
            else f" ({saving.low:.0f} to {saving.high:.0f})"
        )
    return text.replace("-", "−")

"""How figures become verdicts. The page states the same rules in words."""

from collections.abc import Sequence
from enum import StrEnum

from intervals import Estimate

CLOSE, FAR = 1 / 5, 1 / 2
"""How far our figure may be from a published one, as a share of it, to hold and to hold partly."""


class Verdict(StrEnum):
    HOLDS = "holds"
    PARTLY = "holds partly"
    FAILS = "does not hold here"
    UNDECIDED = "not decided here"


def is_ahead(lead: Estimate, small: float) -> Verdict:
    return _decided(holds=lead.low > 0, fails=lead.high <= small)


def is_far_ahead(lead: Estimate, small: float) -> Verdict:
    return _decided(holds=lead.low > small, fails=lead.high <= small)


def is_not_behind(lead: Estimate, small: float) -> Verdict:
    return _decided(holds=lead.low >= -small, fails=lead.high < 0)


def is_level(lead: Estimate, small: float) -> Verdict:
    return _decided(holds=-small <= lead.low and lead.high <= small, fails=lead.low > 0 or lead.high < 0)


def is_near(ours: Estimate, published: float, scale: float) -> Verdict:
    value, low, high = ((each - published) / scale for each in ours)
    return _by_distance(abs(value), least=max(low, -high, 0), most=max(-low, high))


def saves_as_much(ours: Estimate, published: float) -> Verdict:
    value, most, least = (1 - each / published for each in ours)
    return _by_distance(value, least, most)


def combined(verdicts: Sequence[Verdict]) -> Verdict:
    found = set(verdicts)
    if len(found) == 1:
        return found.pop()
    return Verdict.PARTLY if found & {Verdict.HOLDS, Verdict.PARTLY} else Verdict.FAILS


def beyond_the_data(verdict: Verdict) -> Verdict:
    """For a claim about more labels than the corpus has: what does not show here might yet show there."""
    return Verdict.UNDECIDED if verdict == Verdict.FAILS else verdict


def _decided(*, holds: bool, fails: bool) -> Verdict:
    return Verdict.HOLDS if holds else Verdict.FAILS if fails else Verdict.UNDECIDED


def _by_distance(distance: float, least: float, most: float) -> Verdict:
    if least <= CLOSE and most > FAR:
        return Verdict.UNDECIDED
    return Verdict.HOLDS if distance <= CLOSE else Verdict.PARTLY if distance <= FAR else Verdict.FAILS

"""Whether to go on, in words, from what the worker stored. Nothing acts on it."""

import math
from collections.abc import Collection
from enum import StrEnum

from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, select

from skimcoat.app.services.corpus.items import Side, Status, visible
from skimcoat.app.services.evaluation.curves import Assessment, Curve, last_assessment
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.training.coverage.reports import latest_coverage
from skimcoat.app.store.tables import items
from skimcoat.models.encoders import encoder_of
from skimcoat.selection import stopping
from skimcoat.selection.reasons import counted
from skimcoat.selection.stopping import Estimate, Trend, Verdict

_FARTHEST = 100
"""A projection gives no figure beyond this many times the items that there are."""


class Range(BaseModel):
    low: float | None
    likely: float | None
    high: float | None = Field(description="In a projection, null stands for never.")


class Reason(BaseModel):
    about: str = Field(description="stability, slope, coverage or pool.")
    value: float | None = Field(description="Null where it cannot be measured yet.")
    text: str


class Outlook(StrEnum):
    MET = "met"
    WITHIN_REACH = "within_reach"
    DOUBTFUL = "doubtful"
    OUT_OF_REACH = "out_of_reach"
    CANNOT_TELL = "cannot_tell"


class Projection(BaseModel):
    """What is needed besides what the last round had, with 80% intervals."""

    target: float
    outlook: Outlook
    chance: float | None = Field(None, description="That the present pool is enough, from 0 to 1.")
    items: Range | None = None
    cost: Range | None = None
    hours: Range | None = None


class Advice(BaseModel):
    round: int = Field(description="The round that it rests on, or 0.")
    verdict: Verdict
    proven: list[str] = Field(
        description="Of go_on, stop and out_of_reach, those that simulation supports for this task and "
        "model. No other is given."
    )
    summary: str
    gain: Range | None = Field(None, description="Points from doubling the items, with an 80% interval.")
    slope: Range | None = Field(None, description="Recent points for each doubling, with a 95% interval.")
    reasons: list[Reason] = []
    projection: Projection | None = None


def get_advice(connection: Connection, project: Project, curve: Curve, target: float | None = None) -> Advice:
    last = last_assessment(connection, project)
    learner = project.method.learner
    proven = [] if encoder_of(learner) else list(learner.proven_advice.get(project.task.name, ()))
    unknown = None if target is None else Projection(target=target, outlook=Outlook.CANNOT_TELL)
    if last is None or not curve.points:
        summary = "Advice needs a few rounds to compare."
        return Advice(
            round=0, verdict=Verdict.CANNOT_TELL, proven=proven, summary=summary, projection=unknown
        )
    size, coverage = last.items, latest_coverage(connection, project)
    trend = Trend(last.trend[0], *(Estimate(*each) for each in last.trend[1:])) if last.trend else None
    gain = stopping.next_gain(last.changed, trend)
    verdict = stopping.verdict(size, gain, coverage[1] if coverage else None)
    left = _left(connection, project)
    return Advice(
        round=last.number,
        verdict=verdict if verdict in proven else Verdict.CANNOT_TELL,
        proven=proven,
        summary=_summary(size, gain, verdict, proven),
        gain=_range(gain, 0.8) if gain else None,
        slope=_range(trend.slope, 0.95) if trend else None,
        reasons=[_stability(last), _slope(last, trend), _coverage(coverage), _pool(size, left)],
        projection=_projection(target, curve, last, left, trend, gain, proven)
        if target is not None and trend and gain
        else unknown,
    )


def _left(connection: Connection, project: Project) -> int:
    query = select(func.count()).where(
        visible(project), items.c.status == Status.UNLABELLED, items.c.role == Side.TRAINING
    )
    return connection.execute(query).scalar_one()


def _range(estimate: Estimate, level: float) -> Range:
    low, high = estimate.interval(level)
    return Range(low=low, likely=estimate.value, high=high)


def _summary(size: int, gain: Estimate | None, verdict: Verdict, proven: Collection[str]) -> str:
    if gain is None:
        return "There is nothing to compare the last round with yet."
    low, high = gain.interval(0.8)
    expected = (
        f"Doubling the {counted(size, 'training item')} would gain about {gain.value:z.1f} points "
        f"({low:z.1f} to {high:z.1f})"
    )
    leaning = stopping.leaning(gain)
    if not proven or leaning not in (*proven, Verdict.CANNOT_TELL):
        return (
            f"{expected}. Take that as a rough guide: for this task and model, it is not known to be "
            "reliable enough for a verdict."
        )
    if verdict is not leaning:
        doubt = "it is early" if size < stopping.FEWEST_TO_STOP else "coverage is low"
        return f"{expected}, but {doubt}, and a model can be steady because it knows little."
    compared = {Verdict.GO_ON: "probably more than", Verdict.STOP: "probably less than"}
    return f"{expected}: {compared.get(verdict, 'too close to')} the one point that counts as worthwhile."


def _stability(last: Assessment) -> Reason:
    if last.compared_with is None:
        growth = f"{stopping.LEAST_GROWTH - 1:.0%}"
        text = f"Needs two rounds of the same model, one with at least {growth} more items than the other."
    elif last.changed is None:
        text = "The models find nothing in the stop set yet."
    else:
        text = (
            f"Predictions on {counted(last.stop_items, 'fixed item')} change by {last.changed:.1f}% for a "
            f"doubling, measured against the model of {counted(last.compared_with, 'item')}."
        )
    return Reason(about="stability", value=last.changed, text=text)


def _slope(last: Assessment, trend: Trend | None) -> Reason:
    if trend is None:
        text = "Needs a longer curve." if last.evaluated else "Needs labelled evaluation items."
        return Reason(about="slope", value=None, text=text)
    low, high = trend.slope.interval(0.95)
    text = (
        f"Since {counted(trend.since, 'item')}, each doubling has gained {trend.slope.value:z.1f} points "
        f"(95% interval {low:z.1f} to {high:z.1f})."
    )
    if low < 0 and high > stopping.WORTHWHILE:
        text += " The evaluation set is too small to tell a rise from a plateau."
    return Reason(about="slope", value=trend.slope.value, text=text)


def _coverage(coverage: tuple[str, float] | None) -> Reason:
    if coverage is None:
        return Reason(about="coverage", value=None, text="Not measured yet.")
    name, share = coverage
    text = f"{name[:1].upper()}{name[1:]}: {share:.1f}% of the pool."
    if share < stopping.LEAST_COVERAGE:
        text += f" Under {stopping.LEAST_COVERAGE:.0f}%, the advice is never to stop."
    return Reason(about="coverage", value=share, text=text)


def _pool(size: int, left: int) -> Reason:
    text = f"{counted(left, 'item')} left to train on."
    if left < size:
        text += " To double the training items, import more."
    return Reason(about="pool", value=left, text=text)


def _projection(
    target: float,
    curve: Curve,
    last: Assessment,
    left: int,
    trend: Trend,
    gain: Estimate,
    proven: Collection[str],
) -> Projection:
    size = last.items
    reach = stopping.reach(target, size, size + left, trend.score, gain)
    more = [total - size if total <= _FARTHEST * (size + left) else None for total in reach[:3]]

    def priced(rate: float) -> Range:
        low, likely, high = (None if count is None else math.ceil(count) * rate for count in more)
        return Range(low=low, likely=likely, high=high)

    if reach.likely <= size:
        outlook = Outlook.MET
    elif reach.low > size + left:
        outlook = Outlook.OUT_OF_REACH if Outlook.OUT_OF_REACH in proven else Outlook.CANNOT_TELL
    else:
        outlook = Outlook.WITHIN_REACH if reach.likely <= size + left else Outlook.DOUBTFUL
    return Projection(
        target=target,
        outlook=outlook,
        chance=None if outlook is Outlook.CANNOT_TELL else reach.chance,
        items=priced(1),
        cost=priced(_recent_cost(curve, trend.since)),
        hours=priced(last.hours_per_item) if last.hours_per_item else None,
    )


def _recent_cost(curve: Curve, since: int) -> float:
    """Of an item. A selector's picks can be much longer than the items that a project began with."""
    last = curve.points[-1]
    first = next((point for point in curve.points if since <= point.items < last.items), None)
    if first and last.cost > first.cost:
        return (last.cost - first.cost) / (last.items - first.items)
    return last.cost / last.items

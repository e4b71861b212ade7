"""Published claims, and the measurements that they are judged by."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import rules
from intervals import Estimate
from results import Finished
from rules import Verdict

Rule = Callable[[Estimate, float], Verdict]


class Part(NamedTuple):
    """One measurement behind a claim."""

    label: str
    figure: str
    verdict: Verdict

    def beyond_the_data(self) -> "Part":
        return self._replace(verdict=rules.beyond_the_data(self.verdict))


class Claim(NamedTuple):
    text: str
    source: str
    study: str
    parts: Sequence[Part]

    @property
    def verdict(self) -> Verdict:
        return rules.combined([part.verdict for part in self.parts])


def beats(study: Finished, first: str, second: str, label: str = "", sizes: Sequence[int] = ()) -> Part:
    return judged(rules.is_ahead, study, study.lead(first, second, sizes), label)


def matches(study: Finished, first: str, second: str, label: str = "") -> Part:
    return judged(rules.is_not_behind, study, study.lead(first, second), label)


def close(study: Finished, first: str, second: str, label: str = "") -> Part:
    return judged(rules.is_level, study, study.lead(first, second), label)


def beats_at_equal_cost(study: Finished, first: str, second: str) -> Part:
    return judged(rules.is_ahead, study, study.lead_at_equal_cost(first, second))


def judged(rule: Rule, study: Finished, lead: Estimate, label: str = "") -> Part:
    return Part(label, written(lead, "{:+.2f}"), rule(lead, study.small_lead))


def near(figures: Mapping[str, tuple[Estimate, float]], form: str = "{:,.0f}") -> list[Part]:
    """Each label has our figure and the published one."""
    scale = max(published for _, published in figures.values())
    return [
        Part(label, written(ours, form), rules.is_near(ours, published, scale))
        for label, (ours, published) in figures.items()
    ]


def saves(study: Finished, selector: str, published: float) -> Part:
    return Part("", saving_text(study, selector), rules.saves_as_much(study.saving(selector), published))


def with_saving(part: Part, study: Finished, selector: str) -> Part:
    return part._replace(figure=f"{part.figure}<br>saving: {saving_text(study, selector)}")


def saving_text(study: Finished, selector: str) -> str:
    return written(study.saving(selector), "{:.0f}%", infinite="none")


def written(estimate: Estimate, form: str, infinite: str = "never") -> str:
    value, low, high = (form.format(each) if np.isfinite(each) else infinite for each in estimate)
    return (value if value == low == high else f"{value} ({low} to {high})").replace("-", "−")


def ranked(study: Finished, selectors: Iterable[str]) -> list[str]:
    """Best first."""
    return sorted(selectors, key=lambda selector: -study.lead(selector, study.plan.selectors[0]).value)

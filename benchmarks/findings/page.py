"""docs/findings.md and its plots."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from lab import Finished
from rules import EXPLANATION, Claim, Verdict, saving_text

from skimcoat.selection.studies.report import standalone_chart


class Plot(NamedTuple):
    name: str
    study: Finished
    curves: Mapping[str, str]
    """Selectors, by their names in the legend."""
    skip: int = 0
    """Rounds to leave out at the start, whose low scores would squeeze the rest together."""

    @property
    def file(self) -> str:
        return f"images/findings-{self.name}.svg"


class Target(NamedTuple):
    """A saving, in percent, that Skimcoat sets itself."""

    study: Finished
    selector: str
    percent: float

    @property
    def met(self) -> bool:
        return (self.study[self.selector].saving.percent or 0) >= self.percent


class Section(NamedTuple):
    """What each task's module makes."""

    title: str
    introduction: str
    claims: Sequence[Claim]
    plots: Sequence[Plot] = ()
    targets: Sequence[Target] = ()


def write(docs: Path, sections: Sequence[Section], studies: Sequence[Finished]) -> None:
    (docs / "images").mkdir(parents=True, exist_ok=True)
    for plot in (plot for section in sections for plot in section.plots):
        (docs / plot.file).write_text(_svg(plot), encoding="utf-8")
    (docs / "findings.md").write_text(_markdown(sections, studies), encoding="utf-8")


def _markdown(sections: Sequence[Section], studies: Sequence[Finished]) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
    )
    environment.filters.update(thousands="{:,}".format, p_values=_p_values)
    verdicts = Counter(claim.verdict for section in sections for claim in section.claims)
    return environment.get_template("page.md.jinja").render(
        sections=sections,
        studies=studies,
        counts=[verdicts[verdict] for verdict in Verdict],
        rules=EXPLANATION,
        saving_text=saving_text,
    )


def _p_values(values: Sequence[float | None]) -> str:
    texts = ("" if p is None else f"{p:.4f}" if p < 0.001 else f"{p:.3f}" for p in values)
    return "<br>".join(texts).removesuffix("<br>") if any(values) else ""


def _svg(plot: Plot) -> str:
    summary, shown = plot.study.summary, slice(plot.skip, None)
    series = [
        {"name": name, "x": plot.study[selector].cost[shown], "y": plot.study[selector].score.mean[shown]}
        for name, selector in plot.curves.items()
    ]
    return standalone_chart(series, f"Labelled {summary.cost_unit}", summary.score_name.capitalize())

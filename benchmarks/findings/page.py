"""The findings page and its plots."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from claims import Claim, saving_text
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from results import SMALL_SHARE, Drawn, Finished
from rules import Verdict

from skimcoat.selection.studies.report import standalone_chart

Results = Mapping[str, Finished | Drawn]
"""By the study's name."""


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

    @property
    def rounds(self) -> slice:
        """Those that are shown: at least two, however short the study."""
        shortest = min(len(self.study.curves[each].study.sizes) for each in self.curves.values())
        return slice(min(self.skip, shortest - 2), None)


class Section(NamedTuple):
    title: str
    introduction: str
    claims: Sequence[Claim]
    plots: Sequence[Plot] = ()
    savings: Sequence[tuple[Finished, str]] = ()
    """Selectors for the table of savings, each with its study."""


def write(docs: Path, sections: Sequence[Section], results: Results) -> Path:
    page = docs / "research" / "findings.md"
    files = {docs / plot.file: _svg(plot) for section in sections for plot in section.plots}
    for file, text in (files | {page: _markdown(sections, results)}).items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    return page


def _markdown(sections: Sequence[Section], results: Results) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
    )
    environment.filters.update(thousands="{:,}".format, measured=_measured)
    return environment.get_template("page.md.jinja").render(
        sections=sections,
        studies=[each for each in results.values() if isinstance(each, Finished)],
        counts=Counter(claim.verdict for section in sections for claim in section.claims),
        Verdict=Verdict,
        small_share=f"{SMALL_SHARE:.0%}",
        saving_text=saving_text,
    )


def _measured(claim: Claim) -> str:
    """Where the parts differ in their verdicts, each shows its own."""
    mixed = len({part.verdict for part in claim.parts}) > 1
    return "<br>".join(
        (f"{label}: " if label else "") + figure + (f", *{verdict}*" if mixed else "")
        for label, figure, verdict in claim.parts
    )


def _svg(plot: Plot) -> str:
    series = []
    for name, selector in plot.curves.items():
        x, y = (each.mean(axis=0)[plot.rounds].tolist() for each in plot.study.curves[selector].points)
        series.append({"name": name, "x": x, "y": y})
    study = plot.study.baseline.study
    return standalone_chart(series, f"Labelled {study.cost_unit}", study.task.scorer.name.capitalize())

"""A study's three files: report.html, summary.json and curves.csv."""

import csv
import io
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, PackageLoader

from skimcoat.selection import charts
from skimcoat.selection.reasons import counted
from skimcoat.selection.studies.conduct import Results
from skimcoat.selection.studies.study import Study
from skimcoat.selection.studies.summary import Summary, curves_of

_COLUMNS = ("selector", "run", "round", "items", "cost", "score", "coverage")
_CHART = """\
{% from "parts/charts.html" import line_chart %}
{% call line_chart(series, x_title, y_title, height=340) %}
<style>{{ styles|safe }}</style><rect width="100%" height="100%" fill="#fff"/>
{% endcall %}"""


def template_environment() -> Environment:
    """What the offline report and the service's pages both draw with."""
    environment = Environment(
        loader=PackageLoader("skimcoat"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(charts=charts)
    environment.filters.update(
        counted=counted, thousands="{:,.0f}".format, sentence=lambda text: text[:1].upper() + text[1:]
    )
    return environment


def stylesheet(name: str) -> str:
    return (files("skimcoat") / "static" / name).read_text(encoding="utf-8")


def report_html(summary: Summary) -> str:
    """One file, which loads nothing."""
    styles = stylesheet("site.css") + stylesheet("charts.css")
    return template_environment().get_template("studies/offline.html").render(summary=summary, styles=styles)


def standalone_chart(series: Sequence[charts.Series], x_title: str, y_title: str) -> str:
    """An SVG file that carries its own styles."""
    template, styles = template_environment().from_string(_CHART), stylesheet("charts.css")
    return template.render(series=series, styles=styles, x_title=x_title, y_title=y_title).strip() + "\n"


def curves_csv(study: Study, results: Results) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(_COLUMNS)
    for selector, runs in results.items():
        for number, (run, costs) in enumerate(zip(runs, curves_of(study, runs).costs, strict=True)):
            for round_, items in enumerate(study.sizes):
                figures = round(run.scores[round_], 4), round(run.coverages[round_], 4)
                writer.writerow((selector, number, round_, items, int(costs[round_]), *figures))
    return text.getvalue()

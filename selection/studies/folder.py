"""A study on this machine, kept in a folder."""

import os
from collections.abc import Callable
from pathlib import Path

from skimcoat.models.formats import replacing
from skimcoat.selection.processes import ProcessPool
from skimcoat.selection.studies.conduct import Results, conduct
from skimcoat.selection.studies.report import curves_csv, report_html
from skimcoat.selection.studies.study import Study
from skimcoat.selection.studies.summary import Summary, summarise

OUTPUTS = ("curves.csv", "summary.json", "report.html")


class FolderLedger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def load(self, key: str) -> bytes | None:
        file = self._folder / f"{key}.npz"
        return file.read_bytes() if file.exists() else None

    def save(self, key: str, content: bytes) -> None:
        with replacing(self._folder / f"{key}.npz") as file:
            file.write(content)


def conduct_in(
    folder: Path, study: Study, report: Callable[[int], None], workers: int | None = None
) -> Results:
    """On all cores by default. Runs that the folder already holds are not played again."""
    store, workers = FolderLedger(folder / "runs"), workers or os.cpu_count() or 1
    with ProcessPool(workers) as executor:
        return conduct(study, executor, workers, store, report)


def write_outputs(folder: Path, study: Study, results: Results) -> Summary:
    summary = summarise(study, results)
    texts = curves_csv(study, results), summary.model_dump_json(indent=1) + "\n", report_html(summary)
    for name, text in zip(OUTPUTS, texts, strict=True):
        with replacing(folder / name) as file:
            file.write(text.encode())
    return summary

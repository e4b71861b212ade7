"""Tests the published claims, and writes docs/research/findings.md."""

import argparse
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import attachment
import brackets
import insertion
import page
import reuse
import spans
import tags
from designs import Design

from skimcoat.selection.processes import ProcessPool
from skimcoat.selection.studies.folder import RunFolder

SECTIONS = {"A": attachment, "T": tags, "S": spans, "B": brackets, "P": insertion, "R": reuse}
"""By the letter that begins their studies' names. Each has `designs(corpora)` and `section(results)`."""
ROOT = Path(__file__).resolve().parents[2]


def main() -> None:
    arguments = _arguments()
    kept = arguments.kept / "miniature" if arguments.miniature else arguments.kept
    designs = [
        design.miniature() if arguments.miniature else design
        for design in _designs(arguments.corpora, arguments.studies or list(SECTIONS))
    ]
    if arguments.command == "run":
        _run(designs, kept, arguments.workers)
    elif arguments.command == "status":
        for design in designs:
            print(_progress(design, kept))
    else:
        _write_page(designs, kept, kept / "docs" if arguments.miniature else ROOT / "docs")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python benchmarks/findings", description=__doc__)
    parser.add_argument(
        "command",
        choices=("run", "status", "page"),
        help="start or resume studies; show how far they are; or write the page from the finished ones",
    )
    parser.add_argument("corpora", type=Path, help="the folder that holds the corpora")
    parser.add_argument(
        "studies",
        nargs="*",
        help=f"such as B1, or a section's letter: {', '.join(SECTIONS)}. By default, all",
    )
    parser.add_argument(
        "--kept",
        type=Path,
        default=ROOT / ".findings",
        help="each study has a folder here. Delete it after changing the code of its model or selectors",
    )
    parser.add_argument("--workers", type=int, default=os.cpu_count(), help="by default, one for each core")
    parser.add_argument(
        "--miniature",
        action="store_true",
        help="try everything on a few items. Runs and page go into the folder `miniature` of --kept",
    )
    arguments = parser.parse_intermixed_args()
    if arguments.command == "page" and arguments.studies:
        parser.error("the page has all the studies, so name none")
    if arguments.workers < 1:
        parser.error("--workers must be at least 1")
    return arguments


def _designs(corpora: Path, names: Sequence[str]) -> Iterator[Design]:
    for name in names:
        if name[:1] not in SECTIONS:
            raise SystemExit(f"There is no study {name}. A name begins with one of {', '.join(SECTIONS)}.")
        designs = SECTIONS[name[0]].designs(corpora)
        if not (chosen := [design for design in designs if design.name.startswith(name)]):
            raise SystemExit(f"There is no study {name}. Try {', '.join(each.name for each in designs)}.")
        yield from chosen


def _run(designs: Sequence[Design], kept: Path, workers: int) -> None:
    with ProcessPool(workers) as executor:
        for design in designs:
            print(_progress(design, kept), flush=True)
            design.conduct(RunFolder(kept / design.name), executor, workers)
    print(f"Finished: {', '.join(design.name for design in designs)}.")


def _progress(design: Design, kept: Path) -> str:
    done = design.steps_done(RunFolder(kept / design.name))
    return f"{design.name} ({design.data.name}): {done:,} of {design.steps:,} steps done"


def _write_page(designs: Sequence[Design], kept: Path, docs: Path) -> None:
    stores = {design.name: RunFolder(kept / design.name) for design in designs}
    if unfinished := [each.name for each in designs if each.steps_done(stores[each.name]) < each.steps]:
        raise SystemExit(f"These studies are not finished: {' '.join(unfinished)}. Give `run` first.")
    results = {design.name: design.load(stores[design.name]) for design in designs}
    print(f"Wrote {page.write(docs, [each.section(results) for each in SECTIONS.values()], results)}")


if __name__ == "__main__":
    main()

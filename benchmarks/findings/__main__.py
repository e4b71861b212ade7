"""Measures the published claims, and writes docs/findings.md: python benchmarks/findings CORPORA"""

import argparse
import os
from pathlib import Path

import attachment
import brackets
import insertion
import page
import reuse
import spans
import tags
from lab import Lab

from skimcoat.selection.processes import ProcessPool

MODULES = (attachment, tags, spans, brackets, insertion, reuse)
"""Each has `section(lab)`, which carries out its studies and returns its part of the page."""
ROOT = Path(__file__).resolve().parents[2]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python benchmarks/findings", description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds the corpora")
    parser.add_argument(
        "--cache",
        type=Path,
        default=ROOT / ".findings",
        help="runs are kept here and resumed. Empty it after changing a model or a selector",
    )
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="where the page goes")
    parser.add_argument("--workers", type=int, default=os.cpu_count(), help="by default, one for each core")
    arguments = parser.parse_args()
    with ProcessPool(arguments.workers) as executor:
        lab = Lab(arguments.corpora, arguments.cache, executor, arguments.workers)
        page.write(arguments.docs, [module.section(lab) for module in MODULES], lab.finished)


if __name__ == "__main__":
    main()

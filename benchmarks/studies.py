"""How long `skimcoat simulate` takes for ten runs of four selectors: python benchmarks/studies.py CORPORA"""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

SELECTORS = ("random", "uncertainty", "committee", "gaps")
WORKERS = 2


def studies(corpora: Path, scratch: Path) -> dict[str, dict[str, object]]:
    ppattach, ewt, held_out = corpora / "ppattach", corpora / "ewt", scratch / "held-out.txt"
    held_out.write_bytes((ppattach / "dev.txt").read_bytes() + (ppattach / "test.txt").read_bytes())
    return {
        "all of ppattach, `backoff`": {
            "task": "attachment",
            "model": "backoff",
            "train": ppattach / "train.txt",
            "test": held_out,
        },
        "ewt to 3,000 sentences, `tnt`": {
            "task": "tags",
            "model": "tnt",
            "train": ewt / "train.conllu",
            "test": ewt / "test.conllu",
            "until": 3000,
        },
    }


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def simulate(options: dict[str, object]) -> tuple[float, float]:
    """Wall and CPU seconds, from the start of the command to the finished report."""
    command = [sys.executable, "-m", "skimcoat", "simulate", "--runs=10", f"--workers={WORKERS}"]
    command += [f"--selector={selector}" for selector in SELECTORS]
    command += [f"--{name}={value}" for name, value in options.items()]
    wall, cpu = time.monotonic(), children_seconds()
    subprocess.run(command, check=True, stdout=sys.stderr)
    return time.monotonic() - wall, children_seconds() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds ppattach and ewt")
    arguments = parser.parse_args()
    print(f"| Study | Wall time, {WORKERS} workers | CPU time |\n|---|---|---|")
    with TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        for name, options in studies(arguments.corpora, Path(scratch)).items():
            wall, cpu = simulate({**options, "out": out})
            print(f"| {name} | {wall:.0f} s | {cpu:.0f} s |", flush=True)


if __name__ == "__main__":
    main()

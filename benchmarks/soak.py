"""32 people label while processes are killed at random: python benchmarks/soak.py [--kills 200]

It fails if a label is lost or doubled, an item is over-assigned, a process is orphaned, or rounds stop. In
another project a lead imports, fixes, renames and undoes, and it fails if any of that is half done.
"""

import argparse
import sys
import tempfile
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.postgres import Postgres
from support.soak import Soak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--engine", choices=("sqlite", "postgresql"), action="append")
    parser.add_argument("--pause", type=float, default=4, help="mean seconds that a person spends on an item")
    parser.add_argument("--items", type=int, default=12_000, help="the run fails if all get labelled")
    arguments = parser.parse_args()
    for engine in arguments.engine or ("sqlite", "postgresql"):
        started, cluster = time.monotonic(), engine == "postgresql"
        with (
            tempfile.TemporaryDirectory() as folder,
            Postgres(fsync=True) if cluster else nullcontext() as postgres,
        ):
            soak = Soak(Path(folder), postgres, cluster=cluster, seed=arguments.seed)
            soak.on_kill = partial(print, engine, "kill", file=sys.stderr, flush=True)
            labels = soak.run(arguments.kills, items=arguments.items, pause=arguments.pause, leads_items=1500)
        kills = ", ".join(f"{victim} {count}" for victim, count in sorted(soak.kills.items()))
        seconds = time.monotonic() - started
        print(f"{engine}: all {labels:,} labels stored once, in {seconds:.0f} s. Killed: {kills}")
        print(f"  The lead took {soak.lead.steps:,} steps.", flush=True)


if __name__ == "__main__":
    main()

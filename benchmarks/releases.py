"""An export, a release and a move through a real server: CPU seconds and peak memory.

Usage: python benchmarks/releases.py CORPORA [--sizes 10000 100000]
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from files import TAGS, measured, upload
from service import spliced

from skimcoat.app.services.review.unit_index import projects_due_an_index
from skimcoat.models.formats import read_file, write_file
from skimcoat.models.structures import Record

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import Project, Server, checked, wait_for


def download(project: Project, path: str, file: Path) -> None:
    with project.client.stream("GET", project.api + path, timeout=3600) as response, file.open("wb") as saved:
        saved.writelines(response.raise_for_status().iter_bytes())


def move(server: Server, file: Path) -> None:
    with file.open("rb") as stream:
        checked(server.admin.post("/api/v1/archives?name=moved", files={"file": stream}, timeout=3600))


def is_indexed(server: Server) -> bool:
    with server.database.read() as connection:
        return not projects_due_an_index(connection)


def time_size(folder: Path, records: list[Record]) -> None:
    write_file(file := folder / "labelled.jsonl", records, TAGS)
    with Server(folder) as server:
        # As a test set, so that no training runs beside the measurements.
        upload(project := server.project("tags"), file, "test")
        project.settled()
        wait_for(partial(is_indexed, server), 3600)
        worker = server.worker()
        # Started afresh, so that the memory of the import and the search index is not counted.
        server.kill()
        wait_for(lambda: not worker.is_running() or worker.status() == "zombie")
        server.start()
        wait_for(lambda: server.worker().cpu_percent(1) < 5)
        for path in ("/export", "/release?model=false", "/archive"):
            print(f"{path} of {len(records):,}: {measured(server, partial(download, project, path, file))}")
        print(f"import of the archive: {measured(server, partial(move, server, file))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    arguments = parser.parse_args()
    source = read_file(arguments.corpora / "ewt/train.conllu", TAGS)
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            time_size(Path(folder), [Record(each["tokens"], each["label"]) for each in spliced(source, size)])


if __name__ == "__main__":
    main()

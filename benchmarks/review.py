"""Agreement and review at scale: CPU time for each page and call, with no worker running.

Usage: python benchmarks/review.py CORPORA
"""

import argparse
import io
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

from fastapi.testclient import TestClient
from sqlalchemy import update

from service import spliced
from skimcoat.app.services import accounts, credentials, labelling, leases, projects, second_opinions
from skimcoat.app.services.importing import running
from skimcoat.app.services.importing.jobs import ImportOptions, Limits
from skimcoat.app.services.importing.uploads import Upload
from skimcoat.app.services.members import Member, Role
from skimcoat.app.settings import Settings
from skimcoat.app.store.database import Database
from skimcoat.app.store.migrate import open_database
from skimcoat.app.store.tables import annotations, items
from skimcoat.app.web.application import create_app
from skimcoat.models.formats import read_file
from skimcoat.models.tasks import TASKS

ITEMS, LABELLED, TWICE, PEOPLE = 100_000, 20_000, 2000, 5
REPEATS = 5


def fill(database: Database, records: list[dict]) -> Member:
    """The first answers are imported, and shared among five people. Five others answer as usual."""
    project = projects.create_project(database, projects.NewProject(name="large", task="tags"))
    lines = (json.dumps(each if each["id"] < LABELLED else each | {"label": None}) for each in records)
    content = io.BytesIO("\n".join(lines).encode())
    running.start(
        database,
        project,
        [Upload("items.jsonl", content)],
        ImportOptions(),
        Limits.of(Settings()),
        preview=False,
    )
    running.run_next(database, project.id, most_attempts=1)
    with database.write() as connection:
        users = [accounts.create_user(connection, f"script-{n}", admin=True) for n in range(2 * PEOPLE)]
        answered = {"kind": "answer", "seconds": 20, "cost": 12, "accepted": True, "kept": 12, "kept_of": 12}
        connection.execute(update(annotations).values(user_id=annotations.c.id % PEOPLE + 1, **answered))
        connection.execute(update(items).where(items.c.label.is_not(None)).values(overlap=1))
    second_opinions.ask(database, project, second_opinions.Wanted(share=TWICE / LABELLED))
    rng = random.Random(0)
    for member in (Member(user, project, Role.LEAD) for user in users[PEOPLE:]):
        answers = []
        for item in leases.lease_items(database, member, TWICE // PEOPLE, 600).items:
            tags = ["X" if rng.random() < 0.05 else tag for tag in records[item.source_id]["label"]]
            answers.append((item.id, labelling.Answer(label=tags, seconds=20)))
        labelling.annotate_many(database, member, answers)
    return member


def milliseconds(client: TestClient, method: str, path: str, body: dict | None) -> float:
    started = time.process_time()
    client.request(method, path, json=body).raise_for_status()
    return 1000 * (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    records = spliced(read_file(parser.parse_args().corpora / "ewt/train.conllu", TASKS["tags"]), ITEMS)
    with tempfile.TemporaryDirectory() as folder:
        database = open_database(Path(folder) / "skimcoat.db")
        token = credentials.create_token(database, fill(database, records).user, "benchmark")
        del records
        app = create_app(Settings(data_dir=Path(folder)), database)
        with TestClient(app, "http://127.0.0.1", headers={"Authorization": f"Bearer {token}"}) as client:
            page, api = "/projects/large", "/api/v1/projects/large"
            queue, twice = client.get(f"{api}/review").json(), client.get(f"{api}/agreement").json()["items"]
            print(f"{ITEMS:,} items, {LABELLED:,} labelled, {twice:,} twice, {queue['total']:,} disputed")
            item = queue["items"][0]["id"]
            paths = [f"{page}/{tab}" for tab in ("team", "review", f"items/{item}", f"label?item={item}")]
            paths += [f"{api}/{call}" for call in ("agreement", "review?count=100", f"items/{item}")]
            requests = [("GET", path, None) for path in paths]
            for request in [*requests, ("POST", f"{api}/second-opinions", {"share": 0.2})]:
                times = [milliseconds(client, *request) for _ in range(REPEATS)]
                print(*request[:2], f"median {statistics.median(times):.0f} ms, most {max(times):.0f}")


if __name__ == "__main__":
    main()

"""A full disk gives an error, never a false "saved". A limit on the size of files stands in for one."""

from contextlib import nullcontext

import psutil
import pytest

from support.postgres import Postgres
from support.samples import quads
from support.server import Server, wait_for

pytestmark = pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs Linux's prlimit")


@pytest.mark.slow
def test_what_was_refused_is_not_saved_and_what_was_saved_is_there(engine, new_url, tmp_path):
    with (
        Postgres() if engine == "postgresql" else nullcontext() as postgres,
        Server(tmp_path, database_url=postgres.new_database() if postgres else "", worker=False) as server,
    ):
        project = server.project("attachment")
        project.upload(quads(300), mode="pool")
        ids = [item["id"] for item in project.lease(200)]
        project.annotate(saved := ids.pop(), "noun")

        web = psutil.Process(server.process.pid)
        web.rlimit(psutil.RLIMIT_FSIZE, (100_000, psutil.RLIM_INFINITY))
        if postgres:
            postgres.limit_files(100_000)
        refusals = [project.put(item, "noun") for item in ids[:3]]
        refusals.append(project.call("POST", "/annotations", json=[{"id": ids[3], "label": "noun"}]))
        refusals += [project.send(quads(count, start=1000), mode="pool") for count in (10, 20_000)]
        assert {refusal.status_code for refusal in refusals} <= {503, 507}
        assert all("saved" in refusal.json()["detail"] for refusal in refusals)

        if postgres:
            # PostgreSQL stops when it cannot write its log.
            postgres.stop()
            wait_for(lambda: postgres.start(check=False))
        web.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
        assert [record["id"] for record in project.export()] == [saved]
        assert project.annotate(ids[0], "noun")["changed"]
        assert project.get().items() >= {"items": 300, "labelled": 2}.items()
    assert "Traceback" not in server.log.read_text()

"""Suggestions follow the labels through real processes, and recover by themselves."""

import pytest

from support.programs import spawned_by
from support.server import wait_for


@pytest.mark.one_engine
def test_suggestions_follow_labels_with_two_web_processes_and_after_each_kill(real_serve, tmp_path):
    with real_serve(tmp_path, web_processes=2) as server:
        project = server.project("tags", model="tnt", selector="sequential", evaluation_share=0)
        project.upload([{"tokens": ["zork", f"dog{n}"]} for n in range(20)])
        project.settled()
        colleague = project.member()
        [item], _ = project.lease(), colleague.lease()

        def teach(tag):
            project.annotate(item["id"], [tag, "NOUN"])

        def arrives(tag):
            wait_for(lambda: tag in str(colleague.get("/leases/suggestions")))

        teach("FIRST")
        arrives("FIRST")
        for tag, victims in (("SECOND", spawned_by), ("THIRD", lambda worker: [worker])):
            doomed = victims(server.worker())
            for process in doomed:
                process.suspend()
            teach(tag)
            for process in doomed:
                process.kill()
            arrives(tag)
        assert (project.lease()[0]["suggestion"][0], project.get()["round"]) == ("THIRD", 0)
        assert "Traceback" not in server.log.read_text()

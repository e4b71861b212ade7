"""A lead who imports, fixes, renames and undoes in a project of their own, while processes are killed."""

import time
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import count

import httpx2
from sqlalchemy.exc import DBAPIError

from skimcoat.app.services.exchange.imports.state import list_imports
from skimcoat.app.services.projects.project import find_project
from support.server import checked, wait_for

_SPARE = "spare.jsonl"


class Lead:
    """Each step must leave the project as it was before or as it should be after, and nothing between."""

    def __init__(self, server, receiver, answered, size, pause):
        self._project = server.project("tags", labels=["P", "N", "V"], model="tnt", evaluation_share=0)
        self._receiver, self._answered, self._size = receiver, answered, size
        self._state, self.steps, self._pause = ({}, 0), 0, pause
        checked(self._project.call("POST", "/webhooks", json={"url": receiver.url}))

    def work(self, done):
        for _ in self._steps():
            self.steps += 1
            if done.wait(self._pause):
                return

    def check_webhooks(self):
        finished = {job.id for job in self._imports() if job.status == "done"}
        assert finished
        wait_for(lambda: finished <= {each["import"] for each in self._receiver.events("import.finished")})

    def _steps(self):
        project, total = self._project, 0
        for turn in count():
            added = range(total, total := total + (10 if turn else self._size))
            records = [{"tokens": ["we", "saw", str(number)], "label": list("PNN")} for number in added]
            yield self._take(lambda each=records: project.send(each, mode="labelled"), "PNN", total, turn)
            yield self._take(
                lambda each=records[:1]: project.send(each, mode="suggestions", source="theirs"),
                *("PNN", total, turn + 1),
            )
            for path, body, label in (
                ("/fixes", {"search": {"words": "saw", "name": "N"}, "to": "V"}, "PVN"),
                ("/renames", {"old": "N", "new": "M"}, "PMM"),
            ):
                yield self._take(self._post(path, body), label, total, turn + 1)
                [latest, *_] = self._answered(lambda: project.call("GET", "/changes"))
                yield self._take(self._post(f"/changes/{latest['id']}/undo"), "PNN", total, turn + 1)
            spare = [{"tokens": ["we", "left", str(n)], "label": list("PNN")} for n in range(self._size // 2)]
            send = partial(project.send, spare, _SPARE, mode="labelled")
            yield self._take(send, "PNN", total + len(spare), turn + 1)
            yield self._take(self._remove_spare, "PNN", total, turn + 1)

    def _imports(self):
        with self._project.server.database.read() as connection:
            return list_imports(connection, find_project(connection, self._project.name))

    def _remove_spare(self):
        """A file that was sent again may be there twice. The later goes first, since it may be waiting."""
        with suppress(DBAPIError):
            spare = [
                job for job in self._imports() if job.files[0].name == _SPARE and job.status != "removed"
            ]
            for job in sorted(spare, key=lambda job: -job.id):
                if not (response := self._project.call("DELETE", f"/imports/{job.id}")).is_success:
                    return response
        return httpx2.Response(204)

    def _post(self, path, body=None):
        return lambda: self._project.call("POST", path, json=body)

    def _take(self, call, label, items, suggested):
        before, after = self._state, ({label: items}, suggested)

        def attempt():
            status = 503
            with suppress(httpx2.TransportError):
                status = call().status_code
            self._state = self._look()
            assert self._state in (before, after) and status != 500, (status, before, self._state, after)
            time.sleep(0 if self._state == after else 1)
            return self._state == after

        wait_for(attempt)

    def _look(self):
        def export():
            response = self._project.call("GET", "/export")
            lines = response.content.splitlines()
            return (
                httpx2.Response(200, content=b"[%s]" % b",".join(lines)) if response.is_success else response
            )

        labels = Counter("".join(record["label"]) for record in self._answered(export))
        sources = self._answered(lambda: self._project.call("GET", "/sources"))
        return dict(labels), sum(each["items"] for each in sources if each["kind"] == "source")

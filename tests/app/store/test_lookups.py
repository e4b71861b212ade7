"""Looking rows up by their keys costs the same in a project of any size."""

import pytest

from skimcoat.app.services.corpus.items import items_with, missing_ids
from skimcoat.app.services.corpus.versions import Spellings
from skimcoat.app.services.projects.project import find_project
from support.inline import InlineService
from support.server import checked

KEYS = range(1, 21)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with InlineService(tmp_path_factory.mktemp("lookups"), worker=False) as running:
        yield running


@pytest.fixture(scope="module")
def names(service):
    """Of a small project and a large one. Each sentence's text has other tokens than its words."""
    projects = service.project("tags"), service.project("tags")
    for project, size in zip(projects, (30, 1000), strict=True):
        rows = (f"# text = a-{n}\n1\ta-{n}" + "\t_" * 8 + "\n\n" for n in range(size))
        checked(project.call("POST", "/imports?wait=true", files={"file": ("in.conllu", "".join(rows))}))
    return [project.name for project in projects]


@pytest.mark.parametrize("look_up", [missing_ids, items_with, Spellings])
def test_sqlite_reads_no_other_rows(service, names, look_up):
    def steps(name):
        counted = []
        with service.database.read() as connection:
            project = find_project(connection, name)
            connection.connection.set_progress_handler(lambda: counted.append(1), 1)
            look_up(connection, project, KEYS)
            connection.connection.set_progress_handler(None, 1)
        return len(counted)

    small, large = map(steps, names)
    assert large < 2 * small

"""The service's fixtures, for tests in any folder.

`server` and `serve` run in the test's own process, on SQLite. With `--postgresql`, or under the mark
`both_engines`, they run on PostgreSQL as well. `real_server`, `real_serve` and `new_url` run on both,
except under the mark `one_engine`, which leaves PostgreSQL to `--postgresql`.
"""

import shutil

import pytest

from skimcoat.app.settings import Settings
from skimcoat.app.store.migrate import open_database
from support.encoders import fetched_encoder
from support.inline import InlineService
from support.postgres import Postgres, programs
from support.receiver import Receiver
from support.server import Server, catch_up

_TEMPLATE = "migrated"


def pytest_generate_tests(metafunc):
    marks = list(metafunc.definition.iter_markers())
    chosen = any(mark.name == "parametrize" and "engine" in mark.args[0] for mark in marks)
    if "engine" in metafunc.fixturenames and not chosen:
        engines, names = ["sqlite"], {mark.name for mark in marks}
        on_both = "both_engines" in names or (
            "new_url" in metafunc.fixturenames and "one_engine" not in names
        )
        if on_both or metafunc.config.getoption("--postgresql"):
            engines.append(pytest.param("postgresql", marks=pytest.mark.slow))
        metafunc.parametrize("engine", engines, indirect=True, scope="module")


@pytest.fixture(autouse=True)
def _finish_background_work():
    """So that a job which fails is charged to the test that made it due."""
    yield
    catch_up()


@pytest.fixture(scope="module")
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        pytest.skip("needs PostgreSQL's initdb and pg_ctl (see docs/development/tests.md)")
    with Postgres() as running:
        yield running


@pytest.fixture(scope="module")
def new_url(engine, request):
    """Gives SKIMCOAT_DATABASE_URL for an empty database: nothing, where that is the data folder's."""
    return request.getfixturevalue("postgres").new_database if engine == "postgresql" else str


@pytest.fixture(scope="session")
def serve_on_sqlite(tmp_path_factory):
    template = Settings(data_dir=tmp_path_factory.mktemp(_TEMPLATE), database_url="").database
    open_database(template).close()

    def serve(folder, **settings):
        shutil.copy(template, folder)
        return InlineService(folder, **settings)

    return serve


@pytest.fixture(scope="session")
def serve_on_postgresql(postgres):
    open_database(Settings(database_url=postgres.new_database(name=_TEMPLATE)).database).close()
    return lambda folder, **settings: InlineService(
        folder, database_url=postgres.new_database(f"TEMPLATE {_TEMPLATE}"), **settings
    )


@pytest.fixture(scope="module")
def serve(engine, request):
    """`InlineService`, on a database with nothing in its tables."""
    return request.getfixturevalue(f"serve_on_{engine}")


@pytest.fixture(scope="module")
def real_serve(new_url):
    """`Server`, on an empty database."""
    return lambda folder, **settings: Server(folder, database_url=new_url(), **settings)


@pytest.fixture(scope="module")
def server(serve, tmp_path_factory):
    yield from _shared(serve, tmp_path_factory)


@pytest.fixture(scope="module")
def sqlite_server(serve_on_sqlite, tmp_path_factory):
    yield from _shared(serve_on_sqlite, tmp_path_factory)


@pytest.fixture(scope="module")
def postgresql_server(serve_on_postgresql, tmp_path_factory):
    yield from _shared(serve_on_postgresql, tmp_path_factory)


@pytest.fixture(scope="module")
def real_server(real_serve, tmp_path_factory):
    yield from _shared(real_serve, tmp_path_factory)


def _shared(serve, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("service")) as service:
        yield service
        assert "Traceback" not in service.log.read_text()


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of an encoder with random weights, which this machine's user has named."""
    return fetched_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running
        catch_up()

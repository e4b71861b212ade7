"""Whatever takes `server`, `serve` or `new_url` runs twice: on SQLite, and on PostgreSQL."""

import pytest

from support.postgres import Postgres, programs
from support.server import Server


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        pytest.skip("needs PostgreSQL's initdb and pg_ctl (see docs/development.md)")
    with Postgres() as running:
        yield running


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def new_url(engine, request):
    """Gives SKIMCOAT_DATABASE_URL for an empty database: nothing, where that is the data folder's."""
    return request.getfixturevalue("postgres").new_database if engine == "postgresql" else str


@pytest.fixture(scope="module")
def serve(new_url):
    """`Server`, on an empty database."""
    return lambda folder, **settings: Server(folder, database_url=new_url(), **settings)


@pytest.fixture(scope="session")
def sqlite_server(tmp_path_factory):
    yield from _shared(Server(tmp_path_factory.mktemp("sqlite")))


@pytest.fixture(scope="session")
def postgresql_server(postgres, tmp_path_factory):
    yield from _shared(Server(tmp_path_factory.mktemp("postgresql"), database_url=postgres.new_database()))


def _shared(server):
    with server:
        yield server
        assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="module")
def server(engine, request):
    return request.getfixturevalue(f"{engine}_server")

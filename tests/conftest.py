import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

from skimcoat.selection.processes import collect_garbage_seldom

pytest_plugins = ["support.fixtures"]

settings.register_profile("skimcoat", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("skimcoat")
# Each further process that a server starts would load the kernels again.
os.environ.setdefault("SKIMCOAT_PROCESSES", "1")
# The tests' processes fill the cores already, so threads of NumPy or torch would only spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Each full collection would walk through every test and every library that any test imports.
collect_garbage_seldom()
# Where the encoders' folders that a user has named are remembered.
_assets = TemporaryDirectory()
os.environ["HF_ASSETS_CACHE"] = _assets.name


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora, which are other people's data and no part of this repository."""
    default = Path(__file__).resolve().parents[2] / "shared" / "corpora"
    folder = Path(os.environ.get("SKIMCOAT_TEST_CORPORA", default))
    if not folder.is_dir():
        pytest.skip("needs the real corpora: set SKIMCOAT_TEST_CORPORA (see docs/development/tests.md)")
    return folder


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the run if any test is skipped")
    parser.addoption("--postgresql", action="store_true", help="run the service's tests on PostgreSQL too")


def pytest_itemcollected(item):
    if item.path.parent.name == "browser" or {"postgres", "real_serve"} & set(item.fixturenames):
        item.add_marker(pytest.mark.slow)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The long files first, so that no process is left with one of them while the others have finished."""
    items.sort(key=lambda item: not {"browser", "app"} & set(item.nodeid.split("/")))


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED

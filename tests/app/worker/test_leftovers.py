"""What a process that is stopped or killed leaves behind."""

import signal
import subprocess
import sys
from io import BytesIO

import pytest
from sqlalchemy import func, select, update

from skimcoat.app.cli.server import listen
from skimcoat.app.services.errors import NotFound
from skimcoat.app.services.exchange.imports import runner
from skimcoat.app.services.exchange.imports.state import ImportOptions, Limits
from skimcoat.app.services.exchange.imports.uploads import Upload
from skimcoat.app.services.projects.project import find_project
from skimcoat.app.settings import Settings
from skimcoat.app.store.migrate import open_database
from skimcoat.app.store.tables import imports, uploads
from support.server import catch_up, wait_for

STOPPED_WHILE_COPYING = """
import os, signal
from skimcoat.app.cli.main import main
from skimcoat.app.store import migrate

migrate.check_whole = lambda *_: os.kill(os.getpid(), signal.SIGTERM)
main()
"""


@pytest.mark.both_engines
def test_an_upload_that_falls_silent_fails_is_cleared_and_cannot_go_on(server, monkeypatch):
    project, store = server.project("tags"), runner.store_uploads

    def store_and_stall(*arguments):
        store(*arguments)
        catch_up()
        assert "broke off" not in project.client.get(f"{project.page}/data").text
        with server.database.write() as connection:
            connection.execute(update(imports).values(created_at=1))
        catch_up()

    monkeypatch.setattr(runner, "store_uploads", store_and_stall)
    with server.database.read() as connection:
        stored = find_project(connection, project.name)
    files, limits = [Upload("a.txt", BytesIO(b"Some text."))], Limits.of(Settings())
    with pytest.raises(NotFound):
        runner.start_import(server.database, stored, files, ImportOptions(), limits, preview=False)
    with server.database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(uploads)) == 0
    assert "The upload broke off" in project.client.get(f"{project.page}/data").text


@pytest.mark.slow
def test_a_backup_that_is_stopped_leaves_no_copy(tmp_path):
    open_database(tmp_path / "data" / "skimcoat.db").close()
    arguments = "backup", tmp_path / "backup.db", "--data-dir", tmp_path / "data"
    stopped = subprocess.run([sys.executable, "-c", STOPPED_WHILE_COPYING, *arguments], check=False)
    assert stopped.returncode == 128 + signal.SIGTERM
    assert [each.name for each in tmp_path.iterdir()] == ["data"]


@pytest.mark.slow
def test_links_lead_to_a_server_that_still_runs(tmp_path):
    def start():
        command = ["serve", "--port", "0", "--no-worker", "--data-dir", tmp_path]
        process = subprocess.Popen(
            [sys.executable, "-m", "skimcoat", *command], stderr=subprocess.PIPE, text=True
        )
        started.append(process)
        return (
            next(line for line in process.stderr if line.startswith("Skimcoat is at")).split()[3].rstrip(",")
        )

    started, settings = [], Settings(data_dir=tmp_path)
    try:
        first, second = start(), start()
        assert settings.base_url() == first != second
        started[0].kill()
        wait_for(lambda: settings.base_url() == second, 60)
    finally:
        for process in started:
            process.kill()
            process.communicate()


def test_links_lead_to_the_public_address_that_the_server_was_given(tmp_path):
    listen(Settings(data_dir=tmp_path, port=0, public_url="https://label.example.org/")).close()
    assert Settings(data_dir=tmp_path).base_url() == "https://label.example.org"

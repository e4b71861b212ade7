"""The tutorial's commands work as they stand in the page."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from support.server import wait_for

ROOT = Path(__file__).parents[2]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_tutorial_leads_from_raw_text_to_a_release_and_a_model(tmp_path):
    """Two things differ from a reader's run: Skimcoat is installed already, and the port is a free one."""
    port = free_port()
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8").replace(":8000", f":{port}")
    install, serve, *steps = re.findall(r"```sh\n(.*?)```", page, re.S)
    assert "pip install" in install
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SKIMCOAT_")}
    environment |= {"SKIMCOAT_PORT": str(port), "SKIMCOAT_PROCESSES": "1", "no_proxy": "127.0.0.1"}
    shell = {"cwd": tmp_path, "env": environment, "text": True}

    first_terminal = ". .venv/bin/activate\n" + serve.replace("skimcoat serve", "exec skimcoat serve")
    with subprocess.Popen(["bash", "-ec", first_terminal], **shell) as server:
        try:
            address = tmp_path / "skimcoat-tutorial" / "skimcoat-data" / "address"
            wait_for(lambda: address.exists() or server.poll() is not None)
            ran = subprocess.run(["bash", "-ec", "".join(steps)], capture_output=True, check=False, **shell)
        finally:
            server.terminate()

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert '{"added":396,"labelled":0,' in ran.stdout
    assert "200 of 396 labelled" in ran.stdout
    assert re.search(r"^Mara\t\S+\nQuill\t", ran.stdout, re.M)
    assert float(re.search(r"^f1 +(\S+)", ran.stdout, re.M)[1]) > 40

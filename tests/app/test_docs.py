"""The docs name everything that users can set or call."""

import re
from pathlib import Path

import pytest

from skimcoat.app.services.projects.settings import Configuration
from skimcoat.app.settings import Settings

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_every_setting_is_documented():
    assert set(re.findall(r"^\| `SKIMCOAT_(\w+)`", page("service.md"), re.M)) == {
        name.upper() for name in Settings.model_fields
    }
    assert [name for name in Configuration.model_fields if f"`{name}`" not in page("projects.md")] == []


def test_every_call_is_documented(server):
    def shape(path):
        return re.sub(r"{\w+}", "{}", path.removeprefix("/api/v1"))

    documented = set(map(shape, re.findall(r"(/[\w/{}-]+)`", page("api.md"))))
    assert set(map(shape, server.admin.get("/openapi.json").json()["paths"])) - documented == set()


@pytest.mark.parametrize(
    "file", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda file: file.name
)
def test_links_lead_somewhere(file):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", file.read_text(encoding="utf-8"))
    assert [target for target in targets if not (file.parent / target).exists()] == []

"""The docs name everything that users can set or call, and their links lead somewhere."""

import re
import runpy
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

import skimcoat
from skimcoat.app.client.project import Project

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "docs" / "reference"
PACKAGES = ("app", "migrations", "models", "selection", "static", "templates")
FOLDERS = [ROOT / name for name in (*PACKAGES, ".ci", "benchmarks", "docs", "examples", "tests")]
TEXT_SUFFIXES = {"", ".md", ".py", ".js", ".html", ".jinja", ".toml", ".yml"}
MARKDOWN = MarkdownIt().enable("table")


@cache
def text_files():
    nested = (file for folder in FOLDERS for file in folder.rglob("*") if ".ruff_cache" not in file.parts)
    return [
        file for file in (*ROOT.glob("[!.]*"), *nested) if file.suffix in TEXT_SUFFIXES and file.is_file()
    ]


@cache
def tokens_of(page):
    return MARKDOWN.parse(page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    tokens, anchors = tokens_of(page), []
    for index in (index for index, token in enumerate(tokens) if token.type == "heading_open"):
        title = "".join(child.content for child in tokens[index + 1].children)
        anchors.append(re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-"))
    return anchors


def links_of(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    targets = (child.attrs.get("href") or child.attrs.get("src") for child in inline)
    return [unquote(target) for target in targets if target and not re.match(r"\w+:", target)]


def target_of(page, link):
    path = link.partition("#")[0]
    return (page.parent / path).resolve() if path else page


def leads_somewhere(target, anchor):
    return target.exists() and (not anchor or anchor in anchors_of(target))


def pages():
    """Markdown under templates/ is rendered into a release, and links within that."""
    return [file for file in text_files() if file.suffix == ".md" and ROOT / "templates" not in file.parents]


def test_every_link_image_and_anchor_leads_somewhere():
    links = [(page, link) for page in pages() for link in links_of(page)]
    assert len(links) > 100
    broken = [
        f"{page.relative_to(ROOT)}: {link}"
        for page, link in links
        if not leads_somewhere(target_of(page, link), link.partition("#")[2])
    ]
    assert broken == []


def test_every_page_that_the_code_names_exists():
    broken = [
        f"{file.relative_to(ROOT)}: {path}"
        for file in text_files()
        for path, anchor in re.findall(r"(?<![\w/])(docs/[\w/-]+\.md)(?:#([\w-]+))?", file.read_text("utf-8"))
        if not leads_somewhere(ROOT / path, anchor)
    ]
    assert broken == []


def test_the_readme_lists_every_page_and_every_image_is_shown():
    readme = ROOT / "README.md"
    assert (
        set((ROOT / "docs").rglob("*.md")) - {target_of(readme, link) for link in links_of(readme)} == set()
    )
    shown = {target_of(page, link) for page in pages() for link in links_of(page)}
    assert set((ROOT / "docs" / "images").iterdir()) - shown == set()


def test_the_generated_reference_is_up_to_date():
    script = runpy.run_path(str(ROOT / "docs" / "generate.py"))
    texts = {page.name: page.read_text(encoding="utf-8") for page in REFERENCE.glob("*.md")}
    used = {match[2] for text in texts.values() for match in script["MARKED"].finditer(text)}
    assert used == set(script["PARTS"])
    stale = [name for name, text in texts.items() if script["refreshed"](text) != text]
    assert stale == [], "Run: .venv/bin/python docs/generate.py"


@pytest.mark.parametrize("kind", [skimcoat.Model, skimcoat.Client, Project])
def test_every_python_method_is_documented(kind):
    page = (REFERENCE / "python.md").read_text(encoding="utf-8")
    methods = [name for name, value in vars(kind).items() if callable(value) and not name.startswith("_")]
    assert [name for name in methods if not re.search(rf"[`.]{name}\(", page)] == []

"""What the commands do with roles, and with a language's tokens."""

import json

import pytest
from typer.testing import CliRunner

from skimcoat.app.cli.main import cli
from support.reading import json_lines


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(command):
    result = CliRunner().invoke(cli, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stderr


@pytest.mark.parametrize("name", ["a.conllu", "a.conll"])
def test_a_converted_evaluation_item_is_not_trained_on(folder, name):
    records = [{"tokens": [split, "it"], "label": ["X", "Y"], "split": split} for split in ("train", "test")]
    (folder / "a.jsonl").write_text(json_lines(*records))
    run(f"convert --task tags a.jsonl {name}")
    assert "on 1 item" in run(f"train --task tags --model tnt-smooth {name} --out a.model")


def test_each_role_can_be_written_alone(folder):
    records = [{"tokens": [split, *"abc"], "label": "verb", "split": split} for split in ("train", "test")]
    (folder / "a.jsonl").write_text(json_lines(*records))
    for role, word in (("training", "train"), ("evaluation", "test")):
        run(f"convert --task attachment --role {role} a.jsonl a.quads")
        assert (folder / "a.quads").read_text() == f"{word} a b c V\n"


def test_the_commands_take_the_rules_of_a_language(folder):
    (folder / "a.txt").write_text("Mwl. Juma na 'yan wa pole-pole.\n")
    run("convert --task tags --keep-hyphens --keep-apostrophes --abbreviations Mwl.,n.k. a.txt a.jsonl")
    tokens = json.loads((folder / "a.jsonl").read_text())["tokens"]
    assert tokens == ["Mwl.", "Juma", "na", "'yan", "wa", "pole-pole", "."]

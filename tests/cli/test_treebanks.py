"""The commands on files of trees."""

import json

import pytest
from typer.testing import CliRunner

from skimcoat.app.cli.main import cli
from skimcoat.models.errors import InputError

SHORT = "( (S (NP (NNS Birds)) (VP (VBP sing)) (. .)))\n"
LONG = "( (S (NP (NNS Cats)) (VP (VBP eat) (NP (NN fish)) (PP (IN at) (NP (NN noon)))) (. .)))\n"
UNPARSED = "( (-UNPARSED- (NNS Birds) (VBP sing) (. .)))\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.mrg").write_text(SHORT + LONG)
    return tmp_path


def run(command):
    result = CliRunner().invoke(cli, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_convert_takes_the_quads_of_a_treebank(folder):
    run("convert --task attachment gold.mrg out.txt")
    assert (folder / "out.txt").read_text() == "eat fish at noon V\n"


def test_score_counts_an_unparsed_sentence(folder):
    (folder / "guess.mrg").write_text(UNPARSED + LONG)
    figures = json.loads(run("score --task brackets gold.mrg guess.mrg --json"))
    assert (figures["recall"], figures["precision"], figures["coverage"]) == (100 * 6 / 9, 100, 50)


def test_the_length_limit_counts_punctuation_but_no_empty_elements(folder):
    (folder / "gold.mrg").write_text(SHORT.replace("(VP", "(NP (-NONE- *)) (VP" + " (-NONE- *)" * 3) + LONG)
    assert json.loads(run("score --task brackets gold.mrg gold.mrg --json --max-length 5"))["items"] == 1


def test_score_matches_a_bracket_with_its_treebank_spelling(folder):
    tree = "(X (-LRB- -LRB-) (NN a))"
    (folder / "gold.mrg").write_text(tree)
    (folder / "guess.jsonl").write_text(json.dumps({"tokens": ["-LRB-", "a"], "label": tree}))
    assert json.loads(run("score --task brackets gold.mrg guess.jsonl --json"))["f1"] == 100


@pytest.mark.parametrize(("content", "message"), [(b"rules", "takes no resource"), (b"\xff", "not UTF-8")])
@pytest.mark.parametrize(
    "command", ["train gold.mrg", "select --labelled gold.mrg --pool gold.mrg --count 1"]
)
def test_a_bad_resource_is_named(folder, command, content, message):
    (folder / "rules").write_bytes(content)
    with pytest.raises(InputError, match=f"^rules: .*{message}"):
        run(f"{command} --task tags --model tnt --resource rules --out out.jsonl")


UNLABELLED = "( ( (NNS Cats) (VBP eat)) ( (NN fish) ( (IN at) ( (NN noon) (. .)))))\n"


def test_unlabelled_phrases_are_scored_by_consistent_brackets(folder):
    (folder / "guess.mrg").write_text(SHORT + UNLABELLED)
    run("convert --task brackets guess.mrg guess.jsonl")
    figures = json.loads(run("score --task brackets gold.mrg guess.jsonl --json"))
    assert figures["score"] == figures["consistent_brackets"] == 80
    assert "consistent_brackets 100.00" in run("score --task brackets gold.mrg gold.mrg")


def said(command):
    return CliRunner().invoke(cli, command.split(), catch_exceptions=False).stderr


@pytest.mark.parametrize("files", ["gold.mrg stray.mrg", "stray.mrg gold.mrg"])
def test_a_stray_unlabelled_phrase_does_not_change_the_measure(folder, files):
    (folder / "stray.mrg").write_text(SHORT + LONG.replace("(PP ", "( "))
    figures = json.loads(run(f"score --task brackets {files} --json"))
    assert figures["score"] == figures["f1"] == pytest.approx(100 * 8 / 9)
    assert "1 of the 9 phrases in stray.mrg" in said(f"score --task brackets {files}")


def test_gold_without_a_bracket_gives_no_perfect_score(folder):
    (folder / "flat.mrg").write_text("( (NNS Cats) (VBP eat) (NN fish) (IN at) (NN noon) (. .))")
    (folder / "guess.mrg").write_text(UNLABELLED)
    with pytest.raises(InputError, match=r"flat\.mrg has no phrases"):
        run("score --task brackets flat.mrg guess.mrg")


def test_predict_and_rate_say_what_the_parser_cannot_do(folder):
    run("train --task brackets --model collins:max_length=4 gold.mrg --out m")
    notes = said("predict m gold.mrg --out out.mrg")
    assert "predictions for 1 item" in notes
    assert "1 item without a label, from gold.mrg, line 2" in notes
    assert (folder / "out.mrg").read_text().count("# predicted_by = collins\n") == 1
    (folder / "bare.mrg").write_text(UNLABELLED)
    assert "train a pltig model" in said("rate m bare.mrg --out out.jsonl")
    assert "pltig" not in said("rate m gold.mrg --out out.jsonl")


@pytest.mark.parametrize(
    "command",
    [
        "train some.mrg",
        "select --labelled some.mrg --pool gold.mrg --count 1",
        "simulate --selector random --train some.mrg",
        "simulate --selector random --train gold.mrg --test some.mrg",
    ],
)
def test_collins_refuses_unlabelled_phrases(folder, command):
    (folder / "some.mrg").write_text(SHORT + UNLABELLED)
    with pytest.raises(InputError, match=r"^some.mrg, line 2: The phrase 'Cats eat' has no label.*pltig"):
        run(f"{command} --task brackets --out out.mrg")

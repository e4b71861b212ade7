"""The commands on files, run as a user runs them."""

import json
import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from skimcoat.app.cli.main import cli
from skimcoat.models.errors import InputError
from support.made_up import by_company
from support.reading import conllu_row as row

SENTENCES = [
    "Ada/PROPN/B-PER sings/VERB/O ./PUNCT/O",
    "The/DET/O bird/NOUN/O saw/VERB/O Ada/PROPN/B-PER ./PUNCT/O",
    "The/DET/O cat/NOUN/O left/VERB/O Oslo/PROPN/B-LOC ./PUNCT/O",
]
COLUMNS = "".join(sentence.replace(" ", "\n").replace("/", "\t") + "\n\n" for sentence in SENTENCES)
QUADS = "1 ate rice with chopsticks V\n2 ate rice with beans N\n3 sold shares of stock N\n"
FILES = {"attachment": QUADS, "tags": COLUMNS, "spans": COLUMNS}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(command):
    result = CliRunner().invoke(cli, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def put(folder, **files):
    for name, content in files.items():
        (folder / name.replace("_", ".")).write_text(content, "utf-8")


def records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.mark.parametrize("task", FILES)
def test_convert_there_and_back(folder, task):
    put(folder, in_txt=FILES[task])
    assert run(f"convert --task {task} in.txt mid --out-format jsonl").stdout == ""
    run(f"convert --task {task} mid back.txt --format jsonl")
    assert (folder / "back.txt").read_text() == FILES[task]


@pytest.mark.parametrize(("flag", "label"), [("--labelled", []), ("--unlabelled", None)])
def test_convert_is_told_what_only_o_means(folder, flag, label):
    put(folder, in_txt="Birds O\nsing O\n")
    run(f"convert --task spans in.txt out.jsonl {flag}")
    assert records(folder / "out.jsonl") == [{"tokens": ["Birds", "sing"], "label": label}]


@pytest.mark.parametrize("task", FILES)
def test_a_model_gives_back_what_it_was_trained_on(folder, task):
    put(folder, train_txt=FILES[task] * 3, gold_txt=FILES[task])
    run(f"train --task {task} train.txt --out model")
    run(f"convert --task {task} gold.txt bare.txt --unlabelled")
    run("predict model bare.txt --out guess.txt")
    unmarked = re.sub(r"(?m)^# .*\n", "", (folder / "guess.txt").read_text())
    assert (folder / "bare.txt").read_text() != FILES[task] == unmarked
    assert json.loads(run(f"score --task {task} gold.txt guess.txt --json").stdout)["score"] == 100


def test_train_keeps_to_its_limit_and_leaves_evaluation_items_out(folder):
    quad = ["ate", "rice", "with", "beans"]
    lines = [{"label": "verb"}, {"label": None}, *[{"label": "noun", "role": "evaluation"}] * 2]
    lines += [{"label": "noun"}] * 5
    put(folder, in_jsonl="".join(json.dumps({"tokens": quad} | line) + "\n" for line in lines))
    notes = run("train --task attachment in.jsonl --limit 4 --out model").stderr
    assert "1 item with no label" in notes
    assert "2 items reserved for evaluation" in notes
    run("predict model in.jsonl --out out.jsonl")
    assert {record["label"] for record in records(folder / "out.jsonl")} == {"verb"}


def test_predict_fills_the_column_that_is_named(folder):
    gold = (
        "# sent_id = 1\n# text = Ada sings\n" + row(1, "Ada", "PROPN", "NNP") + row(2, "sings", "VERB", "VBZ")
    )
    put(folder, gold_conllu=(gold + "\n") * 3, in_conllu=gold.replace("NNP", "old"), raw_txt="Ada sings\n")
    run("train --task tags gold.conllu --label-column xpos --out model")
    run("predict model in.conllu --label-column xpos --out out.conllu")
    marks = r"# predicted_by = crf\n# confidence = [01]\.\d+\n"
    assert re.subn(marks, "", (folder / "out.conllu").read_text()) == (gold + "\n", 1)
    run("predict model raw.txt --format tokens --label-column xpos --out out.conllu")
    assert row(1, "Ada", "_", "NNP") in (folder / "out.conllu").read_text()


def test_score_counts_what_is_wrong_or_missing(folder):
    put(
        folder,
        gold_txt=COLUMNS,
        guess_txt=COLUMNS.replace("sings\tVERB", "sings\tNOUN").replace("cat\tNOUN", "cat\t_"),
    )
    result = run("score --task tags gold.txt guess.txt")
    assert result.stdout.split()[:2] == ["score", f"{100 * 7 / 13:.2f}"]
    assert "Counted as wrong 1 item" in result.stderr
    short = json.loads(run("score --task tags gold.txt guess.txt --max-length 3 --json").stdout)
    assert (short["items"], short["score"]) == (1, pytest.approx(200 / 3))


@pytest.mark.parametrize("task", FILES)
@pytest.mark.parametrize("started", [True, False])
def test_select_gives_reasons_and_no_labels(folder, task, started):
    put(
        folder,
        done_txt=re.sub("Ada|cat|ate|sold", "Bo", FILES[task]) if started else "",
        pool_txt=FILES[task],
    )
    run(f"select --task {task} --labelled done.txt --pool pool.txt --count 9 --out picks.jsonl")
    picks = records(folder / "picks.jsonl")
    assert len({tuple(pick["tokens"]) for pick in picks}) == len(picks) == 3
    assert all(pick["reasons"] and pick["label"] is None for pick in picks)
    assert all(pick.keys() <= {"id", "tokens", "label", "reasons"} for pick in picks)


def test_select_puts_the_unknown_first_and_follows_its_seed(folder):
    pool = QUADS + "".join(f"{n} flew kite{n} near hill{n} V\n" for n in range(10, 40))
    put(folder, done_txt=QUADS * 3, pool_txt=pool)

    def chosen(options):
        run(f"select --task attachment --labelled done.txt --pool pool.txt --count 5 --out out.txt {options}")
        return (folder / "out.txt").read_text()

    assert chosen("").count("flew") == 5
    assert chosen("--selector random") == chosen("--selector random") != chosen("--selector random --seed 1")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("convert --task tags a.txt out.doc", "No format has the suffix '.doc'"),
        ("convert --task spans a.txt out.mrg", "does not hold the labels of the task spans"),
        ("convert --task tag a.txt out.txt", "The nearest is 'tags'"),
        ("train --task tags bare.txt --out out", "no labelled training items"),
        ("train --task tags a.txt --pool-format lines --out out", "Add --pool FILE"),
        ("predict a.txt a.txt --out out.txt", "^a.txt: "),
        (
            "score --task tags a.txt b.txt",
            "b.txt, line 5: Token 2 of this item is 'dog', where a.txt, line 5 has 'bird'",
        ),
        ("score --task tags a.txt twice.txt", "a.txt has 3 items and twice.txt has 6"),
        ("score --task tags bare.txt bare.txt", "no labels to score"),
        ("score --task tags a.txt a.txt --max-length 1", "within --max-length 1"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(folder, command, cause):
    put(
        folder,
        a_txt=COLUMNS,
        b_txt=COLUMNS.replace("bird", "dog"),
        twice_txt=COLUMNS * 2,
        bare_txt="Birds\nsing\n",
    )
    with pytest.raises(InputError, match=cause):
        run(command)
    assert not list(folder.glob("*out*"))


@pytest.mark.parametrize(
    ("source", "out", "start"),
    [
        ("bad.txt", "out.txt", "bad.txt, line 3: "),
        ("none.txt", "out.txt", "none.txt: "),
        ("a.txt", "no/out.txt", "no/out.txt: "),
    ],
)
def test_a_failure_is_one_line_on_standard_error(folder, source, out, start):
    put(folder, a_txt=COLUMNS, bad_txt="Birds NOUN\nsing VERB\nwell\n")
    command = [sys.executable, "-m", "skimcoat", "convert", "--task", "tags", source, out]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert result.stderr.startswith(f"skimcoat: {start}")


@pytest.mark.parametrize("out", ["/dev/stdout", "-"])
def test_standard_output_is_added_to_and_not_replaced(folder, out):
    put(folder, in_txt=QUADS, log="earlier\n")
    arguments = ["convert", "--task", "attachment", "in.txt", out, "--out-format", "quads"]
    with (folder / "log").open("a") as log:
        subprocess.run([sys.executable, "-m", "skimcoat", *arguments], stdout=log, check=True)
    assert (folder / "log").read_text() == "earlier\n" + QUADS


def test_convert_takes_a_tables_columns_and_writes_a_scheme(folder):
    put(folder, in_csv="Satz;Namen;Titel\nAda left;B-PER O;The news\n")
    run("convert --task spans in.csv out.txt --text-column satz --label-column Namen --scheme bioes")
    assert (folder / "out.txt").read_text() == "Ada\tS-PER\nleft\tO\n\n"


@pytest.mark.parametrize("name", ["SKIMCOAT_MAX_TOKENS", "SKIMCOAT_MAX_FILE_BYTES"])
def test_limits_come_from_the_environment(folder, monkeypatch, name):
    put(folder, in_txt=COLUMNS)
    monkeypatch.setenv(name, "4")
    with pytest.raises(InputError, match="the limit is 4"):
        run("convert --task tags in.txt out.jsonl")
    assert [path.name for path in folder.iterdir()] == ["in.txt"]


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_predictions_are_scored_but_not_trained_on(folder, suffix):
    put(folder, in_txt=QUADS)
    run("train --task attachment in.txt --out m")
    run(f"predict m in.txt --out guessed.{suffix}")
    assert json.loads(run(f"score --task attachment in.txt guessed.{suffix} --json").stdout)["items"] == 3
    chosen = run(
        f"select --task attachment --labelled guessed.{suffix} --pool guessed.{suffix} "
        "--count 1 --out n.jsonl"
    )
    assert "Left out 3 items labelled by a model" in chosen.output
    assert "predicted_by" not in (folder / "n.jsonl").read_text()
    with pytest.raises(InputError, match="no labelled training items"):
        run(f"train --task attachment guessed.{suffix} --out m")


def test_train_learns_from_a_pool_but_not_from_its_evaluation_items(folder):
    def lines(count, seed, **more):
        items = zip(*by_company(count, seed), strict=True)
        return "".join(
            json.dumps({"tokens": each.tokens, "label": tags, **more}) + "\n" for each, tags in items
        )

    text = "".join(" ".join(each.tokens) + " .\n\n" for each in by_company(900, 1)[0])
    put(folder, few_jsonl=lines(8, 0), test_jsonl=lines(99, 2), pool_txt=text)
    put(folder, reserved_jsonl=lines(900, 1, role="evaluation"))
    scores = {}
    for name, option in {"none": "", "text": "--pool pool.txt", "reserved": "--pool reserved.jsonl"}.items():
        run(f"train few.jsonl --task tags --out {name}.model {option}")
        run(f"predict {name}.model test.jsonl --out out.jsonl")
        scores[name] = json.loads(run("score --task tags test.jsonl out.jsonl --json").stdout)["score"]
    assert scores["text"] > scores["none"] + 5
    assert (folder / "reserved.model").read_bytes() == (folder / "none.model").read_bytes()
    assert (
        "learns nothing from a pool"
        in run("train few.jsonl --task tags --model tnt --pool pool.txt --out m").output
    )


def test_score_by_a_field_prints_a_row_for_each_value(folder):
    def write(name, labels):
        records = (
            {"tokens": ["a"], "label": [tag], "genre": genre}
            for tag, genre in zip(labels, ("x", "x", None), strict=True)
        )
        (folder / name).write_text("\n".join(map(json.dumps, records)))

    write("gold.jsonl", "NNN")
    write("found.jsonl", "NVN")
    printed = CliRunner().invoke(cli, "score gold.jsonl found.jsonl --task tags --by genre").output
    rows = [line.split() for line in printed.splitlines()[-3:]]
    assert rows == [["genre", "items", "score"], ["'x'", "2", "50.00"], ["without", "it", "1", "100.00"]]

"""A release is fit to publish: it holds what was named, says what it holds, and other tools open it."""

import csv
import io
import json

import pytest
import yaml

import skimcoat
from skimcoat.models.files import load_model
from skimcoat.models.tasks import get_task
from support.reading import conllu_row as row
from support.samples import quads, sample
from support.server import checked
from support.zips import lines, unzipped

SECRET = "ada@example.org"
TREEBANK = (
    f"# newdoc id = mail-of-{SECRET}\n# newpar id = {SECRET}\n# sent_id = one\n# text = Ada sings.\n"
    f"# annotator = {SECRET}\n# checked with {SECRET}\n# text_en = Ada sings\n"
    f"1\tAda\tAda\tPROPN\tNNP\t_\t2\tnsubj\t_\tBy={SECRET}|Gloss=name\n"
    f"2\tsings\tsing\tVERB\tVBZ\t_\t0\troot\t_\t{SECRET}|SpaceAfter=No\n" + row(3, ".", "PUNCT", ".") + "\n"
)
WITH_META = {
    "tokens": ["X", "sings"],
    "label": ["PROPN", "VERB"],
    "text": f"{SECRET} sings",
    "meta": {"from": SECRET, "genre": "mail"},
    "document": SECRET,
    "scheme": SECRET,
}
SOURCES = {
    "a.jsonl": ("tags", json.dumps(WITH_META), "meta"),
    "a.conllu": ("tags", TREEBANK, "misc"),
    "a.csv": ("tags", f"tokens,label,reviewer\nAda sings,PROPN VERB,{SECRET}\n", "reviewer"),
    "b.csv": ("tags", f"tokens,label,annotator\nAda sings,PROPN VERB,{SECRET}\n", "annotator column"),
    "a.txt": ("spans", f"# by = {SECRET}\nAda\tB-PER\nsings\tO\n\n", "by"),
    "b.txt": ("spans", f"Ada\t{SECRET}\tB-PER\nsings\t{SECRET}\tO\n\n", "columns"),
    "a.mrg": (
        "brackets",
        f"# {SECRET}\n( (CODE {SECRET}))\n( (S (NP (NNP Ada)) (VP (VBZ sings))))\n",
        "comments",
    ),
}


def release(project, **parameters):
    return unzipped(project.call("GET", "/release", params=parameters))


def imported(server, task, name, content, **settings):
    project = server.project(task, **{"batch_size": 1000, "dev_share": 0} | settings)
    checked(project.call("POST", "/imports?wait=true", files={"file": (name, content)}))
    return project


def splits(project):
    return {each["source_id"]: each["split"] for each in lines(release(project, model=False)["items.jsonl"])}


@pytest.mark.parametrize("name", SOURCES)
def test_no_format_holds_a_field_until_it_is_named(server, name):
    task, content, field = SOURCES[name]
    project, everything = imported(server, task, name, content), {"preset": "huggingface"}
    everything["formats"] = list(get_task(task).formats)
    assert SECRET in json.dumps(project.export())
    files = release(project, **everything)
    assert [name for name, content in files.items() if SECRET.encode() in content] == []
    assert "| no further field |" in files["README.md"].decode()
    files = release(project, fields=field, **everything)
    assert any(SECRET.encode() in content for content in files.values())
    assert f"| {field} | named for this release" in files["README.md"].decode()
    assert f'value="{field}"' in project.client.get(f"{project.page}/export").text


def test_a_treebank_keeps_its_annotation_and_the_named_comments(server):
    project = imported(server, "tags", "a.conllu", TREEBANK)
    assert release(project, fields="text_en,Gloss")["conllu/train.conllu"].decode() == (
        "# newdoc\n# newpar\n# sent_id = one\n# text = Ada sings.\n# text_en = Ada sings\n"
        "1\tAda\tAda\tPROPN\tNNP\t_\t2\tnsubj\t_\tGloss=name\n"
        "2\tsings\tsing\tVERB\tVBZ\t_\t0\troot\t_\tSpaceAfter=No\n" + row(3, ".", "PUNCT", ".") + "\n"
    )


def test_part_of_meta_can_be_named_and_a_mistyped_field_is_refused(server):
    project = imported(server, "tags", "a.jsonl", json.dumps(WITH_META))
    [record] = lines(release(project, fields="meta.genre")["jsonl/train.jsonl"])
    assert record["meta"] == {"genre": "mail"}
    assert "The nearest is 'meta.genre'" in project.call("GET", "/release?fields=meta.gnre").json()["detail"]


def long_text(name):
    text = "".join(f"Ada saw {name} number {number} today. " for number in range(300))
    return {"id": name, "text": text, "label": [[0, 3, "PER"]]}


def test_long_texts_stay_on_one_side_and_every_record_has_the_same_keys(server):
    records = [long_text(f"bird{number}") for number in range(4)]
    records += [
        {"id": 1, "tokens": ["Bo", "left"], "label": [], "meta": {"year": 2020}},
        {"id": "b", "tokens": ["Bo", "came"], "label": [], "meta": {"genre": "news"}, "role": "evaluation"},
    ]
    project = imported(
        server, "spans", "a.jsonl", "\n".join(map(json.dumps, records)), batch_size=10_000, dev_share=0.5
    )
    files = release(project, fields="meta,document", formats=["jsonl", "csv"])
    found = [record for name in files if name.startswith("jsonl/") for record in lines(files[name])]
    assert len(found) == 1202
    assert len({(*record, *record["meta"]) for record in found}) == 1
    assert {type(record[key]) for record in found for key in ("source_id", "document", "text")} == {str}
    assert len({(record["document"], record["split"]) for record in found if record["document"]}) == 4
    headers = [
        next(csv.reader(io.StringIO(files[name].decode()))) for name in files if name.startswith("csv/")
    ]
    assert headers == [headers[0]] * 3
    copy = server.project("spans", batch_size=10_000)
    assert copy.upload(found, mode="labelled")["labelled"] == 1202


def test_split_sizes_can_be_set_and_only_move_items_out_of_train(server):
    project = server.project("attachment", batch_size=10_000)
    project.upload(quads(1000, "noun"))
    before = splits(project)
    checked(project.call("PATCH", "", json={"dev_share": 0.2, "test_share": 0.15}))
    after = splits(project)
    assert [list(after.values()).count(split) for split in ("dev", "test")] == pytest.approx(
        [200, 150], abs=25
    )
    assert {after[name] for name, split in before.items() if split == "dev"} == {"dev"}
    assert "20% for dev, 15% for test" in release(project)["README.md"].decode()
    checked(project.call("PATCH", "", json={"dev_share": 0.1, "test_share": 0}))
    assert splits(project) == before


def test_the_released_model_has_learned_from_train_alone(server, tmp_path):
    project = server.project("tags", model="tnt", dev_share=0.3, test_share=0.3)
    project.upload([{"tokens": [f"word{number}"], "label": [f"T{number % 7}"]} for number in range(60)])
    project.settled()
    files = release(project)
    (tmp_path / "released").write_bytes(files["model.zip"])
    train, test = (lines(files[f"jsonl/{split}.jsonl"]) for split in ("train", "test"))
    skimcoat.train(train, "tags", model="tnt").save(tmp_path / "own")
    assert (tmp_path / "own").read_bytes() == files["model.zip"]
    score = skimcoat.score(test, skimcoat.load(tmp_path / "released").predict(test), "tags")["score"]
    card = files["README.md"].decode()
    for fact in (
        f"the {len(train)} items of train alone",
        f"scores {score:.1f} ",
        "It holds the words of train",
    ):
        assert fact in card
    assert load_model(files["model.zip"]).task.name == "tags"
    files = release(project, model=False)
    assert "model.zip" not in files
    assert "holds no model" in files["README.md"].decode()
    assert "words of the items" in project.call("GET", "/model").headers["Skimcoat-Holds"]
    assert "holds the words" in project.client.get(f"{project.page}/export").text


ABOUT = {
    "language": "pt-BR",
    "licence": "CC-BY-4.0",
    "authors": ["A. One", "B: Two"],
    "citation": "@misc{a,\n}",
}


def header(files):
    _, text, _ = files["README.md"].decode().split("---\n", 2)
    return yaml.safe_load(text)


def test_the_corpus_is_described_in_the_card_and_after_a_move(server):
    project = server.project("spans", 'né: "x" #\u200b🙂', **ABOUT)
    project.upload(sample("spans")[:5])
    files = release(project, preset="huggingface")
    found = header(files)
    assert [found[key] for key in ("pretty_name", "language", "license")] == [
        project.name,
        ["pt"],
        "cc-by-4.0",
    ]
    for fact in ("| Language | pt-BR |", "| Licence | CC-BY-4.0 |", "A. One; B\\: Two", "@misc{a,\n}"):
        assert fact in files["README.md"].decode()
    archive = {"file": ("a.zip", project.call("GET", "/archive").content)}
    checked(server.admin.post("/api/v1/archives?name=described&same=admin", files=archive))
    assert server.admin.get("/api/v1/projects/described").json().items() >= ABOUT.items()
    assert "not a language's code" in project.call("PATCH", "", json={"language": "Swahili"}).json()["detail"]


@pytest.mark.parametrize(
    ("task", "key"),
    [("spans", "ner_tags"), ("tags", "pos_tags"), ("attachment", "label"), ("brackets", "label")],
)
def test_the_hub_preset_declares_what_its_files_hold(server, task, key):
    project, codec = server.project(task, batch_size=1000, test_share=0.2), get_task(task).codec
    project.upload([record | {"year": 2000 + number} for number, record in enumerate(sample(task)[:40])])
    files = release(project, preset="huggingface", fields="year")
    features = {each["name"]: each for each in header(files)["dataset_info"]["features"]}
    assert features["year"]["dtype"] == "int64"
    listed = header(files)["configs"][0]["data_files"]
    assert [each["split"] for each in listed] == ["train", "validation", "test"]
    for each, split in zip(listed, ("train", "dev", "test"), strict=True):
        for found, record in zip(
            lines(files[each["path"]]), lines(files[f"jsonl/{split}.jsonl"]), strict=True
        ):
            assert list(found) == list(features)
            if key == "label":
                assert found[key] == record["label"]
            else:
                names = features[key]["sequence"]["class_label"]["names"]
                assert codec.write(codec.from_tags([names[tag] for tag in found[key]])) == record["label"]
    assert ("class_label" in str(features[key])) == (task != "brackets")


def test_released_quads_keep_a_models_labels_marked(server):
    project = server.project("attachment", dev_share=0)
    first, second = quads(2, "noun")
    project.upload([first, second | {"predicted_by": "other"}], mode="labelled")
    [listed] = lines(release(project)["quads/train.txt.predicted.jsonl"])
    assert (listed["tokens"], listed["predicted_by"]) == (second["tokens"], "other")


def test_a_column_file_holds_nothing_but_tokens_and_tags(server):
    project = imported(server, "spans", "a.txt", "# sent_id = 1\nAda\tB-PER\n\n")
    project.upload([{"tokens": ["Bo"], "label": []}], mode="test")
    files = release(project)
    assert (files["columns/train.txt"], files["columns/test.txt"]) == (b"Ada\tB-PER\n\n", b"Bo\tO\n\n")

"""Dependency trees in a project: review, search by structure, fixes and renames."""

import fnmatch

import pytest

from support.dependency_labels import parsed
from support.forms import form_on
from support.samples import sample
from support.server import catch_up, checked

QUIET = {"selector": "random", "batch_size": 10_000, "evaluation_share": 0}
LABELS = ["root", "nsubj", "obj", "obl", "det", "NOUN", "PROPN", "VERB", "DET"]
CATS = "The/DET/2/det cats/NOUN/3/nsubj/cat/Number=Plur purr/VERB/0/root"


def places(project, **wanted):
    hits = checked(project.call("GET", "/search", params={"limit": 500, **wanted}))["hits"]
    return [(hit["tokens"], hit["start"]) for hit in hits]


class Node(dict):
    __getattr__ = dict.get


def nodes(record):
    words = [
        Node(word, form=form, at=n)
        for n, (form, word) in enumerate(zip(record["tokens"], record["label"], strict=True))
    ]
    for word in words:
        word["parent"] = words[word.head - 1] if word.head else Node()
        word["children"] = [other for other in words if other.head == word.at + 1]
        word["features"] = word.feats or ""
    return words


QUERIES = [
    ({"relation": "nsubj", "head_upos": "verb"}, lambda w: w.relation == "nsubj" and w.parent.upos == "VERB"),
    ({"relation": "nmod*"}, lambda w: w.relation.startswith("nmod")),
    ({"form": "*ED", "upos": "!VERB"}, lambda w: w.form.endswith("ed") and w.upos != "VERB"),
    ({"upos": "ADJ|NUM", "head_side": "before"}, lambda w: w.upos in ("ADJ", "NUM") and 0 < w.head <= w.at),
    ({"upos": "ADV", "head_side": "after"}, lambda w: w.upos == "ADV" and w.head > w.at),
    ({"lemma": "be", "head_relation": "root"}, lambda w: w.lemma == "be" and w.parent.relation == "root"),
    ({"feats": "Number=Plur|!Person"}, lambda w: "Number=Plur" in w.features and "Person" not in w.features),
    ({"feats": "_", "head_form": "s*"}, lambda w: not w.feats and (w.parent.form or "").lower()[:1] == "s"),
    ({"dependent_lemma": "a"}, lambda w: any(child.lemma == "a" for child in w.children)),
    (
        {"name": "NOUN", "dependent": "lacks", "dependent_relation": "det"},
        lambda w: w.upos == "NOUN" and all(child.relation != "det" for child in w.children),
    ),
    ({"upos": "NOUN", "dependent": "lacks"}, lambda w: w.upos == "NOUN" and not w.children),
    (
        {"words": "the", "head_feats": "Number=Sing"},
        lambda w: w.form.lower() == "the" and "Number=Sing" in w.parent.features,
    ),
]


@pytest.mark.both_engines
def test_a_search_by_structure_finds_what_a_plain_loop_finds(server):
    records, project = sample("dependencies")[:130], server.project("dependencies", **QUIET)
    project.upload(records[120:], mode="pool")
    project.upload(records[:110])
    catch_up()
    project.upload(records[110:120])
    words = [(record["tokens"], word) for record in records[:120] for word in nodes(record)]
    for query, holds in QUERIES:
        assert (
            places(project, **query) == [(tokens, word.at) for tokens, word in words if holds(word)] != []
        ), query
    assert "The nearest is 'nsubj'" in project.call("GET", "/search?head_relation=nsubjj").text
    assert server.project("tags").call("GET", "/search?lemma=a").status_code == 422


def test_patterns_serve_every_task_and_are_asked_for(server):
    tokens = ["Moon", "spoon", "oon", "noons", "*", "*oon", "a" * 150, "Straße"]
    project = server.project("tags")
    project.upload([{"tokens": tokens}])

    def found(words, **more):
        return [tokens[at] for _, at in places(project, words=words, scope="all", **more)]

    assert (found("*oon"), found("*")) == (["*oon"], ["*"])
    for pattern in ("*oon", "*oo*", "*", "m*n", "*o*o*n", "oon*oon"):
        expected = [each for each in tokens if fnmatch.fnmatchcase(each.lower(), pattern)]
        assert found(pattern, patterns=True) == expected
    assert found("\\*", patterns=True) == ["*"]
    assert found("*SSE", patterns=True) == ["Straße"]
    assert found("m*", patterns=True, match_case=True) == []
    assert found("*oon * oon", patterns=True) == ["Moon"]
    assert found("*a" * 60 + "*b", patterns=True) == []


@pytest.fixture
def answered(server):
    """A project, and a function with which its annotator labels the one item."""
    project = server.project("dependencies", labels=LABELS, **QUIET)
    project.upload([parsed(CATS)], mode="pool")
    annotator = project.member()
    [item] = annotator.lease()
    annotator.annotate(item["id"], parsed(CATS)["label"])
    return project, lambda text: annotator.annotate(item["id"], parsed(text)["label"])


def fix(project, to, path="/fixes", search=None, **more):
    return project.call("POST", path, json={"search": search or {"form": "cats"}, "to": to, **more})


def label_of(project):
    return [each["label"] for each in project.export()]


@pytest.mark.parametrize(
    ("column", "to", "old", "new"),
    [
        ("", "obj", "nsubj", "obj"),
        ("", "PROPN", "NOUN", "PROPN"),
        ("lemma", "Cat s", "/cat/", "/Cat_s/"),
        ("feats", "Case=Nom", "Number", "Case=Nom|Number"),
        ("", "Number=", "/Number=Plur", ""),
        ("feats", "_", "/Number=Plur", ""),
    ],
)
def test_a_fix_sets_one_cell_and_is_undone(answered, column, to, old, new):
    project, _ = answered
    expected = parsed(CATS.replace(old, new))["label"]
    expected[1]["lemma"] = expected[1]["lemma"].replace("_", " ")
    assert checked(fix(project, to, "/fixes/preview", column=column))["units"] == 1
    change = checked(fix(project, to, column=column))
    assert label_of(project) == [expected]
    assert fix(project, to, column=column).status_code == 409
    checked(project.call("POST", f"/changes/{change['id']}/undo"))
    assert label_of(project) == [parsed(CATS)["label"]]


def test_a_later_correction_of_another_cell_stands_and_one_of_the_fixed_cell_is_disputed(answered):
    project, answer = answered
    for column, to in (("upos", "PROPN"), ("feats", "Number=Sing"), ("relation", "obj")):
        checked(fix(project, to, column=column))
    answer(CATS.replace("cat/Number", "Cat/Case=Nom|Number"))
    expected = "The/DET/2/det cats/PROPN/3/obj/Cat/Case=Nom|Number=Sing purr/VERB/0/root"
    assert label_of(project) == [parsed(expected)["label"]]
    for text in (
        CATS.replace("Plur", "Dual"),
        "The/DET/3/det cats/NOUN/1/nsubj/cat/Number=Plur purr/VERB/0/root",
    ):
        answer(text)
        assert project.get()["disputed"] == 1


def test_a_fix_or_rename_cannot_break_the_rules(answered):
    project, _ = answered
    for response, status, cause in [
        (fix(project, "NOUN", search={"name": "nsubj"}), 422, "is no relation"),
        (fix(project, "root"), 409, "root"),
        (fix(project, "obj", search={"name": "root"}), 409, "root"),
        (fix(project, "number=x", column="feats"), 422, "Spurious"),
        (fix(project, "a  b", column="lemma"), 422, "whitespace"),
        (fix(project, "1", column="head"), 422, "Unknown column"),
        (fix(project, "obj", search={"form": "cats", "head_pos": "X"}), 422, "head_upos"),
    ]:
        assert (response.status_code, cause in response.text) == (status, True), response.text
    for old, new in (("obl", "NOUN"), ("PROPN", "dep"), ("root", "dep"), ("obl", "root"), ("nsubj", "subj")):
        assert project.call("POST", "/renames", json={"old": old, "new": new}).status_code == 422
    assert label_of(project) == [parsed(CATS)["label"]]
    for old, new in (("nsubj", "nsubj:x"), ("NOUN", "PROPN")):
        checked(project.call("POST", "/renames", json={"old": old, "new": new}))
    assert label_of(project) == [parsed(CATS.replace("NOUN/3/nsubj", "PROPN/3/nsubj:x"))["label"]]


def test_the_search_page_carries_its_structure_into_a_fix(answered):
    project, _ = answered
    preview = f"{project.page}/search/fixes/preview?head_upos=VERB&column=lemma&to=kitten"
    form_on(project.server.browser("admin"), preview, f"{project.page}/search/fixes").send()
    assert label_of(project) == [parsed(CATS.replace("/cat/", "/kitten/"))["label"]]


def test_a_reviewer_decides_each_arc_and_cell(server):
    project = server.project("dependencies", labels=LABELS, overlap=2, **QUIET)
    project.upload([parsed(CATS)], mode="pool")
    for text in (CATS, "The/DET/3/det cats/PROPN/3/nsubj/Cats/Number=Plur purr/VERB/0/root"):
        person = project.member(name=f"{len(text)}")
        person.annotate(person.lease()[0]["id"], parsed(text)["label"])
    [case] = project.get("/review")["items"]
    assert [each["column"] for each in case["differences"]] == ["arc", "upos", "lemma"]
    assert case["differences"][0]["options"][1]["units"] == [
        {"start": 0, "end": 1, "name": "det", "target": 2}
    ]
    assert "<bdi>purr</bdi>" in project.client.get(f"{project.page}/review").text
    checked(
        project.call(
            "POST", f"/items/{case['id']}/choices", json={"choices": [1, 0, 1], "seen": case["seen"]}
        )
    )
    assert label_of(project) == [parsed(CATS.replace("2/det", "3/det").replace("/cat/", "/Cats/"))["label"]]
    agreement = project.get("/agreement")
    assert agreement["uas"] == agreement["pairs"][0]["upos"] == pytest.approx(200 / 3)
    assert "66.7" in project.client.get(f"{project.page}/team").text


def test_fixes_of_cells_are_carried_over_a_repair(answered):
    project, _ = answered
    checked(fix(project, "kitten", column="lemma"))
    checked(fix(project, "obj"))
    [item] = project.get("/search?form=cats")["hits"]
    split = {"action": "split_token", "version": 1, "token": 0, "at": 1}
    checked(project.call("POST", f"/items/{item['item']}/repairs", json=split))
    [case] = project.get("/review")["items"]
    assert [(case["guess"] or case["label"])[2][key] for key in ("lemma", "relation")] == ["kitten", "obj"]


def test_a_likely_mistake_changes_one_cell_and_outlasts_a_correction_of_another(server):
    project, annotated = server.project("dependencies", labels=LABELS, **QUIET), CATS.replace("NOUN", "PROPN")
    project.upload([parsed(f"{CATS} w{n}/NOUN/3/obj") for n in range(3)])
    project.upload([parsed(CATS)], mode="pool")
    annotator = project.member()
    [item] = annotator.lease()
    annotator.annotate(item["id"], parsed(annotated)["label"])
    checked(project.call("POST", "/suspects"))
    catch_up()
    annotator.annotate(item["id"], parsed(annotated.replace("/cat/", "/kit/"))["label"])
    [suspect] = [each for each in project.get("/suspects")["suspects"] if each["change"] == ["PROPN", "NOUN"]]
    drawing = f"{project.page}/items/{item['id']}/drawing?word=1"
    assert f'hx-get="{drawing}"' in project.client.get(f"{project.page}/search/mistakes").text
    assert 'class="form differs">cats<' in project.client.get(drawing).text
    checked(project.call("POST", f"/suspects/{suspect['id']}/accept"))
    assert label_of(project)[-1] == parsed(CATS.replace("/cat/", "/kit/"))["label"]

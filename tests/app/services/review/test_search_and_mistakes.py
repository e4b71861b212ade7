"""Searching, and likely mistakes."""

import random

import pytest
from sqlalchemy import select

from skimcoat.app.store.tables import projects, unit_indexes
from skimcoat.models.formats import read_file
from skimcoat.models.tasks import TASKS
from support.samples import sample
from support.server import checked, wait_for


def tagged(text, **more):
    words, tags = zip(*(pair.rsplit("/", 1) for pair in text.split()), strict=True)
    return {"tokens": words, "label": tags, **more}


def search(project, **wanted):
    return checked(project.call("GET", "/search", params={"limit": 500, **wanted}))


def places(project, **wanted):
    return [(hit["tokens"], hit["start"], hit["end"]) for hit in search(project, **wanted)["hits"]]


def texts(project, **wanted):
    return [" ".join(tokens[start:end]) for tokens, start, end in places(project, **wanted)]


def look(project):
    checked(project.call("POST", "/suspects"))
    return wait_for(lambda: not (listed := project.get("/suspects"))["running"] and listed)["suspects"]


def indexed(project):
    query = select(unit_indexes.c.revision).join(projects).where(projects.c.name == project.name)
    with project.server.database.read() as connection:
        return connection.scalar(query)


@pytest.mark.parametrize("name", TASKS)
def test_a_search_finds_what_a_plain_loop_finds(server, name):
    task, records, project = TASKS[name], sample(name)[:130], server.project(name, selector="random")
    project.upload(records[:110])
    wait_for(lambda: indexed(project))
    project.upload(records[110:120])
    project.upload(records[120:], mode="pool")
    units = [task.codec.units(task.codec.read(each["label"], each["tokens"])) for each in records[:120]]
    rng = random.Random(0)
    for item in rng.sample([item for item in range(120) if units[item]], 8):
        unit = rng.choice(units[item])
        word = records[item]["tokens"][unit.start].lower()
        everywhere = [
            [(each["tokens"], at, at + 1) for at, token in enumerate(each["tokens"]) if token.lower() == word]
            for each in records
        ]
        assert places(project, words=word.upper(), scope="all") == [
            hit for hits in everywhere for hit in hits
        ]
        assert search(project, words=word)["total"] == sum(map(len, everywhere[:120]))
        named = [
            (record["tokens"], start, end)
            for record, own in zip(records, units, strict=False)
            for start, end, name, *_ in own
            if name == unit.name
        ]
        both = [
            (tokens, start, end) for tokens, start, end in named if word in map(str.lower, tokens[start:end])
        ]
        assert search(project, name=unit.name)["total"] == len(named)
        assert sorted(places(project, words=word, name=unit.name)) == sorted(both)
        assert search(project, words=word)["names"][unit.name] == len(both)


def test_a_search_follows_corrections_setting_aside_and_removed_imports(server):
    project = server.project("tags", selector="random")
    project.upload([tagged(f"the/D saw/N {n}/X") for n in range(100)])
    extra = project.upload([tagged("a/D saw/N")])
    wait_for(lambda: indexed(project))
    first, second, *_ = (hit["item"] for hit in search(project, words="saw")["hits"])
    project.annotate(first, ["D", "X", "X"], ruling=True)
    checked(project.call("POST", f"/items/{second}/aside", json={}))
    assert search(project, words="saw")["names"] == {"N": 99, "X": 1}
    checked(project.call("DELETE", f"/imports/{extra['id']}"))
    checked(project.call("POST", f"/items/{second}/return", json={}))
    assert search(project, words="saw")["names"] == {"N": 99, "X": 1}
    assert [hit["tokens"][2] for hit in search(project, name="N", offset=97, limit=5)["hits"]] == ["98", "99"]


def test_words_are_text_in_any_script_and_case(server):
    project = server.project("tags")
    words = [
        "%",
        "_",
        "a_c",
        "abc",
        "it's",
        '"',
        "\\",
        ".*",
        "Straße",
        "ΟΔΟΣ",
        "Ёж",
        "İzmir",
        "ışık",
        "Hà Nội",
    ]
    project.upload([{"tokens": words}, {"tokens": ["hà", "nội", "שלום", "e\u0301"]}])
    for typed in words[:8]:
        assert texts(project, words=typed, scope="all") == [typed]
    for typed, word in zip(["STRASSE", "οδος", "ёЖ", "izmir", "IŞIK"], words[8:], strict=False):
        assert texts(project, words=typed, scope="all") == [word]
        assert texts(project, words=typed, scope="all", match_case=True) == []
    assert texts(project, words="HÀ NỘI", scope="all") == ["Hà Nội", "hà nội"]
    assert texts(project, words="שלום é", scope="all") == ["שלום e\u0301"]
    assert texts(project, words="ab", scope="all") == texts(project, words="%") == []


def test_a_phrase_stays_within_its_item(server):
    project = server.project("tags")
    project.upload([tagged("up/P to/P the/D"), tagged("sea/N to/P"), tagged("the/D end/N")])
    assert texts(project, words="to the") == ["to the"]
    assert texts(project, words="to the", name="P") == ["to"]
    assert project.call("GET", "/search").status_code == 422
    assert "nearest" in project.call("GET", "/search", params={"name": "p"}).json()["detail"]


@pytest.mark.slow
def test_most_of_the_first_suspects_are_planted_errors(server, corpora):
    records = read_file(corpora / "ewt/train.conllu", TASKS["tags"])[:3000]
    labels, rng = [list(record.label) for record in records], random.Random(0)
    tags = sorted({tag for label in labels for tag in label})
    tokens = [(item, place) for item, label in enumerate(labels) for place in range(len(label))]
    planted = set(rng.sample(tokens, len(tokens) // 50))
    for item, place in sorted(planted):
        labels[item][place] = rng.choice([tag for tag in tags if tag != labels[item][place]])
    project = server.project("tags")
    project.upload([{"id": n, "tokens": each.tokens, "label": labels[n]} for n, each in enumerate(records)])
    source = {record["id"]: record["source_id"] for record in project.export()}
    suspects = [
        ((source[each["item"]], each["start"]), each["proposed"][0]["name"]) for each in look(project)
    ]
    caught = [records[item].label[at] == name for (item, at), name in suspects if (item, at) in planted]
    print(f"{len(caught)} of {len(suspects)} are planted; {sum(caught)} proposals restore the tag")
    assert (len(records), len(suspects)) == (3000, 200) and len(caught) >= 100


def test_verdicts_are_remembered(server):
    project = server.project("tags")
    usual = [tagged(f"we/P saw/V boats/N {n}/X") for n in range(30)]
    project.upload([*usual, tagged("we/P saw/N boats/V a/X"), tagged("we/N saw/V boats/N b/X")])
    reviewer = project.member("reviewer")
    listed = {each["tokens"][each["start"]]: each for each in look(reviewer)}
    assert listed.keys() == {"we", "saw", "boats"}
    change = checked(reviewer.call("POST", f"/suspects/{listed['saw']['id']}/accept"))
    assert reviewer.call("POST", f"/suspects/{listed['saw']['id']}/accept").status_code == 409
    checked(reviewer.call("PUT", f"/suspects/{listed['we']['id']}/right"))
    assert project.export()[30]["label"] == ["P", "V", "V", "X"]
    assert [each["start"] for each in look(reviewer)] == [2]
    checked(reviewer.call("POST", f"/changes/{change['id']}/undo"))
    assert sorted(each["start"] for each in reviewer.get("/suspects")["suspects"]) == [1, 2]
    reviewer.annotate(listed["saw"]["item"], ["P", "V", "N", "X"], ruling=True)
    assert reviewer.get("/suspects")["total"] == 0


def test_evaluation_items_are_compared_only_with_each_other(server):
    project = server.project("tags")
    project.upload([tagged(f"we/P saw/V boats/N {n}/X") for n in range(30)])
    test = [tagged(f"we/P saw/N boats/N t{n}/X") for n in range(90)]
    project.upload([*test, tagged("we/P saw/V boats/N odd/X")], mode="test")
    assert [(each["role"], each["tokens"][3]) for each in look(project)] == [("evaluation", "odd")]
    assert project.get("/suspects")["predicted"] == 30


def test_one_label_or_none_gives_no_suspects(server):
    project = server.project("attachment")
    assert project.call("POST", "/suspects").status_code == 409
    project.upload([{"tokens": ["a", "b", "c", "d"], "label": "noun"}])
    assert (look(project), project.get("/suspects")["error"]) == ([], None)


def test_a_function_tag_is_refused_with_the_reason(server):
    project = server.project("brackets")
    project.upload(b"(S (NP-SBJ (PRP we)) (VP (VBD saw)))", "a.mrg", "pool")
    fix = {"search": {"name": "NP"}, "to": "NP-SBJ"}
    for response in (
        project.call("GET", "/search?name=NP-SBJ"),
        project.call("POST", "/fixes/preview", json=fix),
    ):
        assert response.status_code == 422 and "the category alone" in response.text


def test_phrases_are_found_by_function_tag_and_a_fix_changes_only_those(server):
    project = server.project("brackets")
    tree = (
        "(S (NP-SBJ-1 (PRP we)) (VP (VBD saw) (NP (PRP it)) "
        "(NP-TMP (NN today)) (PP-LOC-TMP (IN at) (NP (NN {})))))"
    )
    # The worker stores the index for the first of these, and the search adds the last.
    project.upload("".join(tree.format(f"w{number}") for number in range(120)).encode(), "a.mrg")
    project.settled()
    project.upload(b"(S (ADVP-TMP (RB now)) (VP (VB go) (NP-TMP (-NONE- *))))", "b.mrg")

    found = project.get("/search?function_tag=-tmp")
    assert (found["total"], found["names"]) == (241, {"NP": 120, "PP": 120, "ADVP": 1})
    assert [(hit["start"], hit["unit"]["attributes"]) for hit in found["hits"][:2]] == [
        (3, {"function_tags": "TMP"}),
        (4, {"function_tags": "LOC TMP"}),
    ]
    totals = {"name=NP&function_tag=TMP": 120, "words=w7&function_tag=TMP": 1, "function_tag=1": 0}
    assert {query: project.get(f"/search?{query}")["total"] for query in totals} == totals
    assert "PP-LOC-TMP" in project.client.get(f"{project.page}/search?function_tag=LOC").text

    fix = {"search": {"words": "today", "function_tag": "TMP"}, "to": "ADVP"}
    assert checked(project.call("POST", "/fixes", json=fix))["changed"] == 120
    assert project.export()[0]["label"] == tree.format("w0").replace("NP-TMP", "ADVP-TMP")
    assert server.project("tags").call("GET", "/search?function_tag=TMP").status_code == 422


def test_words_without_a_tag_are_found_and_given_one(server):
    project = server.project("brackets", partial=True)
    project.upload(b"( ( (DT A) (_ dog)) (_ ran) )\n( (NN cat) )", "a.mrg")
    assert [hit["start"] for hit in project.get("/search?name=/_")["hits"]] == [1, 2]
    checked(project.call("POST", "/fixes", json={"search": {"words": "dog", "name": "/_"}, "to": "/NN"}))
    assert "(NN dog)) (_ ran)" in project.export()[0]["label"]

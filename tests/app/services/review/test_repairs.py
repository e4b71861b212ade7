"""Splitting and merging tokens and sentences."""

import random
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import select

from skimcoat.app.services.corpus.items import fingerprint
from skimcoat.app.services.projects.project import find_project
from skimcoat.app.services.training import rounds
from skimcoat.app.store.tables import items, queue
from support.server import checked
from support.teams import answer, team

TEXT = "Ana can't  go. She left New\nYork. It rained."
TAGS = [*"ABCD"]
POOL = [
    {"tokens": ["Ana", "can't", "go", ".", "She", "left"], "text": "Ana can't  go. She left", "offset": 0},
    {"tokens": ["New", "York", "."], "text": "New\nYork.", "offset": 24},
    {"tokens": ["It", "rained", "."], "text": "It rained.", "offset": 34},
]
POOL = [record | {"document": "d"} for record in POOL]


def repair(person, item, action, version=1, **more):
    return person.call("POST", f"/items/{item}/repairs", json={"action": action, "version": version, **more})


def undo(person, done):
    return person.call("POST", f"/repairs/{done['id']}/undo")


def refusal(response, status=409):
    assert response.status_code == status, response.text
    return response.json()["detail"]


def totals(project):
    summary = project.get()
    return [summary[name] for name in ("items", "labelled", "disputed", "aside")]


def hits(project, **search):
    found = checked(project.call("GET", "/search", params={"scope": "all", **search}))
    return sorted((hit["item"], hit["start"], hit["tokens"][hit["start"]]) for hit in found["hits"])


def span(start, end, kind="A"):
    return {"start": start, "end": end, "type": kind}


def test_a_guess_is_no_label_until_someone_settles_it(server):
    project, [ana] = team(server, "tags", POOL, people=1, labels=TAGS)
    [item] = answer(ana, [[*"ABCDAB"]])
    [shown] = checked(repair(ana, item, "split_token", token=1, at=2))["items"]
    assert (shown["tokens"][1:3], shown["label"], shown["guessed"]) == (["ca", "n't"], [*"ABBCDAB"], True)
    assert (project.export(), project.export(view="annotators"), totals(project)) == ([], [], [3, 1, 1, 0])
    [case] = project.get("/review?cause=repair")["items"]
    assert case["guess"] == [*"ABBCDAB"]
    history = project.get(f"/items/{item}")["annotations"]
    assert [(len(each["tokens"]), len(each["label"])) for each in history] == [(6, 6), (7, 7)]
    for page in (f"/items/{item}", "/review"):
        assert "guess" in project.client.get(project.page + page).text

    checked(project.call("POST", f"/items/{item}/dismiss"))
    checked(project.call("POST", "/renames", json={"old": "A", "new": "E"}))
    assert project.export() == []
    ana.annotate(item, [*"EBBCDEB"], version=2)
    assert [record["label"] for record in project.export()] == [[*"EBBCDEB"]]

    checked(repair(ana, item, "merge_tokens", version=2, token=2))
    checked(
        project.call(
            "POST",
            f"/items/{item}/choices",
            json={"choices": [], "seen": project.get(f"/items/{item}")["seen"]},
        )
    )
    assert [record["label"] for record in project.export()] == [[*"EBCDEB"]]
    assert project.get("/review")["total"] == 0


def test_a_guessed_tree_is_accepted_with_its_empty_elements(server):
    project = server.project("brackets")
    project.upload([{"tokens": ["Gonow"], "label": "(S (NP (-NONE- *)) (VB Gonow))"}])
    item = project.export()[0]["id"]
    checked(repair(project, item, "split_token", at=2))
    [case] = project.get("/review")["items"]
    checked(project.call("POST", f"/items/{item}/choices", json={"choices": [], "seen": case["seen"]}))
    assert project.export()[0]["label"] == case["guess"] == "(S (NP (-NONE- *)) (VB Go) (VB now))"


def test_a_label_for_older_tokens_is_refused_unless_it_is_a_retry(server):
    project, [ana, ben, cy] = team(server, "spans", POOL, people=3, labels=TAGS)
    [item] = answer(ana, [[span(4, 5)]])
    ben.lease(), cy.lease()
    done = checked(repair(cy, item, "split_token", token=1, at=2))
    assert done["items"][0]["label"] is None
    assert ana.get(f"/items/{item}/annotation")["label"] == [span(5, 6)]
    assert not ana.annotate(item, [span(4, 5)], version=1, base_revision=0)["changed"]
    for version in ({"version": 1}, {}):
        for person in (ana, ben):
            response = person.put(item, [span(2, 3)], **version)
            assert "send version 2" in refusal(response)
        assert response.json()["items"][0]["label"] is None
    assert "no version 9" in refusal(ben.put(item, [], version=9), 422)
    ben.annotate(item, [span(5, 6)], version=2)
    cy.annotate(item, [span(5, 6)])
    assert ana.annotate(item, [span(5, 6), span(0, 1)], version=2, base_revision=1)["changed"]
    assert project.get("/agreement")["items"] == 1
    assert "(Answer on item" in refusal(undo(cy, done))


def test_a_split_sentence_stays_in_order_with_everyones_labels_and_places(server):
    project, [ana, ben, cy] = team(server, "tags", POOL, people=3, labels=TAGS)
    [item] = answer(ana, [[*"ABCDAB"]])
    answer(ben, [[*"ABCDAB"]]), cy.lease()
    done = checked(repair(ana, item, "split_sentence", token=4))
    new = done["items"][1]["id"]
    exported = project.export()
    assert [(each["id"], each["label"], each["document"]) for each in exported] == [
        (item, [*"ABCD"], "d"),
        (new, [*"AB"], "d"),
    ]
    assert all(TEXT[each["offset"] :].startswith(each["text"]) for each in exported)
    held = [(each["id"], each["before"], each["after"]) for each in cy.lease(2)]
    assert held == [(item, None, "She left"), (new, "Ana can't  go.", "New\nYork.")]
    assert [each["id"] for each in cy.put(item, [*"AAAAAA"], version=1).json()["items"]] == [item, new]
    assert (totals(project), project.get("/agreement")["items"]) == ([4, 2, 0, 0], 2)
    assert hits(project, words="she left") == [(new, 0, "She")]
    assert hits(project, name="B") == [(item, 1, "can't"), (new, 1, "left")]

    checked(undo(ana, done))
    assert [(each["id"], each["label"], each["text"]) for each in project.export()] == [
        (item, [*"ABCDAB"], POOL[0]["text"])
    ]
    assert len(project.export(view="annotators")) == 2
    assert (totals(project), project.get("/review")["total"]) == ([3, 1, 0, 0], 0)
    assert hits(project, name="B") == [(item, 1, "can't"), (item, 5, "left")]
    cy.annotate(item, [*"ABCDAB"], version=1)
    assert "already undone" in refusal(undo(ana, done))


def test_merging_respects_documents_leases_and_other_peoples_labels(server):
    project, [ana] = team(
        server, "tags", [*POOL, {"tokens": ["Other"], "document": "e"}], people=1, labels=TAGS
    )
    ben = project.member()
    [first], [second] = answer(ana, [[*"ABCDAB"]]), ben.lease()
    assert "not leased or labelled" in refusal(repair(ben, first, "split_sentence", token=1), 403)
    assert "Someone else holds" in refusal(repair(ana, first, "merge_sentences"))
    ben.annotate(second["id"], [*"CCD"])
    assert "not yours" in refusal(repair(ana, first, "merge_sentences"))
    assert "No sentence follows" in refusal(repair(project, second["id"] + 1, "merge_sentences"))

    done = checked(repair(project, first, "merge_sentences"))
    assert totals(project) == [3, 1, 1, 1]
    assert project.get("/review")["items"][0]["guess"] == [*"ABCDABCCD"]
    assert ana.get(f"/items/{first}/annotation")["label"] == [*"ABCDABAAA"]
    assert "merged into" in refusal(ben.put(second["id"], [*"DDD"]))
    assert "merged into" in refusal(project.call("POST", f"/items/{second['id']}/return"))
    assert done["items"][0]["after"] == "It rained."
    assert project.client.get(f"{project.page}/items/{first}").is_success
    refusal(undo(ana, done), 404)
    checked(undo(project, done))
    assert [record["label"] for record in project.export()] == [[*"ABCDAB"], [*"CCD"]]
    assert totals(project) == [4, 2, 0, 0]


def test_evaluation_material_never_reaches_training(server):
    project = server.project("tags", labels=TAGS, evaluation_share=0, selector="sequential")
    roles = ("training", "evaluation", "training")
    project.upload(
        [
            *(record | {"role": role} for record, role in zip(POOL, roles, strict=True)),
            {"tokens": ["York", "."]},
        ]
    )
    ana = project.member()
    first = ana.lease()[0]["id"]
    assert "both the training and the evaluation" in refusal(
        repair(project, first + 1, "split_sentence", token=1)
    )
    done = checked(repair(ana, first, "merge_sentences"))
    assert (project.get(f"/items/{first}")["role"], done["items"][0]["chosen_by"]) == ("evaluation",) * 2
    checked(undo(ana, done))
    assert [project.get(f"/items/{first + step}")["role"] for step in range(3)] == list(roles)
    ana.annotate(first, [*"ABCDAB"])
    assert "cannot be merged" in refusal(repair(ana, first, "merge_sentences"))


def test_wrong_requests_name_their_fault(server):
    _, [ana] = team(server, "tags", POOL, people=1, labels=TAGS)
    item = ana.lease()[0]["id"]
    assert "leaves nothing" in refusal(repair(ana, item, "split_token", token=0, at=3), 422)
    assert "token is 0" in refusal(repair(ana, item, "merge_tokens"), 422)
    assert "token is 6" in refusal(repair(ana, item, "split_sentence", token=6), 422)
    refusal(repair(ana, item, "merge_tokens", token=1, seen=0), 403)
    _, [ana] = team(server, "attachment", [{"tokens": [*"abcd"]}], people=1)
    assert "not sentences" in refusal(repair(ana, ana.lease()[0]["id"], "merge_tokens", token=1))


def test_any_run_of_repairs_keeps_the_text_and_is_undone_exactly(server):
    words = [f"word{number}" for number in range(60)]
    text = " ".join(words)
    records = [
        {
            "tokens": words[start:end],
            "tags": words[start:end],
            "text": (part := " ".join(words[start:end])),
            "offset": text.index(part),
            "document": "d",
        }
        for start, end in ((0, 40), (40, 50), (50, 60))
    ]
    project, people = team(server, "spans", records, labels=TAGS, batch_size=1000)
    for person in people:
        first, _ = answer(person, [[span(3, 9), span(30, 31)], [span(0, 2, "B")]])
    people[0].lease()

    def state():
        with server.database.read() as connection:
            ours = select(items).filter_by(project_id=find_project(connection, project.name).id)
            return connection.execute(ours.order_by(items.c.position)).all()

    def lasting():
        passing = ("version", "label_revision", "position")
        rows = [
            {name: value for name, value in row._asdict().items() if name not in passing} for row in state()
        ]
        return rows, totals(project), project.export(view="annotators"), project.get("/agreement")["f1"]

    before, made, rng = lasting(), [], random.Random(1)
    # More splits than an import leaves room for.
    for version, token in enumerate(range(39, 20, -1), 1):
        made.append(checked(repair(project, first, "split_sentence", version, token=token)))
    while len(made) < 50:
        row = rng.choice([row for row in state() if row.merged_into is None])
        action = rng.choice(["split_token", "merge_tokens", "split_sentence", "merge_sentences"])
        response = repair(project, row.id, action, row.version, token=rng.randrange(len(row.tokens)), at=2)
        assert response.status_code in (201, 409, 422)
        made += [response.json()] if response.is_success else []
    live = [row for row in state() if row.merged_into is None]
    assert "".join(token for row in live for token in row.tokens).replace(" ", "") == "".join(words)
    for row in live:
        assert text[row.extra["offset"] :].startswith(row.extra["text"])
        assert (row.fingerprint, len(row.tags)) == (fingerprint(row.tokens), len(row.tokens))
        assert (row.id, 0, row.tokens[0]) in hits(project, words=row.tokens[0])
    statuses = [row.status for row in live]
    assert totals(project)[:3] == [
        len(live),
        len(live) - statuses.count("unlabelled"),
        statuses.count("disputed"),
    ]
    assert "depends on it" in refusal(undo(project, made[0]))
    for done in reversed(made):
        checked(undo(project, done))
    assert lasting() == before


def test_suggestions_follow_the_tokens_even_from_a_round_in_flight(server):
    project = server.project("tags", labels=TAGS, evaluation_share=0, model="tnt-smooth")
    project.upload([*POOL, {"tokens": ["Ana", "left"], "label": [*"AB"]}])
    project.settled()
    ana = project.member()
    [item] = ana.lease()
    done = checked(repair(ana, item["id"], "merge_tokens", token=2))
    assert ana.lease()[0]["suggestion"] == item["suggestion"][:2] + item["suggestion"][3:]
    checked(undo(ana, done))
    assert ana.lease() == [item | {"version": 3}]

    queued = select(items.c.id, items.c.tokens, queue.c.suggestion).join(queue)
    with server.database.read() as connection:
        project_id = find_project(connection, project.name).id
        queued = queued.where(items.c.project_id == project_id)
        waiting, other = connection.execute(queued).all()

    class Interrupted(ThreadPoolExecutor):
        repaired = None

        def submit(self, *work, **options):
            self.repaired = self.repaired or checked(repair(project, waiting.id, "merge_tokens", token=1))
            return super().submit(*work, **options)

    with Interrupted(1) as executor:
        rounds.run_project_round(server.database, project_id, executor, executor)
    with server.database.read() as connection:
        assert [row.id for row in connection.execute(queued)] == [other.id]


def test_guessed_arcs_stay_in_review_through_an_undo_of_something_else(server):
    project = server.project("tags")
    rows = ("1\tBoats\t_\t_\t_\t_\t2\tnsubj\t_\t_", "2\tleave\t_\t_\t_\t_\t0\troot\t_\t_", "", "")
    project.upload("\n".join(rows).encode(), "pool.conllu", mode="pool")
    [item] = project.lease()
    checked(repair(project, item["id"], "split_token", 1, token=0, at=4))
    other = project.upload([{"tokens": ["Hello"]}])
    checked(project.call("DELETE", f"/imports/{other['id']}"))
    assert [case["id"] for case in project.get("/review")["items"]] == [item["id"]]

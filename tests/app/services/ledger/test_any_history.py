"""After an undo, a project equals one whose history never had that change, whatever else has happened.

Each run makes random changes over REST. After each undo it makes the remaining changes again in a new
project, and compares the two. SKIMCOAT_TEST_HISTORIES sets the number of runs for each task.
"""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from random import Random

import pytest
from sqlalchemy import select

from skimcoat.app.store import tables
from skimcoat.models.formats.kept import multiwords_of
from skimcoat.models.multiwords import contracted
from skimcoat.models.structures import Record
from support.server import Project, checked

pytestmark = pytest.mark.slow

RUNS, STEPS = int(os.environ.get("SKIMCOAT_TEST_HISTORIES", 3)), 40
NAMES = ("A", "B", "C", "D")
# Every character of a word's end tells its sentence, whatever repairs make of it.
SENTENCES = [[f"{number}{letter}{number}" for letter in "xyz"] for number in range(5)]
BY_PEOPLE = ("answer", "ruling")

REPAIRS = "split_token", "merge_tokens", "split_sentence", "merge_sentences", "expand_token", "contract_token"
OTHER_NAMES = {"brackets": ["S", "/T"], "dependencies": ["root", "dep", "parataxis", "X"]}


def spelled(task, name):
    """For dependencies, as the subtype of a relation, which takes only small letters."""
    letters = name.lower().translate(str.maketrans("0123456789", "abcdefghij"))
    return f"nmod:{letters}" if task == "dependencies" else name


def label_for(task, tokens, names):
    """A label with these names, the first for the first token."""
    pairs = list(enumerate(spelled(task, names[place % len(names)]) for place in range(len(tokens))))
    if task == "dependencies":
        arcs = [*((place + 2, name) for place, name in pairs[:-1]), (0, "root")]
        return [{"head": head, "relation": name, "upos": "X"} for head, name in arcs]
    if task == "tags":
        return [name for _, name in pairs]
    if task == "spans":
        return [{"start": place, "end": place + 1, "type": name} for place, name in pairs if place != 1]
    return f"(S {' '.join(f'({name} (T {tokens[place]}))' for place, name in pairs)})"


def sentences_in(tokens):
    return {int(digit) for digit in re.findall(r"\d", "".join(tokens))}


@dataclass(eq=False)
class Change:
    """Its labels are in the first names, which a `World` turns into those of its own time."""

    kind: str
    facts: dict
    undo: tuple = ()
    removed: bool = False
    item: int | None = None
    """That a repair was made on."""
    during: list = field(default_factory=list)
    """For an import, what people did while it, or an item that outlived it, was there."""
    sentences: set = field(default_factory=set)
    outliving: set = field(default_factory=set)
    """For a removed import, its sentences that people's labels have kept ever since."""


class World:
    def __init__(self, server, people, task):
        self.task, self.called = task, {name: name for name in NAMES}
        labels = [*(spelled(task, name) for name in NAMES), *OTHER_NAMES.get(task, ())]
        self.lead = server.project(task, labels=labels, overlap=2, evaluation_share=0.4, batch_size=1000)
        self.people = [Project(server, self.lead.name, client) for client in people]
        for client in people:
            checked(self.lead.call("PUT", f"/members/{client.name}", json={"role": "annotator"}))

    def items(self):
        query = select(tables.items).join(tables.projects).where(tables.projects.c.name == self.lead.name)
        with self.lead.server.database.read() as connection:
            return connection.execute(
                query.where(tables.items.c.merged_into.is_(None)).order_by("position")
            ).all()

    def item(self, tokens):
        return next((item for item in self.items() if item.tokens == tokens), None)

    def label(self, tokens, names, stale=False):
        return label_for(self.task, tokens, names if stale else [self.called[name] for name in names])

    def make(self, change):
        """Returns the response, and notes how to undo the change."""
        return getattr(self, f"_{change.kind}")(**change.facts)

    def _import(self, records, mode, ids):
        lines = [
            {"tokens": SENTENCES[number], "document": "d"}
            | ({"id": f"s{number}"} if ids else {})
            | ({"label": self.label(SENTENCES[number], names)} if mode != "pool" else {})
            | ({"predicted_by": "a model"} if mode == "predicted" else {})
            for number, names in records
        ]
        # No two files are the same, as a file that comes twice is known by its hash.
        lines[0]["file"] = id(records)
        response = self.lead.send(lines, mode="labelled" if mode == "predicted" else mode)
        return response, ("DELETE", f"/imports/{response.json().get('id')}")

    def _answer(self, tokens, names, person, stale, ruling=False):
        item, by = self.item(tokens), self.lead if ruling else self.people[person]
        response = by.put(item.id, self.label(tokens, names, stale), version=item.version, ruling=ruling)
        if not (response.is_success and response.json()["changed"]):
            return response, ()
        change = self.lead.get(f"/items/{item.id}")["annotations"][-1]["change_id"]
        return response, ("POST", f"/changes/{change}/undo")

    def _ruling(self, **facts):
        return self._answer(**facts, ruling=True)

    def _fix(self, name, to, hits):
        only = [{"item": self.item(tokens).id, "start": start, "end": start + 1} for tokens, start in hits]
        name, to = (spelled(self.task, self.called[each]) for each in (name, to))
        body = {"search": {"name": name}, "to": to, "only": only}
        response = self.lead.call("POST", "/fixes", json=body)
        if response.is_success:
            assert response.json()["summary"].startswith(f"{len(hits)} hit")
        return response, ("POST", f"/changes/{response.json().get('id')}/undo")

    def _rename(self, name, new):
        old, new = self.called[name], self.called.get(new, new)
        response = self.lead.call(
            "POST", "/renames", json={"old": spelled(self.task, old), "new": spelled(self.task, new)}
        )
        if response.is_success:
            self.called = {first: new if now == old else now for first, now in self.called.items()}
        return response, ("POST", f"/changes/{response.json().get('id')}/undo")

    def _repair(self, tokens, action):
        item = self.item(tokens)
        body = {"action": action, "version": item.version, "token": len(tokens) - 1, "at": 2}
        if action == "expand_token":
            # The token stays as its first word, so that its characters still tell its sentence.
            [*_, last] = contracted(tokens, multiwords_of(Record(tuple(tokens), extra=item.extra)))
            body["words"] = [last, f"{last[-1]}w{last[-1]}"]
        response = self.lead.call("POST", f"/items/{item.id}/repairs", json=body)
        return response, ("POST", f"/repairs/{response.json().get('id')}/undo")

    def state(self, whole):
        """The export, the review queue and the totals. Unless `whole`, without order, ids and sides."""
        keys = ("tokens", "multiwords", "label", "predicted_by", *(("source_id", "role") if whole else ()))
        export = [[record.get(key) for key in keys] for record in self.lead.export()]
        queue = [
            [
                case["tokens"],
                case["causes"],
                [[each["units"] for each in one["options"]] for one in case["differences"]],
            ]
            for case in self.lead.get("/review?count=100")["items"]
        ]
        for case in queue:
            case[2] = [sorted(options, key=repr) for options in case[2]]
        totals = {
            key: value
            for key, value in self.lead.get().items()
            if key in ("items", "labelled", "disputed", "aside", "test_items")
        }
        rows = self.items()
        assert totals["items"] == len(rows)
        assert totals["labelled"] == sum(row.status != "unlabelled" for row in rows)
        assert totals["disputed"] == sum("disagreement" in causes for _, causes, _ in queue)
        sides = [(row.tokens, row.role) for row in rows] if whole else []
        return export if whole else sorted(export, key=repr), sorted(queue, key=repr), totals, sides


def random_change(rng, world, step):
    items = world.items()
    kinds = {"import": 3, "answer": 5, "ruling": 1, "fix": 4, "rename": 2, "repair": 2}
    trees = world.task == "dependencies"
    # Its runs are few, so they dwell on what is its own.
    kinds |= {"import": 1, "repair": 8} if trees else {}
    [kind] = rng.choices(list(kinds), list(kinds.values())) if items else ["import"]
    # The names that no merge has taken away, and those of a label that is nearly the usual one.
    names = [name for name in NAMES if name not in world.merged]

    def some_names():
        return [rng.choice(names) if rng.random() < 0.25 else names[place % len(names)] for place in range(3)]

    if kind == "import":
        first = rng.randrange(len(SENTENCES))
        records = [(number, some_names()) for number in range(first, rng.randint(first + 1, len(SENTENCES)))]
        mode = rng.choice(["pool", "pool", "labelled", "labelled", "test", "predicted"])
        return Change(
            kind,
            {"records": records, "mode": mode, "ids": rng.random() < 0.5},
            sentences={n for n, _ in records},
        )
    if kind == "rename":
        name, other = rng.sample(names, 2)
        return Change(
            kind, {"name": name, "new": other if len(names) > 2 and rng.random() < 0.4 else f"N{step}"}
        )
    # An item is known by its tokens, so a sentence that is there twice cannot be named.
    text = "".join(token for item in items for token in item.tokens)
    single = [
        item.tokens
        for item in items
        if all(text.count(f"{each}x") == 1 for each in sentences_in(item.tokens))
    ]
    if not single:
        return None
    if kind == "fix":
        name, to = rng.sample(names, 2)
        found = world.lead.get(f"/search?name={spelled(world.task, world.called[name])}")["hits"]
        hits = [
            (hit["tokens"], hit["start"])
            for hit in found
            if hit["tokens"] in single and hit["end"] == hit["start"] + 1
        ]
        return (
            Change(kind, {"name": name, "to": to, "hits": rng.sample(hits, min(len(hits), 2))})
            if hits
            else None
        )
    tokens = rng.choice(single)
    if kind == "repair":
        facts = {"action": rng.choice(REPAIRS + ("expand_token",) * 2 * trees)}
    else:
        facts = {"names": some_names(), "person": rng.randrange(2), "stale": rng.random() < 0.3}
    return Change(kind, {"tokens": tokens, **facts}, sentences=sentences_in(tokens))


def follow_names(world, history):
    world.called, world.merged = {name: name for name in NAMES}, set()
    for change in history:
        if change.kind == "rename":
            old, new = world.called[change.facts["name"]], change.facts["new"]
            world.merged |= {change.facts["name"]} if new in NAMES else set()
            world.called = {
                first: world.called.get(new, new) if now == old else now
                for first, now in world.called.items()
            }


def made_again(world, history, present):
    """Returns whether the history is the same in all details, or None if it cannot be made at all.

    Items that people have worked on outlive their import, so a pool of those takes its place.
    """
    whole = True
    for change in history:
        if change.removed:
            worked_on = {
                each
                for later in change.during
                if later in history
                for each in later.sentences
                if len(later.sentences) > 1 or each not in brought(history[: history.index(later)])
            }
            records = [record for record in change.facts["records"] if record[0] in worked_on & present]
            change, whole = (
                Change("import", change.facts | {"records": records, "mode": "pool"}),
                whole and not records,
            )
            if not records:
                continue
        response, _ = world.make(change)
        if change.kind == "answer" and response.status_code == 409:
            return None  # Without the undone change, a file's label would have closed the item to answers.
        if not whole and "No sentence follows" in response.text:
            return None  # An item that outlives its import moves to its next file, and its stand-in does not.
        assert response.is_success, f"{change} depends on the undone change: {response.text}"
    return whole


def run(server, people, task, seed, seen):
    rng, world, history = Random(f"{task} {seed}"), World(server, people, task), []
    for step in range(STEPS):
        follow_names(world, history)
        live = [change for change in history if not change.removed]
        if not live or rng.random() > 0.3:
            if change := random_change(rng, world, step):
                before = {item.id: item.tokens for item in world.items()}
                response, change.undo = world.make(change)
                assert response.status_code < 500
                if response.is_success and change.undo:
                    history.append(change)
                    print("made", change.kind, change.facts)
                    if change.kind == "repair":
                        change.item = response.json()["items"][0]["id"]
                        new = (item.tokens for item in world.items() if item.tokens != before.get(item.id))
                        change.sentences = set().union(*map(sentences_in, new))
                    for earlier in history if change.kind != "import" else ():
                        if not earlier.removed or change.sentences & earlier.outliving:
                            earlier.during.append(change)
            continue
        change, before = rng.choice(live), world.state(True)
        response = world.lead.call(*change.undo)
        print("undo", response.status_code, change.kind, change.facts)
        if not response.is_success:
            assert world.state(True) == before
            assert response.status_code == 409
            assert f"change {response.json()['blocked_by']} (" in response.json()["detail"]
            seen[f"{change.kind} refused"] += 1
            continue
        change.removed = True
        history = [each for each in history if each.kind == "import" or not each.removed]
        present = {each for item in world.items() for each in sentences_in(item.tokens)}
        assert present == alive(history)
        change.outliving = change.sentences - brought(history)
        for each in history:
            each.outliving &= present
        history = [
            each
            for each in history
            if not each.item or world.lead.call("GET", f"/items/{each.item}").is_success
        ]
        again = World(server, people, task)
        whole = made_again(again, history, present)
        if whole is not None:
            assert world.state(whole) == again.state(whole)
            seen.update(f"{each} undone" for each in {change.kind, change.facts.get("action", change.kind)})
        checked(again.lead.call("DELETE"))
        if whole is None:
            break
    checked(world.lead.call("DELETE"))


def brought(history):
    return {
        each
        for change in history
        if change.kind == "import" and not change.removed
        for each in change.sentences
    }


def alive(history):
    """The sentences that a live import brings or a person has labelled, and those merged with them."""
    found = brought(history).union(*(change.sentences for change in history if change.kind in BY_PEOPLE))
    for _ in SENTENCES:
        found = found.union(
            *(change.sentences for change in history if change.kind == "repair" and change.sentences & found)
        )
    return found


@pytest.mark.parametrize(
    ("engine", "task"),
    [("sqlite", "spans"), ("sqlite", "brackets"), ("postgresql", "tags")],
    indirect=["engine"],
    scope="module",
)
def test_an_undo_gives_the_history_without_that_change_or_is_refused_whole(server, task):
    people, seen = [server.person(), server.person()], Counter()
    wanted = {f"{kind} undone" for kind in ("import", "answer", "ruling", "fix", "rename", "repair")}
    for seed in range(max(RUNS, 8)):
        if seed < RUNS or not wanted <= seen.keys():
            print("seed", seed)
            run(server, people, task, seed, seen)
    assert wanted <= seen.keys()
    assert any(outcome.endswith("refused") for outcome in seen)


def test_so_it_does_with_dependency_trees_and_their_expansions(server):
    people, seen = [server.person(), server.person()], Counter()
    for seed in range(RUNS):
        print("seed", seed)
        run(server, people, "dependencies", seed, seen)
    assert {"expand_token undone", "answer undone", "repair refused"} <= seen.keys(), seen

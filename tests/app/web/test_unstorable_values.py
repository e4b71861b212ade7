"""Values that SQLite and PostgreSQL take differently get the same answer from both, in every field."""

import json
import math
from urllib.parse import quote, urlencode

import pytest
from fastapi import FastAPI

from skimcoat.app.services.projects.settings import Configuration
from skimcoat.app.web import api, pages
from skimcoat.selection.studies.study import Plan
from support.furnished import furnished, stop_study
from support.server import checked

NOT_TEXT = ["a\0b", "a\ud800b"]
AWKWARD = {"string": NOT_TEXT, "integer": [2**31, 2**63], "number": [math.nan, math.inf]}
NEEDED = ("token", "at", "initial", "batch", "runs")
"""Optional, but their defaults would be refused here."""
FORM = "application/x-www-form-urlencoded"
# These pages read their forms by hand.
UNDESCRIBED = {"/projects/{project}/settings": Configuration, "/projects/{project}/studies": Plan}


@pytest.fixture(scope="module")
def servers(sqlite_server, postgresql_server):
    return sqlite_server, postgresql_server


class Requests:
    """For each field of each route, pages too, requests that are sound in all but that field."""

    def __init__(self, sound_for):
        app = FastAPI()
        app.include_router(api.router, prefix="/api/v1")
        app.include_router(pages.router)
        self.description, self.sound_for = app.openapi(), sound_for

    def __iter__(self):
        for path, methods in self.description["paths"].items():
            self.sound = self.sound_for(path)
            for method, operation in methods.items():
                if not path.startswith(("/sign-", "/join", "/account/password")):
                    for field, options in self.spoil_call(path, method, operation):
                        yield f"{method} {path} {field}", {"method": method, **options}

    def spoil_call(self, path, method, operation):
        def of(place):
            given = {
                each["name"]: each["schema"]
                for each in operation.get("parameters", [])
                if each["in"] == place
            }
            return {"type": "object", "properties": given, "required": list(given) if place == "path" else []}

        content = operation.get("requestBody", {}).get("content", {})
        kind = next(iter(content), FORM)
        body = content[kind]["schema"] if content else {}
        if method == "post" and path in UNDESCRIBED:
            body = UNDESCRIBED[path].model_json_schema()
        whole = {"path": of("path"), "query": of("query"), "body": body}
        sound = {part: self.make(schema) for part, schema in whole.items()}
        for part, schema in whole.items():
            for field, value in self.spoil(schema):
                # An address or a form has no way to spell a surrogate.
                if "ud800" not in field or (part, kind) == ("body", "application/json"):
                    yield f"{part}{field}", encoded(path, kind, sound | {part: value})

    def resolve(self, schema):
        schema = schema.get("anyOf", [schema])[0]
        name = schema.get("$ref", "").rpartition("/")[2]
        return self.description["components"]["schemas"].get(name, schema)

    def make(self, schema, name=""):
        schema = self.resolve(schema)
        if "enum" in schema:
            return schema["enum"][0]
        if name in self.sound:
            return self.sound[name]
        if "properties" in schema:
            wanted = [key for key in schema["properties"] if key in (*schema.get("required", []), *NEEDED)]
            return {key: self.make(schema["properties"][key], key) for key in wanted}
        return {"integer": 1, "string": "x", "array": []}.get(schema.get("type"))

    def spoil(self, schema):
        schema = self.resolve(schema)
        if "properties" in schema:
            for key, inner in schema["properties"].items():
                for field, value in self.spoil(inner) if key != "project" else ():
                    yield f".{key}{field}", self.make(schema) | {key: value}
        elif "items" in schema:
            yield from ((field, [value]) for field, value in self.spoil(schema["items"]))
        elif "enum" not in schema:
            yield from ((f"={value!r}", value) for value in AWKWARD.get(schema.get("type"), ()))


def encoded(path, kind, parts):
    url = path.format_map({name: quote(str(value), safe="") for name, value in parts["path"].items()})
    options = {"url": url, "params": parts["query"]}
    if kind == "application/json":
        return options | {"content": json.dumps(parts["body"]), "headers": {"Content-Type": kind}}
    return options | {
        "content": urlencode(parts["body"] or {}, doseq=True),
        "headers": {"Content-Type": FORM},
    }


def answers(server):
    found = {}
    with furnished(server, "tags") as (project, sound):
        # Reading comes first, since a change starts a round, and answers would depend on its pace.
        for name, request in sorted(Requests(sound), key=lambda each: each[1]["method"] != "get"):
            response = project.client.request(**request)
            stop_study(project.client, response.headers.get("location", ""))
            found[name] = (response.status_code, "is not a character of text" in response.text)
    return found


def test_every_field_of_every_route(servers):
    on_sqlite, on_postgresql = map(answers, servers)
    assert len(on_sqlite) > 200
    assert [name for name, (status, _) in on_sqlite.items() if status >= 500] == []
    assert on_postgresql == on_sqlite
    assert {answer for name, answer in on_sqlite.items() if name.endswith("b'")} == {(422, True)}


def test_a_projects_name_in_an_address(server):
    response = server.admin.get("/api/v1/projects/a%00b")
    assert response.json()["detail"] == "In 'project', U+0000 is not a character of text. Remove it."


def records():
    for value in (*NOT_TEXT, 2**31, 2**64 + 1, math.nan):
        yield from ({key: value} for key in ("id", "source_id", "document", "text", "note", "chosen_by"))
        yield from ({key: [value]} for key in ("tokens", "label", "tags"))
        yield {str(value): 1}


def test_every_field_of_a_record(servers):
    def outcomes(server):
        project = server.project("tags", batch_size=10_000, evaluation_share=0)
        sent = [
            project.send([{"tokens": [f"w{number}"], "label": ["X"], **record}])
            for number, record in enumerate(records())
        ]
        stored = [record | {"id": 0, "project_key": 0} for record in project.export()]
        checked(project.call("DELETE"))
        return [(each.status_code, each.json().get("detail")) for each in sent], stored

    on_sqlite, on_postgresql = map(outcomes, servers)
    assert on_postgresql == on_sqlite
    assert {status for status, _ in on_sqlite[0]} == {200, 422}
    assert [each.get("source_id") for each in on_sqlite[1]].count(str(2**64 + 1)) == 2


def test_one_such_value_spoils_only_its_own_annotation(server):
    project = server.project("tags")
    project.upload([{"tokens": ["a"]}])
    [item] = project.lease()
    spoilt = [{"label": [value]} for value in (*NOT_TEXT, math.nan)] + [{"id": 2**63}, {"version": 2**63}]
    body = [{"id": item["id"], "label": ["X"], **each} for each in (*spoilt, {})]
    headers = {"Content-Type": "application/json"}
    results = checked(project.call("POST", "/annotations", content=json.dumps(body), headers=headers))
    assert [each["status"] for each in results["results"]] == [*[422] * len(spoilt), 200]

"""Rewrites the generated parts of the reference from the code: python docs/generate.py

Such a part stands between `<!-- generated: NAME -->` and `<!-- end -->`, where NAME is a key of `PARTS`.
"""

import json
import re
from pathlib import Path

import typer.main
from fastapi import FastAPI

from skimcoat.app.cli.main import cli
from skimcoat.app.services.projects.publication import Publication
from skimcoat.app.services.projects.settings import Configuration
from skimcoat.app.settings import Settings
from skimcoat.app.web import api
from skimcoat.models.formats import FORMATS
from skimcoat.models.learners import LEARNERS
from skimcoat.models.tasks import TASKS, tasks_of
from skimcoat.selection.selectors import selectors_for

REFERENCE = Path(__file__).parent / "reference"
MARKED = re.compile(r"(<!-- generated: ([\w ]+) -->\n).*?(<!-- end -->)", re.S)


def table(header, rows):
    lines = [
        " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) for row in [header, *rows]
    ]
    lines = [f"| {line} |" for line in lines]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) + "\n"


def code(names):
    return ", ".join(f"`{name}`" for name in names)


def spelled(value):
    """As a user would write it."""
    return json.dumps(value) if isinstance(value, bool) else str(value).removesuffix(".0")


def default(value):
    return f"`{spelled(value)}`" if isinstance(value, str | int | float | Path) and value != "" else ""


# Settings and registries


def service_settings():
    fields = Settings.model_fields.items()
    rows = [(f"`SKIMCOAT_{name.upper()}`", default(each.default), each.description) for name, each in fields]
    return table(("Variable", "Default", "Meaning"), rows)


def project_settings():
    fields = sorted(Configuration.model_fields.items(), key=lambda pair: pair[0] in Publication.model_fields)
    rows = [(f"`{name}`", default(each.default), each.description) for name, each in fields]
    return table(("Setting", "Default", "Meaning"), rows)


def public_tasks():
    return [task for task in TASKS.all if task.name == task.public_name]


def tasks():
    rows = [
        (f"`{task.name}`", task.summary, f"`{task.default_model}`", f"`{task.default_selector}`")
        for task in public_tasks()
    ]
    return table(("Task", "What is labelled", "Default model", "Default selector"), rows)


def models():
    rows = [
        (
            f"`{learner.name}`",
            ", ".join(dict.fromkeys(task.public_name for task in tasks_of(learner))),
            code(
                f"{name}={spelled(each.default)}".rstrip("=") for name, each in learner.model_fields.items()
            ),
            code(dict.fromkeys(selector.name for selector in selectors_for(learner))),
        )
        for learner in LEARNERS.all
    ]
    return table(("Model", "Tasks", "Options and their defaults", "Selectors"), rows)


def formats():
    rows = [
        (
            f"`{name}`",
            code(format.suffixes),
            ", ".join(task.name for task in public_tasks() if name in task.formats),
        )
        for name, format in FORMATS.items()
        if format.suffixes
    ]
    return table(("Format", "Suffixes", "Written for"), rows)


# Commands


def all_commands(group=None, words=("skimcoat",)):
    for name, command in (group or typer.main.get_command(cli)).commands.items():
        if hasattr(command, "commands"):
            yield from all_commands(command, (*words, name))
        else:
            yield " ".join((*words, name)), command


def options_of(command):
    return [each for each in command.params if each.param_type_name == "option" and not each.hidden]


def usage(name, command):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    return f"`{' '.join([name, *(each.metavar or each.name.upper() for each in arguments)])}`"


def option_row(option):
    if isinstance(option.show_default, str):
        value = f"`{option.show_default}`"
    else:
        value = "required" if option.required else default(option.default) * (option.default is not False)
    return code([*option.opts, *option.secondary_opts]), value, option.help or ""


def commands():
    """An option of several commands is described once, and named under each."""
    every = dict(all_commands())
    rows = {name: [option_row(each) for each in options_of(command)] for name, command in every.items()}
    on_files = [name for name, command in every.items() if command.rich_help_panel == "Files"]
    reading = [row for row in rows[on_files[0]] if all(row in rows[name] for name in on_files)]
    listed = [row for name in every for row in rows[name] if row not in reading]
    shared = [row for row in dict.fromkeys(listed) if listed.count(row) > 1]
    header, parts = ("Option", "Default", "Meaning"), []
    for name, command in every.items():
        parts.append(f"### {usage(name, command)}\n\n{command.help}")
        if common := [row[0] for row in rows[name] if row in shared]:
            parts[-1] += f" It takes {', '.join(common)}."
        parts[-1] += "\n"
        if own := [row for row in rows[name] if row not in shared + reading]:
            parts.append(table(header, own))
    parts += ["### Options of several commands\n", table(header, shared)]
    parts += ["### Reading options\n\nEvery command on files takes these.\n", table(header, reading)]
    return "\n".join(parts)


# REST


def needed_role(dependant):
    guards = [each.call for each in dependant.dependencies]
    if any(getattr(guard, "__name__", "") == "_administrator" for guard in guards):
        return "administrator"
    return next((guard._needed.name.lower() for guard in guards if hasattr(guard, "_needed")), "anyone")


def rest_calls():
    app = FastAPI()
    app.include_router(api.router)
    description = app.openapi()

    def fields(schema):
        if "$ref" in schema:
            return fields(description["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
        inner = [schema["items"]] if "items" in schema else schema.get("anyOf", [])
        return [*schema.get("properties", ()), *(name for each in inner for name in fields(each))]

    def of_body(body):
        schemas = [each.get("schema", {}) for each in body.get("content", {}).values()]
        names = dict.fromkeys(name for schema in schemas for name in fields(schema))
        if names.keys() >= Configuration.model_fields.keys():
            others = code(name for name in names if name not in Configuration.model_fields)
            return ", ".join(filter(None, ["the settings", others]))
        return "a list: " * (bool(names) and all("items" in each for each in schemas)) + code(names)

    sections, seen = {}, {}
    for route in (each for each in api.router.routes if each.include_in_schema):
        [method] = route.methods
        call = description["paths"][route.path][method.lower()]
        title = f"`{method} {route.path.replace('/projects/{project}', '…')}`"
        query = code(f"?{each['name']}" for each in call.get("parameters", ()) if each["in"] == "query")
        takes = ", ".join(filter(None, [query, of_body(call.get("requestBody", {}))]))
        status, answer = next(iter(call["responses"].items()))
        gives = of_body(answer)
        if gives.count(",") > 4 and seen.setdefault(gives, title) != title:
            gives = f"as {seen[gives]}"
        gives = gives if status == "200" else f"{status} {gives}"
        does = re.sub(r"\sFor\s(leads|administrators)\.", "", call["description"])
        sections.setdefault(call["tags"][0], []).append(
            (title, needed_role(route.dependant), does, takes, gives)
        )
    header = ("Call", "Role", "Does", "Takes", "Gives")
    return "\n".join(f"## {tag}\n\n{table(header, rows)}" for tag, rows in sections.items())


PARTS = {
    part.__name__.replace("_", " "): part
    for part in (service_settings, project_settings, tasks, models, formats, commands, rest_calls)
}


def refreshed(text):
    return MARKED.sub(lambda match: f"{match[1]}\n{PARTS[match[2]]()}\n{match[3]}", text)


if __name__ == "__main__":
    for page in sorted(REFERENCE.glob("*.md")):
        text = page.read_text(encoding="utf-8")
        if (fresh := refreshed(text)) != text:
            page.write_text(fresh, encoding="utf-8")
            print(f"Rewrote {page}")

"""Reading and writing files that are given as strings."""

import json
from io import BytesIO

import pytest

from skimcoat.models.errors import InputError
from skimcoat.models.formats import read_stream, writer_for
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.tasks import TASKS


def read(content, task="tags", name="in.txt", **options):
    data = content.encode() if isinstance(content, str) else content
    return list(read_stream(BytesIO(data), name, TASKS[task], ReadOptions(**options)))


def write(records, format, task="tags", scheme=None):
    return "".join(writer_for(format, TASKS[task], scheme).write(records, TASKS[task]))


def refusal(content, task="tags", name="in.txt", **options):
    with pytest.raises(InputError) as caught:
        read(content, task, name, **options)
    return str(caught.value)


def items(records):
    return [(record.tokens, record.label) for record in records]


def conllu_row(number, form, upos="_", xpos="_", misc="_"):
    return f"{number}\t{form}\t_\t{upos}\t{xpos}\t_\t_\t_\t_\t{misc}\n"


def question(content, task="tags", name="in.txt", **options):
    """The options that an ambiguous file offers, each with its value."""
    with pytest.raises(InputError) as caught:
        read(content, task, name, **options)
    assert all(choice.description for choice in caught.value.choices)
    return [(choice.option, choice.value) for choice in caught.value.choices]


def json_lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def covered(record):
    """Each span's tokens and type."""
    return [(" ".join(record.tokens[start:end]), kind) for start, end, kind in record.label]


def findings(content, task="tags", name="in.txt", **options):
    """The reading report: each finding's count and first lines."""
    found = []
    read(content, task, name, on_report=lambda _, report: found.extend(report), **options)
    return {finding.what: (finding.count, finding.lines) for finding in found}

"""Reading and writing files that are given as strings."""

from io import BytesIO

import pytest

from skimcoat.models.errors import InputError
from skimcoat.models.formats import read_stream, writer_for
from skimcoat.models.protocols import ReadOptions
from skimcoat.models.tasks import TASKS


def read(content, task="tags", name="in.txt", **options):
    data = content.encode() if isinstance(content, str) else content
    return list(read_stream(BytesIO(data), name, TASKS[task], ReadOptions(**options)))


def write(records, format, task="tags"):
    return "".join(writer_for(format, TASKS[task]).write(records, TASKS[task]))


def refusal(content, task="tags", name="in.txt", **options):
    with pytest.raises(InputError) as caught:
        read(content, task, name, **options)
    return str(caught.value)


def items(records):
    return [(record.tokens, record.label) for record in records]


def conllu_row(number, form, upos="_", xpos="_", misc="_"):
    return f"{number}\t{form}\t_\t{upos}\t{xpos}\t_\t_\t_\t_\t{misc}\n"

"""What the commands on files share: their options, and how they write a note."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

from skimcoat.app.library.messages import as_flag
from skimcoat.models import errors

if TYPE_CHECKING:
    from skimcoat.models.protocols import ReadOptions

TaskName = Annotated[str, Option("--task", help="attachment, tags, spans or brackets.")]
ModelSpec = Annotated[str | None, Option(help="NAME or NAME:key=value. By default, the task's own.")]
Out = Annotated[Path, Option(help="The file to write. Its suffix gives the format.")]
Resource = Annotated[Path | None, Option(help="A UTF-8 file for the model, such as a parser's head rules.")]
InFormat = Annotated[
    str | None,
    Option(
        help="The format of what is read: quads, columns, conllu, penn, jsonl, jsonl-partial, csv, tsv, "
        "xlsx, text, paragraphs, lines or tokens."
    ),
]
OutFormat = Annotated[
    str | None, Option(help="The format to write: quads, columns, conllu, penn, jsonl, csv or tsv.")
]
Encoding = Annotated[str | None, Option(help="The encoding of what is read, if not UTF-8.")]
LabelColumn = Annotated[
    str | None, Option(help="Where the labels are: a number from 1, a header, a JSON key, upos or xpos.")
]
TextColumn = Annotated[
    str | None, Option(help="Where a table has its words: a number from 1, or a name in the header.")
]
Scheme = Annotated[
    str | None, Option(help="How spans are written as tags: iob2, iob1, bioes, bilou or bmes.")
]


def say(*parts: str | errors.Option) -> None:
    echo(errors.join_message(parts, as_flag), err=True)


def reading(
    format: str | None,
    encoding: str | None,
    label_column: str | None,
    text_column: str | None,
    labelled: bool | None,
) -> "ReadOptions":
    """With the limits that the service would have."""
    from skimcoat.app.settings import Settings
    from skimcoat.models.protocols import ReadOptions

    limits = Settings.load()
    return ReadOptions(
        format, encoding, label_column, labelled, limits.max_tokens, text_column, limits.max_file_bytes
    )

"""What the commands on files share: their options, and how they write a note."""

from collections.abc import Callable
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option, echo

from skimcoat.app.library.messages import as_flag, reporting_to
from skimcoat.models import errors

if TYPE_CHECKING:
    from skimcoat.models.protocols import ReadOptions


def dash_as_stdout(path: Path) -> Path:
    return Path("/dev/stdout") if path == Path("-") else path


TaskName = Annotated[
    str, Option("--task", help="attachment, tags, spans, brackets, dependencies or classes.")
]
Multiple = Annotated[
    bool | None,
    Option(
        "--multiple/--no-multiple",
        help="Whether a text can have several classes, or none. By default, the labels decide.",
    ),
]
ModelSpec = Annotated[str | None, Option(help="NAME or NAME:key=value,…, or the task's default.")]
Out = Annotated[Path, Option(help="The file to write. Its suffix gives the format.", callback=dash_as_stdout)]
Resource = Annotated[Path | None, Option(help="A UTF-8 file: a lexicon for crf, or head rules for collins.")]
OutFormat = Annotated[
    str | None, Option(help="The format to write: quads, columns, conllu, penn, jsonl, csv or tsv.")
]
Scheme = Annotated[
    str | None, Option(help="How spans are written as tags: iob2, iob1, bioes, bilou or bmes.")
]


def say(*parts: str | errors.Option) -> None:
    echo(errors.join_message(parts, as_flag), err=True)


def _read_options(
    format: Annotated[
        str | None,
        Option(
            help="The input format: quads, columns, conllu, penn, jsonl, jsonl-partial, csv, tsv, "
            "xlsx, webanno, brat, brat-partial, tagged, text, paragraphs, lines or tokens."
        ),
    ] = None,
    encoding: Annotated[str | None, Option(help="The input encoding, such as cp1252, if not UTF-8.")] = None,
    label_column: Annotated[
        str | None, Option(help="Where the labels are: a number from 1, a header, a JSON key, upos or xpos.")
    ] = None,
    text_column: Annotated[
        str | None, Option(help="Where the words are: a number from 1, a name in the header, or a JSON key.")
    ] = None,
    label_names: Annotated[
        str | None, Option(help="The names of labels that are numbers: O,B-PER,I-PER from 0, or 7=PER,8=LOC.")
    ] = None,
    unit: Annotated[
        Literal["document", "sentence"] | None,
        Option(
            help="Make each document or each sentence an item. By default, text files are split "
            "into sentences and records stay whole."
        ),
    ] = None,
    overlaps: Annotated[
        Literal["longest"] | None, Option(help="longest keeps the longest of spans that overlap.")
    ] = None,
    offsets: Annotated[
        Literal["trust"] | None,
        Option(help="trust accepts offsets that cut words or differ from the quoted text."),
    ] = None,
    keep_hyphens: Annotated[
        bool, Option("--keep-hyphens", help="In raw text, do not split words at hyphens.")
    ] = False,
    keep_apostrophes: Annotated[
        bool, Option("--keep-apostrophes", help="In raw text, keep an apostrophe at a word's start or end.")
    ] = False,
    abbreviations: Annotated[
        str, Option(help="Words whose full stop does not end a sentence, as in Dkt.,n.k.")
    ] = "",
) -> "ReadOptions":
    """With the limits that the service would have."""
    from skimcoat.app.settings import Settings
    from skimcoat.models.protocols import ReadOptions
    from skimcoat.models.text.tokeniser import Tokeniser

    limits = Settings.load()
    return ReadOptions(
        format,
        encoding,
        label_column,
        None,
        limits.max_tokens,
        text_column,
        limits.max_file_bytes,
        label_names=label_names,
        unit=unit,
        overlaps=overlaps,
        offsets=offsets,
        on_report=reporting_to(say),
        tokeniser=Tokeniser.of(keep_hyphens, keep_apostrophes, [abbreviations]),
    )


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options of `_read_options` to a command, which receives them together as `reading`."""
    shared = signature(_read_options).parameters
    own = [parameter for parameter in signature(command).parameters.values() if parameter.name != "reading"]

    @wraps(command, assigned=("__name__", "__doc__"))
    def run(**arguments: Any) -> None:
        reading = _read_options(**{name: arguments.pop(name) for name in shared})
        command(reading, **arguments)

    run.__signature__ = Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    return run

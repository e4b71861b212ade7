"""Records whose tokens were cut from their text, and so are Skimcoat's to expand."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from skimcoat.models.formats.conllu_tokens import characters
from skimcoat.models.formats.kept import has_lines, multiwords_of, recut_extra
from skimcoat.models.multiwords import MULTIWORDS, Multiword, contracted
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Record
from skimcoat.models.text.expansions import Expansions, Tally, expanding, usual_expansions
from skimcoat.models.text.tokeniser import Tokeniser

_FOR_EACH_TOKEN = ("conllu", "columns", "penn", "tags", "suggestion")


def has_only_words(record: Record) -> bool:
    """Whether nothing else in the record counts its tokens."""
    return record.label is None and not any(map(record.extra.get, _FOR_EACH_TOKEN))


def derived(task: Task, source: Task, record: Record) -> Iterable[Record]:
    """The task's items in a record that was read for one of its sources. Plain text keeps all its fields."""
    found = task.derive(source, record)
    if not has_only_words(record):
        return found
    return (replace(item, extra={**record.extra, **item.extra}) for item in found)


def is_raw(record: Record, tokeniser: Tokeniser, *, repaired: bool = False) -> bool:
    """Whether it is a sentence of a text file, or has just the tokens that its text is cut into.

    Tokens that have been `repaired` are no longer a file's own either.
    """
    if not (has_only_words(record) and (text := record.extra.get("text"))):
        return False
    if repaired or ("offset" in record.extra and "paragraph" in record.extra):
        return True
    return tokeniser.tokens(text) == contracted(record.tokens, multiwords_of(record))


def expanded(record: Record, known: Expansions, tokeniser: Tokeniser) -> Record:
    """The same record, unless it is raw and has a known form."""
    if known and not known.keys().isdisjoint(map(str.lower, record.tokens)) and is_raw(record, tokeniser):
        for recut in expanding(record.tokens, multiwords_of(record), known):
            record = replace(record, tokens=recut.applied(record.tokens), extra=recut_extra(record, recut))
    return record


def expansions_in(records: Iterable[Record]) -> Expansions:
    """Those that these sentences agree on."""
    tally = Tally()
    for record in records:
        tally.add(record.tokens, multiwords_of(record))
    return usual_expansions(tally.readings())


def tokens_as_raw_text(
    record: Record, multiwords: Sequence[Multiword], tokeniser: Tokeniser
) -> tuple[str, ...]:
    """Those that a treebank's sentence, or any with multiword tokens, would have if it came as raw text."""
    if not (has_lines(record) or MULTIWORDS in record.extra):
        return record.tokens
    tokens, text = contracted(record.tokens, multiwords), record.extra.get("text") or ""
    cut = tokeniser.tokens(text) if text else tokens
    return cut if cut != tokens and characters([text]) == characters(["".join(tokens)]) else tokens

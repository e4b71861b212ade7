"""What a record keeps of its file, once its tokens are recut, or its sentence is cut or joined.

The writers align kept lines and columns with the tokens, so each half of a sentence keeps them whole.
A record's multiword tokens are in its CoNLL-U lines if it has any, and else under its key "multiwords".
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from skimcoat.models.errors import InputError
from skimcoat.models.formats.conllu import kept_table, present_table, skipped_characters
from skimcoat.models.formats.conllu_arcs import joined_rows, words_to_check
from skimcoat.models.formats.conllu_lines import FORM, Table
from skimcoat.models.formats.conllu_tokens import Surface, characters, multiwords_in, new_table, surface_of
from skimcoat.models.formats.kept_columns import joined_columns
from skimcoat.models.formats.offsets import token_offsets
from skimcoat.models.multiwords import (
    MULTIWORDS,
    Multiword,
    after_recut,
    contracted,
    given_multiwords,
    text_tokens,
    token_at,
    write_multiwords,
)
from skimcoat.models.repairs import LINE_SPACE, Recut, Sources
from skimcoat.models.structures import NEWLINE, Json, Record

_WIDEST_GAP = 1000
_RANGE_LINE = re.compile(r"\n[0-9]+-")
_ANY_ID = "1"
"""The writer gives a repaired sentence its id."""
# JSONL can bring anything under a format's key. Its writer names the fault.
_DAMAGED = (LookupError, TypeError, AttributeError, ValueError)


def multiwords_of(record: Record) -> list[Multiword]:
    if not has_lines(record):
        return given_multiwords(record) if MULTIWORDS in record.extra else []
    lines = _lines_of(record)
    if isinstance(lines, str) and "-" in lines and _RANGE_LINE.search(f"\n{lines}"):
        with suppress(*_DAMAGED):
            return multiwords_in(_table(record))
    return []


def multiword_key(record: Record) -> dict[str, Json]:
    """The further key for its multiword tokens, if it has any."""
    found = multiwords_of(record)
    return {MULTIWORDS: write_multiwords(found)} if found else {}


def with_multiwords_of(original: Record, item: Record) -> Record:
    """For an item that was made from another, with the same tokens."""
    if item.tokens != original.tokens or has_lines(item):
        return item
    return replace(item, extra={**item.extra, **multiword_key(original)})


def has_lines(record: Record) -> bool:
    return isinstance(kept := record.extra.get("conllu"), dict) and "lines" in kept


def recut_extra(record: Record, recut: Recut) -> dict[str, Json]:
    """The further keys for the tokens after the recut."""
    if recut.form is None and recut.growth < 0:
        return merged_token(record, recut.end - 1)[1]
    extra = _with_multiwords(record.extra, after_recut(given_multiwords(record), recut), record)
    with suppress(*_DAMAGED):
        if recut.form is not None and kept_table(record):
            extra |= _expanded_lines(record, recut, recut.form)
    return extra


def _expanded_lines(record: Record, recut: Recut, form: str) -> dict[str, Json]:
    """The characters change, as from zum to zu dem, so the writer could not align them later."""
    token = Multiword(recut.start, recut.end + recut.growth, form)
    after = replace(record, tokens=recut.applied(record.tokens))
    return _rebuilt(after, _table(record), recut.sources(len(record.tokens)), token)


def _with_multiwords(
    extra: Mapping[str, Json], multiwords: Iterable[Multiword], *before: Record
) -> dict[str, Json]:
    """In place of those that the records `before` had under their key."""
    stale = any(map(given_multiwords, before))
    others = {key: value for key, value in extra.items() if key != MULTIWORDS or not stale}
    written = [] if has_lines(Record((), extra=extra)) else write_multiwords(multiwords)
    return others | {MULTIWORDS: written} if written else others


def cut_extra(record: Record, cut_index: int) -> tuple[dict[str, Json], dict[str, Json]]:
    """For the tokens before `cut_index`, and for the rest."""
    multiwords, plain = multiwords_of(record), _without_text(record.extra)
    before = [each for each in multiwords if each.end <= cut_index]
    after = [each.moved(-cut_index) for each in multiwords if each.start >= cut_index]
    first, second = (_with_multiwords(plain, each, record) for each in (before, after))
    first |= record.kept(NEWLINE)
    halves = contracted(record.tokens[:cut_index], before), contracted(record.tokens[cut_index:], after)
    text, offset = record.extra.get("text"), record.extra.get("offset")
    if text and (cut := _cut_in(text, *halves)):
        rest = text[cut:].lstrip()
        first["text"], second["text"] = text[:cut].rstrip(), rest
        if type(offset) is int:
            first["offset"], second["offset"] = offset, offset + len(text) - len(rest)
    with suppress(*_DAMAGED):
        if kept_table(record):
            skipped = skipped_characters(record) + len(characters(record.tokens[:cut_index]))
            second["conllu"] = second["conllu"] | {"skipped": skipped}
    return first, second


def _cut_in(text: str, first: Sequence[str], second: Sequence[str]) -> int | None:
    """Either half may spell its part of the text where the other does not, as with zum for zu dem."""
    visible = [index for index, character in enumerate(text) if not character.isspace()]
    before, after = (len("".join("".join(half).split())) for half in (first, second))
    if before < len(visible) and token_offsets(text[: visible[before]], first):
        return visible[before]
    if 0 < after < len(visible) and token_offsets(text[visible[-after] :], second):
        return visible[-after]
    return None


def joined_extra(first: Record, second: Record) -> dict[str, Json]:
    multiwords = [*multiwords_of(first), *(each.moved(len(first.tokens)) for each in multiwords_of(second))]
    extra = _with_multiwords(_without_text({**second.extra, **first.extra}), multiwords, first, second)
    extra |= first.kept(NEWLINE)
    if "text" in first.extra or "text" in second.extra:
        left, right = (
            record.extra.get("text") or " ".join(contracted(record.tokens, multiwords_of(record)))
            for record in (first, second)
        )
        start, next_start = first.extra.get("offset"), second.extra.get("offset")
        gap = next_start - start - len(left) if type(start) is int and type(next_start) is int else 1
        space = " " * (gap if 0 <= gap <= _WIDEST_GAP else 1)
        space = f"{space[1:]}\n" if second.extra.get(NEWLINE) else space
        extra |= {"text": left + space + right} | first.kept("offset")
    with suppress(*_DAMAGED):
        extra |= _joined_lines(first, second, Record(first.tokens + second.tokens, None, first.id, extra))
    with suppress(*_DAMAGED):
        if (kept := first.extra["columns"]) != (other := second.extra["columns"]):
            extra["columns"] = joined_columns(kept, other)
    return extra


def _joined_lines(first: Record, second: Record, both: Record) -> dict[str, Json]:
    """The parts of a split sentence share its lines, and so get back the arcs between them."""
    old = kept_table(both)
    if old is None:
        return {}
    shared = _lines_of(first) == _lines_of(second)
    if shared and characters(old.column(FORM)).find(characters(both.tokens), skipped_characters(both)) >= 0:
        return {}
    head, tail = _table(first), _table(second)
    return _rebuilt(
        both, Table.of(head.comments, joined_rows(head, tail)), [[at] for at in range(len(both.tokens))]
    )


def merged_token(record: Record, index: int) -> tuple[str, dict[str, Json]]:
    """The token at `index` and the one before it as the text spells them, and the further keys after that."""
    first, second = record.tokens[index - 1 : index + 1]
    multiwords = multiwords_of(record)
    around = token_at(record.tokens, multiwords, index)
    if around[:2] == (index - 1, index + 1) and around.form != first + second:
        return around.form, recut_extra(record, Recut(index - 1, index + 1, (around.form,), around.form))
    merged = after_recut(multiwords, Recut(index - 1, index + 1, (first + second,)))
    extra = _with_multiwords(record.extra, merged, record)
    if around.start < index:
        return first + second, extra
    others = [each for each in multiwords if index not in (each.start, each.end)]
    tokens, text = text_tokens(record.tokens, others), extra.get("text") or ""
    if offsets := token_offsets(text, [each.form for each in tokens]):
        at = [each.start for each in tokens].index(index)
        start, end = offsets[at - 1][0], offsets[at][1]
        token = LINE_SPACE.sub(" ", text[start:end])
        return token, extra | {"text": text[:start] + token + text[end:]}
    gap = next((each.gap for each in _surface(record) if each.words.stop == index), "")
    return first + gap + second, extra


def check_merge(record: Record, index: int) -> None:
    """Refuses a merge across the edge of a multiword token, unless kept CoNLL-U lines can hold the result."""
    crossed = next((each for each in multiwords_of(record) if index in (each.start, each.end)), None)
    if crossed and not (has_lines(record) and _keeps_its_text(record, index)):
        raise _one_token(record, crossed, "Contract it first.")


def check_cut(record: Record, index: int) -> None:
    token = token_at(record.tokens, multiwords_of(record), index)
    if token.start < index:
        raise _one_token(record, token, "Split the sentence before it or after it.")


def _one_token(record: Record, token: Multiword, advice: str) -> InputError:
    words = " and ".join(f"“{word}”" for word in record.tokens[token.start : token.end])
    return InputError(f"The text has {words} as one token, “{token.form}”. {advice}")


def _keeps_its_text(record: Record, index: int) -> bool:
    """After the merge, in valid CoNLL-U."""
    token, extra = merged_token(record, index)
    tokens = Recut(index - 1, index + 1, (token,)).applied(record.tokens)
    old, new = _surface(record), _surface(replace(record, tokens=tokens, extra=extra))
    spaced = any(each.words[1:] and index - 1 in each.words and " " in each.row[FORM] for each in new)
    return not spaced and len({characters([each.row[FORM] for each in found]) for found in (old, new)}) == 1


def _surface(record: Record) -> list[Surface]:
    with suppress(*_DAMAGED):
        return surface_of(_table(record).rows()) if kept_table(record) else []
    return []


def arcs_to_check(record: Record) -> list[str]:
    """The words of a treebank's sentence whose dependencies a repair has had to guess."""
    with suppress(*_DAMAGED):
        return words_to_check(_table(record)) if kept_table(record) else []
    return []


def _table(record: Record) -> Table:
    return present_table(record, _ANY_ID)


def _rebuilt(
    record: Record, old: Table, sources: Sources, expanded: Multiword | None = None
) -> dict[str, Json]:
    kept = {key: value for key, value in record.extra["conllu"].items() if key != "skipped"}
    lines = new_table(record, _ANY_ID, old, sources, expanded).text()
    return {"conllu": kept | {"lines": lines, "repaired": True}}


def _lines_of(record: Record) -> Json:
    return record.extra.get("conllu", {}).get("lines")


def _without_text(extra: Mapping[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in extra.items() if key not in ("text", "offset", NEWLINE)}

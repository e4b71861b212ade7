"""Spans that other tools give in characters, as tokens and a label."""

import hashlib
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from itertools import pairwise

from skimcoat.models.errors import AS_POOL, Choice, InputError, Option, quoted
from skimcoat.models.formats.character_offsets import CODE_POINTS, TRUST_OFFSETS, CharSpan, Offsets, cuts_word
from skimcoat.models.formats.checks import (
    COLOUR_CODES,
    PARTLY_TAGGED_SENTENCES,
    SPACE_IN_TYPE,
    check_tokens,
    too_long_to_be_whole,
)
from skimcoat.models.formats.label_names import LabelNames
from skimcoat.models.formats.lines import LineError
from skimcoat.models.formats.offsets import Range, token_offsets
from skimcoat.models.formats.suggested import SUGGESTION
from skimcoat.models.formats.text import sentence_starts
from skimcoat.models.protocols import ReadOptions, Task
from skimcoat.models.structures import NEWLINE, Json, Label, Record, Unit
from skimcoat.models.tasks.task import writes_chunks
from skimcoat.models.text.invisible import visible_range

_KEEP_LONGEST = Choice("overlaps", "longest", "Keep the longest of spans that overlap, and count the others")


class SpanReader:
    """Follows one file. Call `finish` at its end."""

    def __init__(self, task: Task, options: ReadOptions) -> None:
        self._task, self._options, self._report = task, options, options.report
        self._names, self.offsets = LabelNames(options.label_names), Offsets(options)
        self._shifted = 0
        self._first_shifted = 0, ""

    def parse(self, values: Json, line: int) -> list[CharSpan]:
        """From triples, doccano's entities, Prodigy's spans or Label Studio's values."""
        if not isinstance(values, list):
            raise InputError(f"The spans must be a list, not {quoted(values)}.")
        kept = [
            each for each in values if not isinstance(each, dict) or each.get("answer") in (None, "accept")
        ]
        self._report.add("Rejected or ignored spans skipped", line, len(values) - len(kept))
        return [span for value in kept for span in self._parsed(value, line)]

    def _parsed(self, value: Json, line: int) -> Iterator[CharSpan]:
        """A span with several types is as many spans, which overlap."""
        parts, quote = value, None
        if isinstance(value, dict):
            if "startOffset" in value:
                raise InputError("Annotations of HTML or of dialogues are not read. Label the plain text.")
            parts = [value.get(key, value.get(f"{key}_offset")) for key in ("start", "end")]
            parts.append(value.get("labels", value.get("label", value.get("type"))))
            quote = value["text"] if isinstance(value.get("text"), str) else None
        elif isinstance(value, list) and len(value) == 4 and isinstance(value[2], str):
            parts = value[:3]
            self._report.add("Links from spans to a knowledge base not kept", line, bool(value[3]))
        start, end, names = (
            map(as_whole_number, parts) if isinstance(parts, list) and len(parts) == 3 else [None] * 3
        )
        for name in names if isinstance(names, list) and names else [names]:
            name = self._names.name(name) if type(name) is int else name
            if type(start) is not int or type(end) is not int or type(name) is not str:
                raise InputError(
                    f'A span needs a start, an end and a type, as in [0, 3, "PER"], not {quoted(value)}.'
                )
            self._report.add(SPACE_IN_TYPE, line, len(name.split()) > 1)
            yield CharSpan(start, end, "_".join(name.split()), quote)

    def read(self, text: str, values: Json, line: int, usual: str = CODE_POINTS) -> list[CharSpan]:
        """For a file that is read in one pass, and so shows its way of counting as it goes."""
        spans = self.parse(values, line)
        self.offsets.observe(text, spans)
        return self.offsets.placed(text, spans, line, usual)

    def records(
        self,
        whole: Record,
        spans: Sequence[CharSpan] | None,
        ranges: Sequence[Range] = (),
        split: bool = False,
    ) -> list[Record]:
        """`whole` has the text. It becomes its sentences if `split`, by the option `unit`, or if too long."""
        split = split or self._options.unit == "sentence"
        text, line, records = whole.extra["text"], whole.line, []
        settled = None if spans is None else self._settled(text, spans, line)
        found = settled or []
        self._report.add(COLOUR_CODES, line, "\x1b[" in text)
        given = ranges or token_offsets(text, self._options.tokeniser.tokens(text)) or []
        ranges = self._split_tokens(given, found, line)
        too_long = len(ranges) > self._options.max_tokens
        if too_long and self._options.unit == "document":
            raise too_long_to_be_whole(len(ranges), self._options.max_tokens)
        parts = list(self._by_sentence(ranges, found, text)) if too_long or (split and ranges) else [ranges]
        self._report.add("Texts over the limit on tokens cut into sentences", line, too_long and not split)
        places = _places(whole, parts)
        for part in parts:
            tokens = tuple(text[start:end] for start, end in part)
            check_tokens(tokens, self._task, self._options.max_tokens)
            label = None if settled is None else self._label_over(part, found, tokens)
            name, extra = whole.id, dict(whole.extra)
            if found and label is None:
                extra[SUGGESTION] = self.suggested(part, found)
                self._report.add(PARTLY_TAGGED_SENTENCES, line)
            if split or len(parts) > 1:
                name, place = next(places)
                extra |= place
            records.append(Record(tokens, label, name, extra, line))
        return records

    def suggested(self, ranges: Sequence[Range], spans: Sequence[CharSpan]) -> Json:
        """A suggestion cuts no token: a span takes all that it touches, unless a longer one has them."""
        starts, ends = zip(*ranges, strict=True)
        names: list[str | None] = [None] * len(ranges)
        units = []
        for span in sorted(spans, key=lambda span: span.start - span.end):
            first, last = bisect_right(ends, span.start), bisect_left(starts, span.end)
            if first < last and not any(names[first:last]):
                names[first:last] = [span.name] * (last - first)
                units.append(Unit(first, last, span.name))
        codec = self._task.codec
        return codec.write(codec.from_units(sorted(units), ())) if writes_chunks(self._task) else names

    def finish(self) -> None:
        if self._shifted:
            line, covered = self._first_shifted
            raise LineError(
                line,
                f"{self._shifted:,} span{'s cut' if self._shifted > 1 else ' cuts'} through words, as "
                f"{quoted(covered)} does. Was the text changed after it was labelled? "
                "Correct the offsets, use ",
                Option("offsets", "trust"),
                " if they are right, or read the file ",
                Option("labelled", False),
                ".",
                choices=[TRUST_OFFSETS, AS_POOL],
            )

    def _settled(self, text: str, spans: Sequence[CharSpan], line: int) -> list[CharSpan] | None:
        """Sorted, apart, and without white space at their ends. None if they are amiss, and set aside."""
        shifted = [span for span in spans if not self._options.offsets and _seems_shifted(text, span)]
        if shifted and self._options.labelled is False:
            return None
        if shifted and not self._shifted:
            self._first_shifted = line, text[shifted[0].start : shifted[0].end]
        self._shifted += len(shifted)
        kept: list[CharSpan] = []
        distinct = dict.fromkeys(trimmed(text, span) for span in spans)
        for span in sorted(distinct, key=lambda span: (span.start - span.end, span.start)):
            index = bisect_left(kept, (span.end,))
            if not index or kept[index - 1].end <= span.start:
                insort(kept, span)
            elif self._options.overlaps:
                self._report.add("Spans not kept, as a longer one overlaps them", line)
            elif self._options.labelled is False:
                return None
            else:
                raise _overlap(text, *sorted((kept[index - 1], span)))
        return kept

    def _split_tokens(self, ranges: Sequence[Range], spans: Sequence[CharSpan], line: int) -> list[Range]:
        """Tokens are split where a span ends inside one. Where all need a tag, each span is one token."""
        cuts = sorted({index for span in spans for index in span[:2]})
        pieces = [
            piece
            for start, end in ranges
            for piece in pairwise([start, *cuts[bisect_left(cuts, start + 1) : bisect_left(cuts, end)], end])
        ]
        self._report.add("Tokens split where a span ends inside them", line, len(pieces) - len(ranges))
        if not writes_chunks(self._task):
            for span in reversed(spans):
                pieces[bisect_left(pieces, (span.start, 0)) : bisect_left(pieces, (span.end, 0))] = [span[:2]]
        return pieces

    def _label_over(
        self, ranges: Sequence[Range], spans: Sequence[CharSpan], tokens: Sequence[str]
    ) -> Label | None:
        """From the spans within these tokens. None if every token needs a tag and one has none."""
        units = [
            Unit(bisect_left(ranges, (span.start, 0)), bisect_left(ranges, (span.end, 0)), span.name)
            for span in spans[bisect_left(spans, (ranges[0][0],)) : bisect_left(spans, (ranges[-1][1],))]
        ]
        if not writes_chunks(self._task) and len(units) < len(ranges):
            return None
        codec = self._task.codec
        return codec.read(codec.write(codec.from_units(units, tokens)), tokens)

    def _by_sentence(
        self, ranges: Sequence[Range], spans: Sequence[CharSpan], text: str
    ) -> Iterator[Sequence[Range]]:
        """No sentence ends inside a span."""
        cuts = {0, len(ranges)}
        by_stops = (start for start, _ in self._options.tokeniser.sentence_ranges(text))
        for start in sentence_starts(text, self._options) if self._options.unit else by_stops:
            index = bisect_left(ranges, (start, 0))
            before = bisect_left(spans, (ranges[min(index, len(ranges) - 1)][0],))
            if index < len(ranges) and (not before or spans[before - 1].end <= ranges[index][0]):
                cuts.add(index)
        return (ranges[first:last] for first, last in pairwise(sorted(cuts)))


def text_name(record_id: str | int | None, text: str) -> str:
    """A text without an id is named by its hash, since a line's number would recur in the next file."""
    if record_id is not None:
        return str(record_id)
    return f"text-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:12]}"


def _places(whole: Record, parts: Sequence[Sequence[Range]]) -> Iterator[tuple[str, dict[str, Json]]]:
    """The id of each sentence of a text, and the keys that say where it stands."""
    text, paragraph, end = whole.extra["text"], 1, None
    name = text_name(whole.id, text)
    document = whole.extra.get("document") or name
    for number, part in enumerate(parts, 1):
        start = part[0][0]
        breaks = 0 if end is None else text.count("\n", end, start)
        paragraph, end = paragraph + (breaks > 1), part[-1][1]
        place = {"document": document, "text": text[start:end], "offset": start, "paragraph": paragraph}
        yield f"{name}-{number}", place | whole.kept("paragraph") | ({NEWLINE: True} if breaks == 1 else {})


def trimmed(text: str, span: CharSpan) -> CharSpan:
    start, end = visible_range(text[span.start : span.end])
    return CharSpan(span.start + start, span.start + end, span.name)


def _seems_shifted(text: str, span: CharSpan) -> bool:
    """Both ends are amiss. A span that leaves out a prefix or a suffix, or has its quote, is meant."""
    covered = text[span.start : span.end]
    cut = cuts_word(text, span.start), cuts_word(text, span.end)
    amiss = (cut[0] or covered[0].isspace()) and (cut[1] or covered[-1].isspace() or covered[-1] in ".,;:!?")
    return not span.quote and any(cut) and amiss and not covered.isalnum()


def _overlap(text: str, *spans: CharSpan) -> InputError:
    one, other = (f"{quoted(text[span.start : span.end])} ({span.name})" for span in spans)
    return InputError(
        f"The spans {one} and {other} overlap, but a token belongs to one span at most. Remove one, use ",
        Option("overlaps", "longest"),
        " to keep the longest, or read the file ",
        Option("labelled", False),
        ".",
        choices=[_KEEP_LONGEST, AS_POOL],
    )


def as_whole_number(value: Json) -> Json:
    return int(value) if isinstance(value, float) and value.is_integer() else value

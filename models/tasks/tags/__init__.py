"""One tag for each token."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from operator import eq

from skimcoat.models.errors import InputError, quoted
from skimcoat.models.repairs import Carried, Origins, Recut
from skimcoat.models.scoring import percent
from skimcoat.models.structures import PLACE_KEYS, Json, Record, Unit
from skimcoat.models.tasks.agreement import KappaAgreement
from skimcoat.models.tasks.codec import TagCodec
from skimcoat.models.tasks.editor import Editor
from skimcoat.models.tasks.names import read_name
from skimcoat.models.tasks.renderer import TagRenderer
from skimcoat.models.tasks.scorer import Accuracy
from skimcoat.models.tasks.tags.prompter import TagsPrompter
from skimcoat.models.tasks.task import Task, TokenTask
from skimcoat.models.tasks.transfer import Transfer

UNIVERSAL = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
PENN = (
    "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH "
    "VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB . , : `` '' -LRB- -RRB- # $"
)


@lru_cache(maxsize=2**14)
def _unit(index: int, tag: str) -> Unit:
    return Unit(index, index + 1, tag)


class TagsCodec(TagCodec):
    def read(self, value: Json, tokens: Sequence[str]) -> tuple[str, ...]:
        if not isinstance(value, list | tuple):
            raise InputError(f"A tags label is a list with a tag for each token, not {quoted(value)}.")
        if len(value) != len(tokens):
            raise InputError(f"{len(value)} tags for {len(tokens)} tokens. Give each token one tag.")
        return tuple(map(_read_text if set(map(type, value)) == {str} else _read_tag, value))

    def read_partial(self, value: Json, tokens: Sequence[str]) -> tuple[str | None, ...]:
        if not isinstance(value, list | tuple):
            return self.read(value, tokens)
        self.read(["X" if tag is None else tag for tag in value], tokens)
        return tuple(value)

    def completed(self, partial: tuple[str | None, ...], label: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(given or tag for given, tag in zip(partial, label, strict=True))

    def write(self, label: tuple[str, ...]) -> Json:
        return list(label)

    def names(self, label: tuple[str, ...]) -> Iterable[str]:
        return label

    def units(self, label: tuple[str, ...]) -> list[Unit]:
        return list(map(_unit, range(len(label)), label))

    def from_units(self, units: Sequence[Unit], tokens: Sequence[str]) -> tuple[str, ...]:
        return tuple(unit.name for unit in units)

    def renamed(self, label: tuple[str, ...], names: Mapping[Unit, str]) -> tuple[str, ...]:
        return tuple(map(names.get, self.units(label), label))

    def with_names(self, label: tuple[str, ...], names: Mapping[str, str]) -> tuple[str, ...]:
        return tuple(names.get(tag, tag) for tag in label)

    def read_label_set(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(map(_read_tag, names)))

    def to_tags(self, label: tuple[str, ...], length: int) -> Sequence[str]:
        return label

    def from_tags(self, tags: Sequence[str]) -> tuple[str, ...]:
        return tuple(tags)


class TagsScorer(Accuracy):
    def corrections(self, label: tuple[str, ...], suggested: tuple[str, ...] | None) -> int:
        return len(label) - sum(map(eq, label, suggested or ()))

    def tally(self, gold: tuple[str, ...], predicted: tuple[str, ...] | None) -> tuple[int, ...]:
        return sum(map(eq, gold, predicted or ())), len(gold), int(gold == predicted), 1

    def metrics(self, totals: Sequence[int]) -> dict[str, float]:
        right, tokens, exact, sentences = totals
        return {
            "accuracy": percent(right, tokens),
            "exact_match": percent(exact, sentences),
            "tokens": tokens,
        }


class TagsTransfer(Transfer):
    def recut(self, label: tuple[str, ...], recut: Recut) -> Carried:
        return Carried(recut.spread(label), True)

    def part(self, label: tuple[str, ...], start: int, end: int) -> Carried:
        return Carried(label[start:end], False)

    def joined(self, first: tuple[str, ...], second: tuple[str, ...], length: int) -> Carried:
        return Carried(first + second, False)

    def stand_in(self, tokens: Sequence[str], beside: tuple[str, ...]) -> tuple[str, ...]:
        return beside[:1] * len(tokens)

    def kept_cells(
        self, partials: Sequence[Sequence[str | None] | None], origins: Origins
    ) -> tuple[str | None, ...] | None:
        tags = tuple(old[each[1]] if each and (old := partials[each[0]]) else None for each in origins)
        return tags if any(tags) else None


class Tags(TokenTask):
    name = "tags"
    title = "Tags"
    summary = "A tag for every word, such as its part of speech."
    default_model = "crf"
    presets: Mapping[str, Sequence[str]] = {
        "Universal part-of-speech tags": UNIVERSAL.split(),
        "Penn Treebank tags": PENN.split(),
    }
    formats = ("conllu", "columns", "jsonl", "csv", "tsv")
    sources: Mapping[str, str] = {
        "brackets": "Its sentences, labelled with the tags of their trees.",
        "dependencies": "Its sentences, labelled with the parts of speech of their trees.",
    }
    codec = TagsCodec()
    scorer = TagsScorer(codec)
    agreement = KappaAgreement(scorer)
    transfer = TagsTransfer()
    prompter = TagsPrompter()
    renderer = TagRenderer(codec)
    editor = Editor.builtin(name)

    def derive(self, source: Task, record: Record) -> Iterable[Record]:
        tags = source.tags_of(record)
        label = None if tags is None or "_" in tags else tags
        extra = record.kept(*PLACE_KEYS, *["role"] * (label is not None))
        yield Record(record.tokens, label, record.id, extra, record.line)


def _read_tag(value: object) -> str:
    if value == "_":
        raise InputError("'_' stands for a missing tag, so it cannot be one. Give each token a tag.")
    return read_name(value, "tag")


_read_text = lru_cache(maxsize=10_000)(_read_tag)
"""Few tags come again and again."""

"""Does a prepositional phrase attach to the noun or to the verb?"""

from collections.abc import Iterable, Mapping, Sequence

from skimcoat.models.errors import InputError, quoted, unknown
from skimcoat.models.structures import Json, Quad, Record, Unit
from skimcoat.models.tasks.agreement import KappaAgreement
from skimcoat.models.tasks.attachment.quadruples import quadruples
from skimcoat.models.tasks.codec import Codec
from skimcoat.models.tasks.editor import Editor
from skimcoat.models.tasks.key_words import KeyToken
from skimcoat.models.tasks.renderer import TagRenderer
from skimcoat.models.tasks.scorer import Accuracy
from skimcoat.models.tasks.task import Task

NOUN, VERB = "noun", "verb"
_SPELLINGS = {"n": NOUN, "v": VERB, NOUN: NOUN, VERB: VERB}


class AttachmentCodec(Codec):
    def check_tokens(self, tokens: Sequence[str]) -> None:
        if len(tokens) != len(Quad._fields):
            raise InputError(f"{len(tokens)} tokens where attachment takes 4: {', '.join(Quad._fields)}.")

    def read(self, value: Json, tokens: Sequence[str]) -> str:
        if not isinstance(value, str):
            raise InputError(f'An attachment label is "noun" or "verb", not {quoted(value)}.')
        if value.lower() not in _SPELLINGS:
            raise unknown("label", value, (NOUN, VERB))
        return _SPELLINGS[value.lower()]

    def write(self, label: str) -> Json:
        return label

    def units(self, label: str) -> list[Unit]:
        return [Unit(0, len(Quad._fields), label)]

    def from_units(self, units: Sequence[Unit], tokens: Sequence[str]) -> str:
        return units[0].name

    def read_label_set(self, names: Iterable[str]) -> list[str]:
        for name in names:
            self.read(name, ())
        return [NOUN, VERB]


class AttachmentScorer(Accuracy):
    cost_unit = "tuples"
    plateau = 0.5

    def cost(self, label: str, tokens: Sequence[str]) -> int:
        return 1

    def tally(self, gold: str, predicted: str | None) -> tuple[int, ...]:
        return int(gold == predicted), 1


class Attachment(Task):
    name = "attachment"
    title = "Attachment"
    summary = "Does a prepositional phrase belong to the verb or to the noun?"
    default_model = "logistic"
    formats = ("quads", "jsonl", "csv", "tsv")
    sources: Mapping[str, str] = {
        "brackets": "Each verb, object and prepositional phrase in its trees, labelled as the tree has it."
    }
    codec = AttachmentCodec()
    scorer = AttachmentScorer(codec)
    agreement = KappaAgreement(scorer)
    renderer = TagRenderer(codec)
    editor = Editor.builtin(name, repairable=False)
    key_words = KeyToken("preposition", Quad._fields.index("preposition"))

    def derive(self, source: Task, record: Record) -> Iterable[Record]:
        if record.label is None:
            return
        extra = record.kept("document", "role") | {
            "text": record.extra.get("text") or " ".join(record.tokens)
        }
        for quad, to_noun in quadruples(record.label):
            yield Record(tuple(quad), NOUN if to_noun else VERB, None, extra, record.line)

"""Does a prepositional phrase attach to the noun or to the verb?"""

from collections.abc import Iterable, Mapping, Sequence

from skimcoat.models.errors import InputError, quoted, unknown
from skimcoat.models.protocols import Task
from skimcoat.models.scoring import percent
from skimcoat.models.structures import Json, Quad, Record, Unit
from skimcoat.models.tasks.quadruples import quadruples

NOUN, VERB = "noun", "verb"
_SPELLINGS = {"n": NOUN, "v": VERB, NOUN: NOUN, VERB: VERB}


class Attachment:
    name = "attachment"
    title = "Attachment"
    summary = "Does a prepositional phrase belong to the verb or to the noun?"
    cost_unit = "tuples"
    score_name = "accuracy"
    default_model = "logistic"
    default_selector = "gaps"
    partial = False
    fixed_units = True
    nested_units = False
    key_token: tuple[str, int] | None = ("preposition", Quad._fields.index("preposition"))
    plateau = 0.5
    presets: Mapping[str, Sequence[str]] = {}
    formats: Sequence[str] = ("quads", "jsonl", "csv", "tsv")
    sources: Mapping[str, str] = {
        "brackets": "Each verb, object and prepositional phrase in its trees, labelled as the tree has it."
    }

    def check_tokens(self, tokens: Sequence[str]) -> None:
        if len(tokens) != len(Quad._fields):
            raise InputError(f"{len(tokens)} tokens where attachment takes 4: {', '.join(Quad._fields)}.")

    def read_label(self, value: Json, tokens: Sequence[str]) -> str:
        if not isinstance(value, str):
            raise InputError(f'An attachment label is "noun" or "verb", not {quoted(value)}.')
        if value.lower() not in _SPELLINGS:
            raise unknown("label", value, (NOUN, VERB))
        return _SPELLINGS[value.lower()]

    def check_complete(self, label: object) -> None:
        """Every label is."""

    def write_label(self, label: str) -> Json:
        return label

    def names(self, label: str) -> Iterable[str]:
        return (label,)

    def units(self, label: str) -> list[Unit]:
        return [Unit(0, len(Quad._fields), label)]

    def exact_units(self, label: str) -> list[Unit]:
        return self.units(label)

    def from_units(self, units: Sequence[Unit], tokens: Sequence[str]) -> str:
        return units[0].name

    def renamed(self, label: str, names: Mapping[Unit, str]) -> str:
        return names.get(self.units(label)[0], label)

    def with_names(self, label: str, names: Mapping[str, str]) -> str:
        return names.get(label, label)

    def read_label_set(self, names: Iterable[str]) -> list[str]:
        for name in names:
            self.read_label(name, ())
        return [NOUN, VERB]

    def cost(self, label: str, tokens: Sequence[str]) -> int:
        return 1

    def tally(self, gold: str, predicted: str | None) -> tuple[int, ...]:
        return int(gold == predicted), 1

    def metrics(self, totals: Sequence[int]) -> dict[str, float]:
        return {"accuracy": percent(*totals)}

    def derive(self, source: Task, record: Record) -> Iterable[Record]:
        if record.label is None:
            return
        extra = record.kept("document", "role") | {
            "text": record.extra.get("text") or " ".join(record.tokens)
        }
        for quad, to_noun in quadruples(record.label):
            yield Record(tuple(quad), NOUN if to_noun else VERB, None, extra, record.line)

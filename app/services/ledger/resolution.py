"""The one rule that gives an item's status and label from its live entries. It reads no database."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from skimcoat.app.services.corpus.items import ChosenBy, Item, Side, Status
from skimcoat.app.services.ledger.entries import Entry, Kind
from skimcoat.app.services.projects.label_history import LabelHistory
from skimcoat.models.patches import Patch
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Json, Unit


class Outcome(NamedTuple):
    status: Status
    label: Json
    parties: list[Entry]
    """The entries that the label or the dispute rests on, with the fixes applied to their labels."""

    @property
    def prediction(self) -> dict[str, Json] | None:
        """The model's mark, where the label is a model's."""
        return self.parties[0].prediction if self.label is not None else None


def resolve(task: Task, names: LabelHistory, item: Item, entries: Sequence[Entry]) -> Outcome:
    return replay(task, names, item, entries).outcome()


def replay(task: Task, names: LabelHistory, item: Item, entries: Sequence[Entry]) -> "Standing":
    """What stands for the item's present tokens."""
    return Standing(task, names, item.tokens, item.role, between_repairs(entries)[-1])


def between_repairs(entries: Sequence[Entry]) -> list[Sequence[Entry]]:
    """The entries for each of the tokens that live repairs gave the item, the present ones last.

    A file may bring a label for the tokens as they were. It counts if the repair is undone.
    """
    versions = sorted(entry.item_version for entry in entries if entry.kind == Kind.REPAIR)
    if not versions:
        return [entries]
    return [
        [entry for entry in entries if first <= entry.item_version < end]
        for first, end in pairwise([0, *versions, inf])
    ]


def translated(task: Task, names: LabelHistory, tokens: Sequence[str], entry: Entry) -> Entry:
    """The entry under today's names."""
    changed = names.translation(entry.names_version)
    if not changed:
        return entry

    def label(value: Json) -> Json:
        return (
            None
            if value is None
            else task.codec.write(task.codec.with_names(task.codec.read(value, tokens), changed))
        )

    def units(side: Iterable[Unit]) -> list[Unit]:
        return [unit.named(changed.get(unit.name, unit.name)) for unit in side]

    patches = entry.patches and [list(map(units, Patch.from_json(patch))) for patch in entry.patches]
    return entry._replace(label=label(entry.label), suggestion=label(entry.suggestion), patches=patches)


class Standing:
    """What stands after a run of entries for the same tokens, under today's names."""

    def __init__(
        self, task: Task, names: LabelHistory, tokens: Sequence[str], role: str, entries: Iterable[Entry]
    ) -> None:
        self._codec, self._tokens = task.codec, tokens
        self.labels: dict[object, Entry] = {}
        """Each person's latest of each kind, and each file's that no other has corrected. Oldest first."""
        self.fixes: list[Entry] = []
        """Those since the last ruling. Each has the label that it left the item with."""
        self.fitted: set[int] = set()
        """The fixes that found what they were made for, by their entries' ids."""
        self.latest: dict[int | None, Entry] = {}
        """Each person's last label or fix, and under None the last file's."""
        self._fixed: list[tuple[Json, Json]] = []
        """Labels, each with what the fixes have made of it."""
        self._for_evaluation = role == Side.EVALUATION
        for entry in entries:
            if entry.kind == Kind.FIX:
                self._add_fix(translated(task, names, tokens, entry))
            elif entry.kind != Kind.REPAIR:
                self._add_label(translated(task, names, tokens, entry))

    def _add_label(self, entry: Entry) -> None:
        key: object = entry.kind, entry.user_id
        if entry.kind == Kind.RULING:
            self.fixes, self._fixed = [], []
        elif entry.prediction:
            key = entry.given_by
        elif entry.kind == Kind.IMPORT:
            key = entry.given_by if entry.source_id is None else entry.source_id
            files = (other for other, each in self.labels.items() if each.kind == Kind.IMPORT)
            for corrected in [other for other in files if entry.corrects or other == key]:
                if self.labels.pop(corrected).chosen_by == ChosenBy.TEST:
                    entry = entry._replace(chosen_by=ChosenBy.TEST)
        self.labels.pop(key, None)
        self.labels[key] = self.latest[entry.user_id] = entry

    def _add_fix(self, entry: Entry) -> None:
        counting = self.counting()
        before = [self.fixed(each.label) for each in counting]
        if not before:
            return
        label, fits = self.patched(before[0], [entry])
        if fits and before.count(before[0]) == len(before) and not all(each.guessed for each in counting):
            self.fitted.add(entry.id)
        self.latest[entry.user_id] = entry = entry._replace(label=label)
        self.fixes.append(entry)
        self._fixed = [(counting[0].label, label)]

    def counting(self) -> list[Entry]:
        """The labels of the weightiest rank. Of rulings only the latest, and of predictions the first."""
        ranked = list(self.labels.values())
        if len(ranked) < 2:
            return ranked
        best = min(map(_rank, ranked))
        found = [each for each in ranked if _rank(each) == best]
        return found[-1:] if found[0].kind == Kind.RULING else found[:1] if found[0].prediction else found

    def outcome(self) -> Outcome:
        """The labels that count must all agree, and not all be guesses, or the item is disputed."""
        parties = self.counting()
        # A model that was scored against its own predictions would look perfect.
        if not parties or (parties[0].prediction and self._for_evaluation):
            return Outcome(Status.UNLABELLED, None, [])
        if self.fixes:
            parties = [each._replace(label=self.fixed(each.label)) for each in parties]
            parties += self.fixes[-1:] if self.contradicts_a_fix() else []
        if any(each.label != parties[0].label for each in parties) or all(each.guessed for each in parties):
            return Outcome(Status.DISPUTED, None, parties)
        return Outcome(Status.LABELLED, parties[0].label, parties)

    def fixed(self, label: Json) -> Json:
        if not self.fixes:
            return label
        for given, result in self._fixed:
            if given == label:
                return result
        self._fixed.append((label, result := self.patched(label, self.fixes)[0]))
        return result

    def contradicts_a_fix(self) -> bool:
        """Whether a label has, where a fix was made, neither what the fix found nor what it put there."""
        patches = list(_patches(self.fixes))
        labels = (self._codec.read(self.fixed(each.label), self._tokens) for each in self.counting())
        return bool(patches) and not all(self._codec.keeps(label, patches) for label in labels)

    def patched(self, value: Json, fixes: Iterable[Entry]) -> tuple[Json, bool]:
        """The label with every patch that fits it, and whether all did."""
        label, all_fit = self._codec.read(value, self._tokens), True
        for patch in _patches(fixes):
            patched = self._codec.patched(label, self._tokens, patch)
            label, all_fit = (label, False) if patched is None else (patched, all_fit)
        return self._codec.write(label), all_fit


def _patches(fixes: Iterable[Entry]) -> Iterator[Patch]:
    return (Patch.from_json(patch) for fix in fixes for patch in fix.patches)


_KINDS = list(Kind)


def _rank(entry: Entry) -> tuple[int, bool, bool]:
    """Among files, a test set comes first, so that a training file cannot rewrite it. A model comes last."""
    plain_file = entry.kind == Kind.IMPORT and entry.chosen_by != ChosenBy.TEST
    return _KINDS.index(Kind(entry.kind)), plain_file, bool(entry.prediction)


def patches_between(task: Task, tokens: Sequence[str], before: Json, after: Json) -> list[Patch]:
    """A patch for each unit that has another name, and one for the rest of the difference."""
    old, new = (task.codec.units(task.codec.read(label, tokens)) for label in (before, after))
    if Patch(tuple(old), tuple(new)).only_renames:
        pairs = dict.fromkeys(zip(old, new, strict=True))
        return [Patch((found,), (proposed,)) for found, proposed in pairs if found != proposed]
    return [
        Patch(tuple(unit for unit in old if unit not in new), tuple(unit for unit in new if unit not in old))
    ]

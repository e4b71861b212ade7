"""Renames and merges as facts about the label set. They change no annotation.

An annotation keeps the names that it was given with, and the number of steps that the history had then:
its `names_version`. From these follows what each of its names is called now.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from skimcoat.models.protocols import Task
from skimcoat.models.structures import Json, Label

_Identity = tuple[str, int]
"""A label, whatever it is called: its first name, and the step that added it or -1."""


class StepKind(StrEnum):
    RENAME = "rename"
    MERGE = "merge"
    REUSE = "reuse"
    """The former name `old` is added to the label set again, for a label of its own."""
    UNDO = "undo"


class Step(NamedTuple):
    kind: str
    old: str = ""
    new: str = ""
    position: int = 0
    """Of `old` in the label set. For an undo, of the step that it undoes in the history."""


@dataclass(frozen=True)
class LabelHistory:
    steps: tuple[Step, ...] = ()

    @staticmethod
    def of(stored: Iterable[Sequence[Json]]) -> "LabelHistory":
        return _cached(tuple(map(Step._make, stored)))

    @property
    def version(self) -> int:
        return len(self.steps)

    def then(self, step: Step) -> "LabelHistory":
        return LabelHistory((*self.steps, step))

    def without(self, index: int) -> "LabelHistory":
        return self.then(Step(StepKind.UNDO, position=index))

    def live_steps(self) -> dict[int, Step]:
        undone = {step.position for step in self.steps if step.kind == StepKind.UNDO}
        return {
            index: step
            for index, step in enumerate(self.steps)
            if step.kind != StepKind.UNDO and index not in undone
        }

    def translation(self, version: int | None = None) -> Mapping[str, str]:
        """The names that have changed since `version`. By default, the former names that still arrive."""
        return self._translations[self.version if version is None else version]

    def translate(self, task: Task, label: Label, version: int | None = None) -> Label:
        names = self.translation(version)
        return task.codec.with_names(label, names) if names else label

    def for_label_set(self, before: Iterable[str], after: Iterable[str]) -> "LabelHistory":
        """A former name that is added is a new label. Removed again, it leads to its successor as before."""
        history, was, now = self, set(before), set(after)
        for name in sorted((now - was) & self.translation().keys()):
            history = history.then(Step(StepKind.REUSE, name))
        latest = {name: index for index, step in self.live_steps().items() for name in (step.old, step.new)}
        for name in sorted((was - now) & latest.keys()):
            if self.steps[latest[name]].kind == StepKind.REUSE:
                history = history.without(latest[name])
        return history

    @cached_property
    def _translations(self) -> list[dict[str, str]]:
        meanings = self._meanings()
        called = {identity: name for name, identity in meanings[0].items()}
        live = self.live_steps()
        for index, step in enumerate(self.steps):
            if step.kind == StepKind.REUSE:
                called[step.old, index] = step.old
            elif index in live:
                called |= {identity: step.new for identity, name in called.items() if name == step.old}
        return [
            {name: called[identity] for name, identity in meaning.items() if called[identity] != name}
            for meaning in meanings
        ]

    def _meanings(self) -> list[dict[str, _Identity]]:
        """For each version, the label that a person meant by each name. A former name keeps its meaning."""
        meanings = [{name: (name, -1) for step in self.steps for name in (step.old, step.new)}]
        for index, step in enumerate(self.steps):
            meaning = dict(meanings[-1])
            if step.kind == StepKind.RENAME:
                meaning[step.new] = meaning[step.old]
            elif step.kind == StepKind.REUSE:
                meaning[step.old] = step.old, index
            elif step.kind == StepKind.UNDO:
                name = self.steps[step.position].old
                meaning[name] = meanings[step.position][name]
            meanings.append(meaning)
        return meanings


_cached = lru_cache(maxsize=256)(LabelHistory)

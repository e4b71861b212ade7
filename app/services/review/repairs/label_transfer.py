"""Everyone's labels, fixes and suggestions, carried over to the new tokens."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from skimcoat.app.services.corpus.items import Item
from skimcoat.app.services.ledger.entries import Entry, Kind, new_entry
from skimcoat.app.services.ledger.resolution import (
    Standing,
    between_repairs,
    patches_between,
    replay,
    translated,
)
from skimcoat.app.services.projects.project import Project
from skimcoat.app.services.review.repairs.plans import Plan
from skimcoat.models.repairs import Carried
from skimcoat.models.structures import Json


class LabelTransfer:
    """From a stored label for each old sentence to one for each new sentence."""

    def __init__(self, project: Project, plan: Plan, sources: Sequence[Item]) -> None:
        self._project, self._plan, self.sources = project, plan, sources

    def labels(self, written: Sequence[Json]) -> list[Carried]:
        codec = self._project.task.codec
        labels = [
            None if label is None else codec.read(label, source.tokens)
            for label, source in zip(written, self.sources, strict=True)
        ]
        return [
            Carried(codec.write(codec.read(codec.write(label), sentence.tokens)), guessed)
            for (label, guessed), sentence in zip(self._plan.carry(labels), self._plan.sentences, strict=True)
        ]

    def suggestions(self, written: Sequence[Json]) -> list[Json]:
        """None unless each old sentence had one."""
        if None in written:
            return [None] * len(self._plan.sentences)
        return [label for label, _ in self.labels(written)]

    def entries(
        self, histories: Sequence[Sequence[Entry]], targets: Sequence[Item], change_id: int
    ) -> Iterator[Entry]:
        """For every new sentence, a copy of each standing label and fix."""
        task, names = self._project.task, self._project.label_history
        old = [replay(task, names, *each) for each in zip(self.sources, histories, strict=True)]
        copies = [*self._labels(old, histories, change_id), *self._fixes(old, targets)]
        for index, target in enumerate(targets):
            revisions = Counter(
                {
                    each.user_id: each.revision
                    for each in histories[0]
                    if each.item_id == target.id and each.revision
                }
            )
            entries = []
            for entry in (each[index] for each in copies):
                revisions[entry.user_id] += (numbered := bool(entry.revision))
                revision = numbered * revisions[entry.user_id]
                entry = entry._replace(item_id=target.id, item_version=target.version, revision=revision)
                entries.append(entry._replace(names_version=names.version, corrects=False))
            yield from entries
            new = Standing(task, names, target.tokens, target.role, entries)
            if (label := self._for_a_reviewer(old, new, index)) is not None:
                yield new_entry(
                    self._project, target, Kind.RULING, label=label, guessed=True, source_change_id=change_id
                )

    def _labels(
        self, old: Sequence[Standing], histories: Sequence[Sequence[Entry]], change_id: int
    ) -> Iterator[list[Entry]]:
        def author(entry: Entry) -> tuple[str, int | None]:
            return entry.kind, entry.given_by if entry.kind == Kind.IMPORT else entry.user_id

        standing = [{author(entry): entry for entry in each.labels.values()} for each in old]
        latest = {
            author(entry): entry
            for entry in sorted(chain(*map(dict.values, standing)), key=lambda each: each.id)
        }
        for key, entry in sorted(latest.items(), key=lambda pair: pair[1].id):
            parts = [each.get(key) for each in standing]
            given = [part for part in parts if part]
            # Agreement tells a blind answer by its having no suggestion.
            shown = [
                self._shown_to(entry.user_id, *each) for each in zip(self.sources, histories, strict=True)
            ]
            suggestions = self.labels(shown) if shown.count(None) < len(shown) else None
            yield [
                entry._replace(
                    label=label,
                    guessed=guessed or any(part.guessed for part in given),
                    suggestion=suggestions and suggestions[index].label,
                    source_id=given[0].source_id,
                    prediction=given[0].prediction or given[-1].prediction,
                    source_change_id=entry.given_by if given[0].given_by == given[-1].given_by else change_id,
                )
                for index, (label, guessed) in enumerate(self.labels([part and part.label for part in parts]))
            ]

    def _shown_to(self, user_id: int | None, item: Item, entries: Sequence[Entry]) -> Json:
        own = (
            each
            for each in between_repairs(entries)[-1]
            if each.user_id == user_id and each.suggestion is not None
        )
        first = next(own, None)
        return (
            first
            and translated(self._project.task, self._project.label_history, item.tokens, first).suggestion
        )

    def _fixes(self, old: Sequence[Standing], targets: Sequence[Item]) -> Iterator[list[Entry]]:
        """Each fix becomes the difference that it makes to the carried label."""
        labels = [next((entry.label for entry in each.counting()), None) for each in old]
        for source, standing in enumerate(old):
            for fix in standing.fixes:
                before = self.labels(labels)
                labels[source] = standing.patched(labels[source], [fix])[0]
                yield [
                    fix._replace(
                        label=None,
                        patches=patches_between(self._project.task, target.tokens, was.label, now.label),
                        source_change_id=fix.given_by,
                    )
                    for target, was, now in zip(targets, before, self.labels(labels), strict=True)
                ]

    def _for_a_reviewer(self, old: Sequence[Standing], new: Standing, index: int) -> Json:
        """The label that the sentence should have, where the copies do not come to it.

        That is so if different people labelled two merged sentences, or if a label contradicts a fix.
        """
        labels = [each.fixes[-1].label if each.contradicts_a_fix() else each.outcome().label for each in old]
        if None in labels:
            return None
        label = self.labels(labels)[index].label
        return None if all(each.label == label for each in new.outcome().parties) else label

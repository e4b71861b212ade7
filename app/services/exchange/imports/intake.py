"""What an import's records come to: which are new, on which side each falls, and whose label counts.

It writes nothing, so a preview runs this very code.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection

from skimcoat.app.services.corpus.copies import (
    Copy,
    copies_of,
    fields_of,
    present_fields,
    repaired_fields,
    source_ids,
)
from skimcoat.app.services.corpus.items import ChosenBy, Claim, Item, Side, Status, items_with
from skimcoat.app.services.corpus.split import Occurrence, side_of, test_set_since
from skimcoat.app.services.corpus.versions import Spellings
from skimcoat.app.services.exchange.imports.arrivals import Arrival
from skimcoat.app.services.exchange.imports.document_draws import DocumentDraws
from skimcoat.app.services.exchange.imports.matching import Matcher
from skimcoat.app.services.exchange.imports.raw_matches import RawMatches
from skimcoat.app.services.exchange.imports.reading import Reading
from skimcoat.app.services.exchange.imports.recut_texts import RecutTexts
from skimcoat.app.services.exchange.imports.state import ImportOutcome, Mode
from skimcoat.app.services.exchange.imports.twins import Twins, twin_key
from skimcoat.app.services.ledger.entries import Entry, Kind, histories, kept_from_test_sets
from skimcoat.app.services.ledger.resolution import resolve
from skimcoat.app.services.projects.project import Project, load_project


class Match(NamedTuple):
    """A record of an item that is already there."""

    arrival: Arrival
    item: Item
    version: int
    """That of the item which has the record's tokens."""
    entry: Entry | None = None
    taken: bool = False
    """Whether it gives the item another label, makes it disputed, or makes it a test item."""
    updated: bool = False
    """Whether it changes the fields that are kept under its id."""


class Sorted(NamedTuple):
    new: list[Arrival]
    matches: list[Match]
    late: list[Arrival]
    """Labels for items that an earlier file of this import adds."""
    suggested: list[Arrival]
    """All the records with suggestions."""


class Intake:
    def __init__(self, connection: Connection, reading: Reading) -> None:
        self.reading, self.project = reading, reading.project
        self.outcome = ImportOutcome()
        self.new_for_evaluation = 0
        self.refused: set[int] = set()
        """The numbers of the records whose labels are not taken."""
        self.sides: dict[int, str] = {}
        """By fingerprint."""
        self.moved: set[int] = set()
        """The fingerprints whose side the import may change."""
        self.documents = DocumentDraws(self.project)
        self._test = reading.options.mode is Mode.TEST
        self._repaired = Spellings(connection, self.project)
        self._side_of = cache(partial(_side_of_claims, test_set_since(connection, self.project)))
        self._matcher = Matcher(test=self._test)
        self._recut_texts = RecutTexts(self.project, len(reading.files))
        self._twins = Twins([file.name for file in reading.files])
        self._homes: dict[tuple[str, int], list[Match]] = defaultdict(list)
        """What unlabelled records matched, in case a later file has their labels."""

    def sort(self, connection: Connection, chunk: Sequence[Arrival]) -> Sorted:
        project = load_project(connection, self.project.id)
        found = Sorted([], [], [], [each for each in chunk if each.outside])
        self.outcome.suggested += sum(len(each.outside) for each in found.suggested)
        self.outcome.duplicates += sum(each.known and not each.outside for each in chunk)
        chunk = self.documents.drawn(connection, [each for each in chunk if not each.known])
        self._unite_spellings(chunk)
        sentences = {each for arrival in chunk for each in self._repaired.same_sentence(arrival.fingerprint)}
        present = items_with(connection, project, sentences)
        self._choose_sides(present, chunk)
        first, second = self._part_twins(chunk)
        by_id = {item.id: item for item in present}
        records = copies_of(connection, project, by_id)
        ids = {item.id: source_ids(item, records[item.id]) for item in present}
        kept = kept_from_test_sets(connection, present) if self._test else set()
        candidates = {item.id: item for item in present if item.id not in kept}
        raw = RawMatches(connection, candidates.values(), first)
        for arrival, item in self._matcher.pair(first, candidates.values(), ids):
            # An item that was merged into another has had no labels of its own since the version before.
            match = Match(arrival, item, item.version - bool(item.merged_into)) if item else None
            if match is None and candidates:
                match = self._repaired_match(arrival, candidates, ids) or self._raw_match(arrival, raw, ids)
            if match is None:
                found.new.append(arrival.expanded or arrival)
                continue
            found.matches.append(match)
            if arrival.label is None and len(self.reading.files) > 1:
                self._homes[twin_key(arrival.source_id, arrival.fingerprint)].append(match)
        for arrival in second:
            if homes := self._homes.get(twin_key(arrival.source_id, arrival.fingerprint)):
                found.matches.append(homes.pop(0)._replace(arrival=arrival))
            else:
                found.late.append(arrival)
        self._recut_texts.check(connection, chunk, found.new)
        self._count_new(found)
        self.outcome.duplicates += self.reading.given_twice if self.reading.finished else 0
        labelled = (match.item.id for match in found.matches if match.arrival.label is not None)
        entries = {item.id: own for item, own in histories(connection, labelled)}
        compared = self._compare_fields(connection, project, records, found.matches)
        weighed = [self._weigh(project, match, entries.get(match.item.id, [])) for match in compared]
        self.outcome.outranked = len(self.refused)
        return found._replace(matches=weighed)

    def entry(self, arrival: Arrival, item_id: int = 0, version: int = 1) -> Entry:
        return Entry(
            item_id=item_id,
            item_version=version,
            kind=Kind.IMPORT,
            chosen_by=ChosenBy.TEST if self._test else ChosenBy.IMPORT,
            names_version=self.project.label_history.version,
            label=arrival.label_as_given,
            source_id=None if arrival.source_id is None else str(arrival.source_id),
            prediction=arrival.prediction,
        )

    def _count_new(self, found: Sorted) -> None:
        self.outcome.added += len(found.new)
        self.new_for_evaluation += sum(self.sides[each.fingerprint] == Side.EVALUATION for each in found.new)
        given = [each for each in (*found.new, *found.late) if each.label is not None]
        refused = [
            each.number
            for each in given
            if each.prediction and self.sides[each.fingerprint] == Side.EVALUATION
        ]
        self.outcome.labelled += len(given) - len(refused)
        self.refused.update(refused)

    def _repaired_match(
        self, arrival: Arrival, present: Mapping[int, Item], ids: Mapping[int, set[str]]
    ) -> Match | None:
        versions = self._repaired.formerly.get(arrival.fingerprint)
        repaired = (present[each] for each in versions or () if each in present)
        item = self._matcher.pair_repaired(arrival, repaired, ids)
        return Match(arrival, item, versions[item.id]) if versions and item else None

    def _raw_match(self, arrival: Arrival, raw: RawMatches, ids: Mapping[int, set[str]]) -> Match | None:
        item = self._matcher.pair_repaired(arrival, raw.candidates(arrival), ids)
        return Match(raw.fitted(arrival, item), item, 1) if item else None

    def _unite_spellings(self, chunk: Sequence[Arrival]) -> None:
        """A sentence's words and the tokens of its text fall on one side."""
        for arrival in chunk:
            if arrival.raw_fingerprint or arrival.expanded:
                self._repaired.unite(arrival.fingerprints)

    def _part_twins(self, chunk: Sequence[Arrival]) -> tuple[Sequence[Arrival], list[Arrival]]:
        """The records that no earlier file has, and those that bring the label for an earlier file's."""
        if len(self.reading.files) == 1:
            return chunk, []
        first, second = [], []
        for arrival in chunk:
            adds_label = self._twins.adds_label(arrival)
            if adds_label is None:
                first.append(arrival)
            elif adds_label:
                second.append(arrival)
            else:
                self.outcome.duplicates += 1
        return first, second

    def _compare_fields(
        self,
        connection: Connection,
        project: Project,
        records: Mapping[int, Sequence[Copy]],
        matches: Sequence[Match],
    ) -> Iterator[Match]:
        comparable = {each.item.id for each in matches if each.arrival.updates}
        present = present_fields(connection, {item: records[item] for item in comparable})
        carried = repaired_fields(connection, project, self._repaired, comparable)
        for match in matches:
            arrival, item = match.arrival, match.item
            before = present.get((item.id, str(arrival.source_id))) if arrival.updates else None
            if (
                before is not None
                and item.id in self._repaired
                and str(item.source_id) == str(arrival.source_id)
            ):
                before = carried.get((item.id, match.version), carried.get((item.id, None)))
            updated = (
                before is not None
                and before | fields_of(arrival.document, arrival.tags, arrival.extra) != before
            )
            self.outcome.updated += updated
            yield match._replace(updated=updated)

    def _weigh(self, project: Project, match: Match, entries: Sequence[Entry]) -> Match:
        """Asks the ledger what the item would come to with the record's label, and counts the answer."""
        arrival, item = match.arrival, match.item._replace(role=self.sides[match.arrival.fingerprint])
        if arrival.label is None:
            self.outcome.duplicates += not match.updated
            return match
        outcome = partial(resolve, project.task, project.label_history, item)
        entry, before = self.entry(arrival, item.id, match.version), outcome(entries)
        joins_test_set = self._test and item.chosen_by != ChosenBy.TEST
        if ours := arrival.item_id == item.id:
            entry = entry._replace(corrects=True)
            # A new label in this project's own export is a lead's. One that the item had only shows its age.
            counted = (each for end in range(len(entries)) for each in outcome(entries[: end + 1]).parties)
            had = (each.label for each in chain((each for each in entries if each.user_id), counted))
            if arrival.may_rule and entries and not joins_test_set and arrival.label not in had:
                entry = entry._replace(kind=Kind.RULING)
        after = outcome([*entries, entry])
        changed = (*after[:2], after.prediction) != (*before[:2], before.prediction)
        changed &= item.status != Status.ASIDE
        taken = changed or joins_test_set
        outdated = (each.label for each in entries if each.item_version == match.version != item.version)
        if arrival.repeated or (not taken and arrival.label in (before.label, *outdated)):
            self.outcome.duplicates += not match.updated
            # A file that was imported before undoes no correction, and our own labels are no file's.
            return match if taken or ours else match._replace(entry=entry)
        if after.status == Status.DISPUTED and any(not each.id for each in after.parties):
            self.outcome.disputed += 1
        elif changed or arrival.label == before.label:
            self.outcome.attached += 1
        else:
            self.refused.add(arrival.number)
        return match._replace(entry=entry, taken=taken)

    def _choose_sides(self, present: Sequence[Item], chunk: Sequence[Arrival]) -> None:
        """All copies of a sentence fall on the side of the earliest, unless one claims evaluation."""
        same, claims = self._repaired.same_sentence, defaultdict(set)
        for arrival in chunk:
            for each in same(arrival.fingerprint):
                claims[each].add(arrival.claim)
        self.moved |= (claims.keys() & self.sides.keys()).difference(item.fingerprint for item in present)
        for item in present:
            for each in same(item.fingerprint):
                if self.sides.setdefault(each, item.role) != item.role:
                    self.moved.add(each)
        held_out: set[int] = set()
        for sentence, claimed in claims.items():
            if sentence not in self.sides:
                self.sides[sentence] = self._side_of(frozenset(claimed))
            elif Claim.EVALUATION in claimed and self.sides[sentence] == Side.TRAINING:
                held_out |= same(sentence)
        self.sides |= dict.fromkeys(held_out, Side.EVALUATION)
        self.moved |= held_out
        labelled = (Status.LABELLED, Status.DISPUTED)
        self.outcome.held_out += sum(
            item.fingerprint in held_out and item.status in labelled for item in present
        )


def _side_of_claims(test_since: float | None, claims: frozenset[Claim]) -> str:
    return side_of([Occurrence(0, claim) for claim in claims], test_since).value

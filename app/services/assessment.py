"""The worker's scoring of a new round.

Earlier rounds are scored again as the evaluation set grows, so that the curve rests on one set. No model
predicts an item twice unless its label has changed.
"""

import io
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, delete, insert, select, update

from skimcoat.app.services import hours, projects, scores, stability
from skimcoat.app.services.curves import in_evaluation_set
from skimcoat.app.services.finding.old_names import up_to_date
from skimcoat.app.services.items import sentence_of
from skimcoat.app.services.projects import Project
from skimcoat.app.services.rounds import is_withdrawn
from skimcoat.app.services.stability import Key
from skimcoat.app.store import tables
from skimcoat.app.store.database import AnyRow, Database
from skimcoat.app.store.tables import assessments, items, models, rounds
from skimcoat.models import scoring
from skimcoat.models.corpus import Corpus
from skimcoat.models.files import load_model
from skimcoat.models.structures import Json, Label, Sentence
from skimcoat.selection import stopping

MOST_POINTS = 30
"""Models kept for a project. Those whose rounds lie closest together go first."""


class Example(NamedTuple):
    item: int
    version: int
    label_revision: int
    sentence: Sentence
    label: Json


@dataclass(frozen=True)
class Frozen:
    project: Project
    examples: list[Example]
    kept: list[AnyRow]
    dropped: list[int]
    comparable: list[AnyRow]
    """The kept rounds that have the last one's kind of model."""
    reference: AnyRow | None
    stop_set: dict[Key, Sentence]
    known: dict[Key, Json]
    """What the reference has predicted of it."""
    renamed: bool
    """Whether labels were renamed since the stored tallies were counted."""
    effort: hours.Effort | None


class Inspection(NamedTuple):
    """Of the last model."""

    tallies: NDArray[np.int64]
    cells: list[dict[str, Any]]
    stop_labels: dict[Key, Json]


def stale_projects(connection: Connection) -> list[int]:
    table = tables.projects
    return list(connection.scalars(select(table.c.id).where(table.c.scored_round < table.c.round)))


def score_rounds(database: Database, project_id: int, executor: Executor) -> None:
    with database.read() as connection:
        project = projects.reload(connection, project_id)
        if not project.round:
            return
        frozen = _freeze(connection, project)
    *earlier, last = frozen.kept
    # One at a time, so that a round never waits behind a whole curve.
    inspection = executor.submit(_inspect, project, last.content, frozen.examples, frozen.stop_set).result()
    tallies = {row.id: _tallies(frozen, row, executor) for row in earlier} | {last.id: inspection.tallies}
    figures = {row.id: _figures(frozen, row, tallies[row.id]) for row in frozen.kept}
    stop_labels = {last.id: inspection.stop_labels}
    if reference := frozen.reference:
        stop_labels[reference.id], figures[last.id]["changed"] = executor.submit(
            _compare, project, reference.content, frozen.stop_set, frozen.known, inspection.stop_labels
        ).result()
        if (change := figures[last.id]["changed"]) is not None:
            figures[last.id]["changed"] = stopping.per_doubling(change, reference.trained, last.trained)
    summary = _summary(frozen, tallies)
    packed = {round_id: _packed(frozen.examples, counts) for round_id, counts in tallies.items()}
    with database.write() as connection:
        projects.reload(connection, project.id)
        if is_withdrawn(connection, last):
            return
        connection.execute(delete(models).where(models.c.round_id.in_(frozen.dropped)))
        for round_id, values in figures.items():
            connection.execute(update(models).filter_by(round_id=round_id).values(tallies=packed[round_id]))
            connection.execute(update(rounds).filter_by(id=round_id).values(values))
        stability.drop_predictions(connection, project, list(figures))
        for round_id, labels in stop_labels.items():
            stability.store_predictions(connection, round_id, labels)
        scores.store_cells(connection, project, inspection.cells)
        connection.execute(delete(assessments).filter_by(project_id=project.id))
        connection.execute(insert(assessments).values(summary))
        projects.change(connection, project, scored_round=project.round)


def _freeze(connection: Connection, project: Project) -> Frozen:
    labelled = select(*items.c["id", "version", "label_revision", "tokens", "tags", "label"])
    examples = [
        Example(item.id, item.version, item.label_revision, sentence_of(item), item.label)
        for item in connection.execute(labelled.where(in_evaluation_set(project)).order_by(items.c.id))
    ]
    query = select(rounds, rounds.c["items"].label("trained"), *models.c["content", "tallies"]).join(models)
    history = connection.execute(
        query.where(rounds.c.project_id == project.id).order_by(rounds.c.number)
    ).all()
    kept = _thinned(history)
    comparable = [
        row for row in kept[:-1] if row.model == kept[-1].model and row.revision >= project.curve_revision
    ] + kept[-1:]
    place = stopping.reference([row.trained for row in comparable])
    reference = None if place is None else comparable[place]
    counted_under = connection.scalar(select(assessments.c.renames).filter_by(project_id=project.id))
    renamed = counted_under != project.renames
    return Frozen(
        project,
        examples,
        kept,
        list({row.id for row in history} - {row.id for row in kept}),
        comparable,
        reference,
        stability.stop_set(connection, project),
        stability.stored_predictions(connection, reference.id) if reference and not renamed else {},
        renamed,
        hours.effort(connection, project),
    )


def _thinned(history: Sequence[AnyRow]) -> list[AnyRow]:
    """The last round of each model at each size, spaced to suit a curve that bends most at its start."""
    latest_at_size = {(row.trained, row.model): row for row in history}
    kept = [row for row in history if latest_at_size[row.trained, row.model] is row]
    while len(kept) > MOST_POINTS:
        places = np.sqrt([row.trained for row in kept])
        del kept[1 + int(np.argmin(np.abs(places[2:] - places[:-2])))]
    return kept


def _tallies(frozen: Frozen, row: AnyRow, executor: Executor) -> NDArray[np.int64]:
    """[examples, 2]. The round's model predicts only the examples that it has not met before."""
    earlier = np.load(io.BytesIO(row.tallies)).tolist() if row.tallies and not frozen.renamed else []
    known = {(item, revision): counts[:2] for item, revision, *counts in earlier}
    if new := [each for each in frozen.examples if (each.item, each.label_revision) not in known]:
        tallies = executor.submit(_tally, frozen.project, row.content, new).result()
        known.update(zip(((each.item, each.label_revision) for each in new), tallies.tolist(), strict=True))
    return np.array([known[each.item, each.label_revision] for each in frozen.examples], np.int64)


def _packed(examples: Sequence[Example], tallies: NDArray[np.int64]) -> bytes | None:
    if not examples:
        return None
    np.save(
        saved := io.BytesIO(), np.hstack([[(each.item, each.label_revision) for each in examples], tallies])
    )
    return saved.getvalue()


def _figures(frozen: Frozen, row: AnyRow, tallies: NDArray[np.int64]) -> dict[str, Any]:
    score = low = high = None
    if len(tallies):
        score = float(scoring.score(tallies.sum(axis=0)))
        low, high = scoring.interval(tallies, np.random.default_rng(row.id))
    spent = frozen.effort.until(row.published_at - row.seconds) if frozen.effort else None
    return {"evaluated": len(tallies), "score": score, "low": low, "high": high, "hours": spent}


def _summary(frozen: Frozen, tallies: Mapping[int, NDArray[np.int64]]) -> dict[str, Any]:
    last, trend = frozen.kept[-1], None
    if frozen.examples:
        sizes, counts = zip(*((row.trained, tallies[row.id]) for row in frozen.comparable), strict=True)
        trend = stopping.trend(sizes, counts, np.random.default_rng(last.id))
    return {
        "project_id": frozen.project.id,
        "round_id": last.id,
        "renames": frozen.project.renames,
        "compared_with": frozen.reference.trained if frozen.reference else None,
        "stop_items": len(frozen.stop_set),
        "trend": trend,
        "timed": frozen.effort.timed if frozen.effort else None,
        "hours_per_item": frozen.effort.per_item if frozen.effort else None,
    }


def _predict(project: Project, model_file: bytes, sentences: Sequence[Sentence]) -> list[Label | None]:
    """Under today's names, whatever the model learned."""
    labels = load_model(model_file).model.predict(Corpus.of(sentences)) if sentences else []
    return [None if label is None else up_to_date(project, label) for label in labels]


def _gold(project: Project, examples: Sequence[Example]) -> list[Label]:
    return [project.task.codec.read(example.label, example.sentence.tokens) for example in examples]


def _written(project: Project, label: Label | None) -> Json:
    return None if label is None else project.task.codec.write(label)


def _tally(project: Project, model_file: bytes, examples: Sequence[Example]) -> NDArray[np.int64]:
    predicted = _predict(project, model_file, [example.sentence for example in examples])
    return scoring.tallies(project.task, _gold(project, examples), predicted)[:, :2]


def _inspect(
    project: Project, model_file: bytes, examples: Sequence[Example], stop_set: Mapping[Key, Sentence]
) -> Inspection:
    sentences = {(example.item, example.version): example.sentence for example in examples} | dict(stop_set)
    labels = dict(zip(sentences, _predict(project, model_file, list(sentences.values())), strict=True))
    gold, predicted = _gold(project, examples), [labels[each.item, each.version] for each in examples]
    return Inspection(
        scoring.tallies(project.task, gold, predicted),
        scores.count_cells(project.task, [example.item for example in examples], gold, predicted),
        {key: _written(project, labels[key]) for key in stop_set},
    )


def _compare(
    project: Project,
    model_file: bytes,
    stop_set: Mapping[Key, Sentence],
    known: Mapping[Key, Json],
    latest: Mapping[Key, Json],
) -> tuple[dict[Key, Json], float | None]:
    """An earlier model's labels for the stop set, and how far the latest differ from them."""

    def read(labels: Mapping[Key, Json]) -> list[Label | None]:
        return [
            None if labels[key] is None else project.task.codec.read(labels[key], tokens)
            for key, (tokens, _) in stop_set.items()
        ]

    new = [key for key in stop_set if key not in known]
    predicted = _predict(project, model_file, [stop_set[key] for key in new])
    earlier = {key: known.get(key) for key in stop_set}
    earlier.update(zip(new, (_written(project, label) for label in predicted), strict=True))
    return earlier, stopping.changed(project.task, read(earlier), read(latest))

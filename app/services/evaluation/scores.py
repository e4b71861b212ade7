"""The last model's results on the evaluation set, label by label."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, delete, insert, select

from skimcoat.app.library.label_scores import Cell, LabelScore, by_label
from skimcoat.app.services.corpus.items import items_by_id
from skimcoat.app.services.evaluation.curves import Assessment, last_assessment
from skimcoat.app.services.projects.project import Project
from skimcoat.app.store.tables import confusions
from skimcoat.models.protocols import Task
from skimcoat.models.structures import Label

PAGE_SIZE = 50
MOST_PLACES = 500
_MATRIX_LABELS = 20
_LISTED_ERRORS = 17

_Names = tuple[str | None, str | None]
"""The gold name and the predicted one."""


class Scores(BaseModel):
    round: int = Field(description="0 until a round is scored.")
    evaluation_items: int
    metrics: dict[str, float] = Field({}, description="The task's figures, as `skimcoat score` gives them.")
    labels: list[LabelScore] = Field(
        description="Kind by kind, where a task has several. The most frequent first."
    )
    confusions: list[Cell] = Field(description="The matrix's cells that are not empty, the largest first.")


class Place(BaseModel):
    id: int
    tokens: list[str]
    start: int
    end: int


class Places(Cell):
    listed: int = Field(description=f"How many of them can be opened: at most {MOST_PLACES}.")
    places: list[Place]


class Matrix(NamedTuple):
    kind: str
    """Of its labels, where a task has several."""
    names: list[str | None]
    counts: dict[tuple[str | None, str | None], int]
    focus: str | None
    largest_error: int
    left_out: int
    """Labels that it has no room for."""


def count_cells(
    task: Task, item_ids: Sequence[int], gold: Sequence[Label], predicted: Sequence[Label | None]
) -> list[dict[str, Any]]:
    cells = defaultdict(list)
    for item, wanted, found in zip(item_ids, gold, predicted, strict=True):
        for pair in task.scorer.pairs(wanted, found):
            cells[pair.gold, pair.predicted].append((item, pair.start, pair.end))
    return [
        {"gold": names[0], "predicted": names[1], "total": len(places), "places": places[:MOST_PLACES]}
        for names, places in cells.items()
    ]


def store_cells(connection: Connection, project: Project, cells: Sequence[dict[str, Any]]) -> None:
    connection.execute(delete(confusions).filter_by(project_id=project.id))
    if cells:
        connection.execute(insert(confusions).values(project_id=project.id), cells)


def get_scores(connection: Connection, project: Project) -> Scores:
    last = last_assessment(connection, project)
    if last is None:
        return Scores(round=0, evaluation_items=0, labels=[], confusions=[])
    counts = Counter[_Names]()
    for names, total in _cells(connection, project, last, confusions.c.total):
        counts[names] += total
    cells = [
        Cell(gold=gold, predicted=predicted, count=total) for (gold, predicted), total in counts.most_common()
    ]
    return Scores(
        round=last.number,
        evaluation_items=last.evaluated,
        metrics=last.metrics,
        labels=sorted(by_label(cells), key=lambda each: project.task.scorer.kind(each.label)),
        confusions=cells,
    )


def _cells(
    connection: Connection, project: Project, last: Assessment, column: ColumnElement[int]
) -> Iterator[tuple[_Names, int]]:
    """Each cell's names as they are today, with this column. A merge gives several cells the same names."""
    now = project.label_history.translation(last.names_version)
    query = select(*confusions.c["gold", "predicted"], column).where(confusions.c.project_id == project.id)
    for *names, value in connection.execute(query.order_by(confusions.c.id)).all():
        gold, predicted = (now.get(name, name) for name in names)
        yield (gold, predicted), value


def matrices(task: Task, scores: Scores, focus: str | None) -> list[Matrix]:
    """One for each kind of label, that with the most errors first."""
    kinds: dict[str, list[str]] = defaultdict(list)
    for each in scores.labels:
        kinds[task.scorer.kind(each.label)].append(each.label)
    found = [
        _matrix(task, kind, labels, scores.confusions, focus if focus in labels else None)
        for kind, labels in kinds.items()
    ]
    return sorted(
        found, key=lambda each: -sum(n for (gold, other), n in each.counts.items() if gold != other)
    )


def _matrix(task: Task, kind: str, labels: list[str], cells: Sequence[Cell], focus: str | None) -> Matrix:
    """Of a large label set: the labels with the most errors, or those most confused with `focus`."""
    known = {*labels, None}
    cells = [cell for cell in cells if cell.gold in known and cell.predicted in known]
    weights: Counter[str | None] = Counter()
    for cell in _errors(cells, focus):
        weights[cell.gold] += cell.count
        weights[cell.predicted] += cell.count
    shown = set(sorted(labels, key=lambda name: (name != focus, -weights[name]))[:_MATRIX_LABELS])
    names = task.scorer.axes(name for name in labels if name in shown)
    counts = {(cell.gold, cell.predicted): cell.count for cell in cells}
    largest = max((cell.count for cell in _errors(cells, None)), default=1)
    return Matrix(kind, names, counts, focus, largest, len(labels) - len(shown))


def listed_errors(scores: Scores, focus: str | None) -> list[Cell]:
    """The most frequent, or all those of the label in focus."""
    return _errors(scores.confusions, focus)[: _LISTED_ERRORS if focus is None else None]


def _errors(cells: Sequence[Cell], focus: str | None) -> list[Cell]:
    wrong = (cell for cell in cells if cell.gold != cell.predicted)
    return [cell for cell in wrong if focus is None or focus in (cell.gold, cell.predicted)]


def get_places(
    connection: Connection, project: Project, gold: str | None, predicted: str | None, offset: int
) -> Places:
    last = last_assessment(connection, project)
    cells = _cells(connection, project, last, confusions.c.id) if last else ()
    ids = [cell for names, cell in cells if names == (gold, predicted)]
    found = connection.execute(
        select(confusions).where(confusions.c.id.in_(ids)).order_by(confusions.c.id)
    ).all()
    listed = [place for cell in found for place in cell.places][:MOST_PLACES]
    page = listed[offset : offset + PAGE_SIZE]
    sentences = items_by_id(connection, (item for item, _, _ in page))
    return Places(
        gold=gold,
        predicted=predicted,
        count=sum(cell.total for cell in found),
        listed=len(listed),
        places=[
            Place(id=item, tokens=sentences[item].tokens, start=start, end=end)
            for item, start, end in page
            if item in sentences
        ],
    )

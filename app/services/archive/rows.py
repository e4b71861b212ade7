"""What the lines of an archive hold.

Every later release must open these. So a new field needs a default and a higher `VERSION`, and no field
changes its name or meaning. A row names another by its line number, from 1.
"""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from skimcoat.app.services.finding.changes import ChangeKind
from skimcoat.app.services.items import ChosenBy, Side, Status
from skimcoat.app.services.label_sets import LabelsFrom
from skimcoat.app.services.leases import State
from skimcoat.app.services.members import Role
from skimcoat.app.services.remarks import RemarkKind
from skimcoat.app.services.resolution import Kind
from skimcoat.app.services.text import Text, mended
from skimcoat.models.structures import Json

FORMAT = "skimcoat-project"
VERSION = 2
HEADER = "project.json"

Count = Annotated[int, Field(ge=0, le=10**9)]
Positive = Annotated[int, Field(ge=1, le=10**9)]
Line = Positive
Amount = Annotated[float, Field(ge=0)]
Percent = Annotated[float, Field(ge=0, le=100.001)]
Moment = Annotated[float, Field(ge=0, le=10**11)]
Units = list[tuple[Count, Count, Text]]
Estimate = tuple[float, Amount]


def model_name(round_number: int) -> str:
    return f"models/{round_number}.zip"


class Stamp(BaseModel):
    """The part of the header that no version may change."""

    format: str
    version: int


class Row(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, use_enum_values=True)


class ProjectRow(Row):
    name: Text
    task: Text
    created_at: Moment
    labels: list[Text]
    labels_from: LabelsFrom
    renames: dict[Text, Text]
    guidelines: Text
    partial: bool = False
    model: Text
    selector: Text
    resource: Text
    batch_size: int
    overlap: int
    overlap_share: float
    evaluation_share: float
    random_share: float
    select_after: int
    test_items: Count
    served: Count
    revision: Count
    scored_round: Count
    curve_revision: Count
    due_revision: Annotated[int, Field(ge=-(10**9), le=10**9)]
    requests: Count
    requests_met: Count


class Header(Row):
    format: str
    version: int
    written_by: Text
    project: ProjectRow
    lines: dict[str, Count]
    """Of each JSONL file. One that is not listed is empty."""
    models: list[Line]
    """The rounds that have one."""
    mistakes_sought: bool


class Person(Row):
    name: Text
    role: Role | None
    """None for someone who has work in the project, and is no member."""


class File(Row):
    name: Text
    size: Annotated[int, Field(ge=0)]
    digest: Text
    format: Text | None
    records: Count


class Import(Row):
    files: Annotated[list[File], Field(min_length=1)]
    options: dict[Text, Text | None]
    names: list[Text] | None = None
    added: Count
    attached: Count
    duplicates: Count
    labelled: Count
    outranked: Count
    held_out: Count
    created_at: Moment


class Item(Row):
    imported_by: Line
    position: Count
    version: Positive
    merged_into: Line | None
    lottery: Annotated[float, Field(ge=0, le=1)]
    role: Side
    held_out: bool = False
    chosen_by: ChosenBy | None
    overlap: Count
    vacancies: Annotated[int, Field(ge=-(10**9), le=10**9)]
    status: Status
    label_revision: Count
    label: Json
    source_id: str | int | None
    document: Annotated[str, AfterValidator(mended)] | None
    tokens: list[str]
    tags: list[str] | None
    extra: dict[str, Json]


class Version(Row):
    """The tokens that an item had before a repair."""

    item: Line
    version: Positive
    tokens: list[str]
    shown_to: list[Line]


class Repair(Row):
    item: Line
    other_item: Line | None
    person: Line
    summary: Text
    undone: bool


class Change(Row):
    person: Line
    kind: ChangeKind
    summary: Text
    old: Text | None
    new: Text | None
    place: Count | None
    undoes: Line | None
    changed: Count
    skipped: list[Line]
    created_at: Moment


class Annotation(Row):
    item: Line
    person: Line | None
    revision: Positive
    item_version: Positive
    kind: Kind
    label: Json
    suggestion: Json
    chosen_by: ChosenBy
    round: Count | None
    seconds: Amount | None
    cost: Count | None
    accepted: bool | None
    kept: Count | None
    kept_of: Count | None
    created_at: Moment
    change: Line | None
    repair: Line | None
    guessed: bool


class Remark(Row):
    item: Line
    person: Line
    kind: RemarkKind
    open: bool
    comment: Text
    created_at: Moment


class Lease(Row):
    item: Line
    person: Line
    state: State
    expires_at: Amount
    round: Count
    reasons: list[Text]
    suggestion: Json
    hints: dict[str, Json] | None


class Priority(Row):
    event: Text
    text: Text
    reasons: list[Text]
    queued: Count
    created_at: Moment


class Queued(Row):
    item: Line
    rank: Count | None
    reasons: list[Text]
    suggestion: Json
    hints: dict[str, Json] | None
    priority: Line | None


class Verdict(Row):
    """A reviewer's, on a likely mistake."""

    item: Line
    label_revision: Count
    state: Literal["accepted", "right"]
    change: Line | None
    score: Amount
    edit: tuple[Units, Units]
    reasons: list[Text]


class Placement(Row):
    item: Line | None
    number: Positive
    dev: bool


class Round(Row):
    number: Positive
    revision: Count
    model: Text
    selector: Text
    items: Count
    cost: Count
    seconds: float
    published_at: Moment
    evaluated: Count | None
    score: Percent | None
    low: Percent | None
    high: Percent | None
    hours: Amount | None
    changed: Amount | None


class Assessment(Row):
    round: Line
    renames: dict[Text, Text]
    compared_with: Count | None
    stop_items: Count
    trend: tuple[Count, Estimate, Estimate, Estimate] | None
    timed: Amount | None
    hours_per_item: Amount | None


class Confusion(Row):
    gold: Text | None
    predicted: Text | None
    total: Positive
    places: list[tuple[Line, Count, Count]]


class Survey(Row):
    round: Line
    pool: Count
    percents: dict[Text, Percent]


class Study(Row):
    plan: Json
    state: Literal["running", "done", "failed"]
    rounds: Count
    rounds_done: Count
    error: Text | None
    created_at: Moment
    summary: Json

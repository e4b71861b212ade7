"""The types of what the client takes and gives. Answers are the REST API's JSON, which may have more keys."""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

Role: TypeAlias = Literal["annotator", "reviewer", "lead"]
Event: TypeAlias = Literal[
    "round.finished", "import.finished", "study.finished", "dispute.opened", "advice.changed"
]


class Settings(TypedDict, total=False):
    labels: list[str]
    labels_from: Literal["lead", "files", "annotators"]
    label_details: dict[str, dict[str, Any]]
    guidelines: str | None
    partial: bool
    multiple: bool
    lemmas: bool
    features: bool
    model: str
    selector: str
    resource: str | None
    batch_size: int
    overlap: int
    overlap_share: float
    evaluation_share: float
    random_share: float
    select_after: int
    keep_hyphens: bool
    keep_apostrophes: bool
    abbreviations: list[str]
    editor_fields: list[str]
    document_order: bool
    language: str
    licence: str
    authors: list[str]
    citation: str
    dev_share: float
    test_share: float


class Summary(Settings):
    name: str
    task: str
    items: int
    labelled: int
    disputed: int
    test_items: int
    aside: int
    round: int
    until_round: int
    training: bool
    error: str | None
    role: Role
    mine: int
    rounded: bool


class ReadingOptions(TypedDict, total=False):
    format: str
    encoding: str
    label_column: str
    text_column: str
    label_names: str
    unit: Literal["document", "sentence"]
    overlaps: Literal["longest"]
    offsets: Literal["trust"]
    many_labels: Literal["keep"]


class ExportOptions(TypedDict, total=False):
    role: Literal["training", "evaluation", "both"]
    chosen: Literal["random"]
    view: Literal["resolved", "annotators"]
    predictions: bool
    min_confidence: float


class Imported(TypedDict):
    """The counts of one import, or the sums of several."""

    ids: list[int]
    added: int
    labelled: int
    attached: int
    outranked: int
    disputed: int
    updated: int
    suggested: int
    duplicates: int
    held_out: int


class ItemFilter(TypedDict, total=False):
    id: int | list[int]
    source_id: str | int
    document: str
    status: Literal["unlabelled", "labelled", "disputed", "aside"]
    role: Literal["training", "evaluation"]
    annotator: str
    assigned: str
    assignment: int
    label: str
    words: str
    meta: dict[str, str | float | bool]


class ListedItem(TypedDict):
    id: int
    source_id: str | int | None
    other_ids: list[str | int]
    document: str | None
    status: str
    role: str
    merged_into: int | None
    at_front: bool
    tokens: list[str]
    text: str | None
    label: Any
    annotators: list[str]
    assigned: list[str]
    meta: dict[str, Any]
    confidence: float | None


class LeasedItem(TypedDict):
    id: int
    source_id: str | int | None
    version: int
    tokens: list[str]
    tags: list[str] | None
    suggestion: Any
    hints: dict[str, Any]
    reasons: list[str]
    round: int
    chosen_by: str
    text: str | None
    before: str | None
    after: str | None
    document: str | None
    fields: dict[str, str]
    revision: int


class DocumentText(TypedDict):
    name: str | None
    before: str
    text: str
    after: str
    cut_before: bool
    cut_after: bool


class Saved(TypedDict):
    id: int
    revision: int
    changed: bool
    feedback: NotRequired[dict[str, Any]]


class Result(TypedDict):
    id: int | None
    status: int
    revision: int | None
    changed: bool
    detail: str | None


class Rounds(TypedDict):
    round: int
    labels_since: int
    until_round: int
    running_seconds: float | None
    worker_running: bool
    error: str | None
    rounds: list[dict[str, Any]]


class Source(TypedDict):
    name: str
    kind: Literal["source", "model", "combined"]
    items: int | None
    combined: bool
    evaluation_items: int
    score: float | None
    low: float | None
    high: float | None
    labels: list[dict[str, Any]]


class Erasure(TypedDict):
    id: int
    by: str
    created_at: float
    document: str | None
    items: int
    labelled: int
    source_ids: list[str | int]
    wiped: bool


class Person(TypedDict):
    name: str
    admin: bool
    active: bool


class AddedPerson(Person):
    url: str


class Member(Person):
    role: Role
    labelled: int


class Group(TypedDict):
    name: str
    members: list[str]


class Assignment(TypedDict):
    id: int
    name: str
    person: str | None
    group: str | None
    people: list[str]
    items: int
    done: int
    stuck: int
    created_at: float


class CheckSettings(TypedDict, total=False):
    check_share: float
    practice: bool
    pass_mark: float


class CheckReport(CheckSettings):
    score_name: str
    check_items: int
    practice_items: int
    people: list[dict[str, Any]]


class Webhook(TypedDict):
    id: int
    url: str
    events: list[Event]
    created_at: float
    paused: bool


class AddedWebhook(Webhook):
    secret: str


class Delivery(TypedDict):
    id: int
    message_id: str
    payload: dict[str, Any]
    state: Literal["waiting", "delivered", "failed"]
    created_at: float
    attempts: int
    attempted_at: float | None
    status: int | None
    error: str | None
    due_at: float | None

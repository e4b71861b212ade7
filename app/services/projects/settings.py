"""What a lead can set, and creating a project. `training.reconfiguration` changes a running one."""

import time
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field

from skimcoat.app.services.projects.editor_fields import read_field_names
from skimcoat.app.services.projects.encoders import check_encoder_allowed
from skimcoat.app.services.projects.label_details import DetailChange, completed
from skimcoat.app.services.projects.label_sets import LabelsFrom, check_names
from skimcoat.app.services.projects.methods import method_settings
from skimcoat.app.services.projects.project import Project, insert_project, labels_to_next_round
from skimcoat.app.services.projects.publication import Publication
from skimcoat.app.services.projects.texts import check_guidelines
from skimcoat.app.services.text import Text, read_name
from skimcoat.app.store.database import Database
from skimcoat.models.errors import InputError
from skimcoat.models.protocols import Task
from skimcoat.models.tasks import get_task
from skimcoat.models.text.tokeniser import read_abbreviations


class Configuration(Publication):
    """What a lead can set, when creating a project or later."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    labels: list[Text] | None = Field(
        None, description="The label set. Left out, it is learned from imported files."
    )
    labels_from: LabelsFrom | None = Field(
        None, description="Who else can add labels: `lead` (nobody), `files` or `annotators`."
    )
    label_details: dict[Text, DetailChange] = Field(
        {}, description="Each label's key, colour and description. Only the labels named here change."
    )
    guidelines: Text = Field("", description="Markdown for annotators, up to 200,000 characters.")
    partial: bool | None = Field(
        None,
        description="For brackets: accept unlabelled and partial brackets. Left out at creation, it "
        "follows the model.",
    )
    multiple: bool = Field(
        False,
        description="For classes: a text can have several classes, or none. It is fixed once the project "
        "has labels or suggestions.",
    )
    lemmas: bool = Field(
        True, description="For dependencies: whether lemmas are learned, suggested and scored."
    )
    features: bool = Field(True, description="The same for morphological features.")
    model: Text | None = Field(
        None, description="`NAME` or `NAME:key=value,…`. Left out, it is the task's default."
    )
    selector: Text | None = Field(
        None,
        description="What chooses the next items, written like `model`. One that the model cannot serve "
        "is refused.",
    )
    resource: Text = Field(
        "", description="A lexicon for `crf`, or head rules for `collins`. Other models leave it unused."
    )
    batch_size: int = Field(50, ge=1, le=10_000, description="Labels between rounds.")
    overlap: int = Field(1, ge=1, le=100, description="How many people label each item.")
    overlap_share: float = Field(1, ge=0, le=1, description="The share of items that get that many people.")
    evaluation_share: float = Field(
        0.1, ge=0, lt=1, description="The share of the pool that is reserved for scoring the model."
    )
    random_share: float = Field(
        0, ge=0, le=1, description="The share of training items that are chosen at random."
    )
    select_after: int = Field(
        0, ge=0, le=10**9, description="All items are chosen at random until this many are labelled."
    )
    keep_hyphens: bool = Field(
        False, description="In later imports of raw text, do not split words at hyphens."
    )
    keep_apostrophes: bool = Field(
        False, description="In later imports of raw text, keep an apostrophe at a word's start or end."
    )
    abbreviations: Annotated[list[Text], AfterValidator(read_abbreviations)] = Field(
        [], description="Words whose full stop does not end a sentence."
    )
    editor_fields: Annotated[list[Text], AfterValidator(read_field_names)] = Field(
        [], description="The metadata fields that annotators see."
    )
    document_order: bool = Field(False, description="Serve each document to one person, from start to end.")


class NewProject(Configuration):
    name: str
    task: str


def create_project(database: Database, new: NewProject) -> Project:
    name, task = read_name(new.name, "project"), get_task(new.task)
    check_guidelines(new.guidelines)
    values: dict[str, Any] = (
        new.model_dump()
        | method_settings(task.public_name, new.partial, new.model, new.selector, new.resource)
        | label_settings(task, new.labels or (), new.labels_from)
        | {"name": name, "created_at": time.time(), "due_revision": labels_to_next_round(0, new.batch_size)}
    )
    values["label_details"] = completed(values["labels"], {}, new.label_details)
    with database.write() as connection:
        project = insert_project(connection, values)
        check_resource(project)
        check_encoder_allowed(connection, project.method.learner)
        return project


def label_settings(task: Task, names: Iterable[str], source: LabelsFrom | None) -> dict[str, Any]:
    """An empty set is always open, or nothing could be labelled."""
    labels = task.codec.read_label_set(names)
    return {"labels": labels, "labels_from": (source or LabelsFrom.LEAD) if labels else LabelsFrom.ANNOTATORS}


def check_resource(project: Project) -> None:
    """A suggestion with a label from outside the set could not be accepted."""
    if project.labels_from != LabelsFrom.ANNOTATORS:
        try:
            check_names(sorted(project.method.learner.resource_names()), project.labels)
        except InputError as error:
            raise InputError("The model's resource does not fit the labels. ", error) from None

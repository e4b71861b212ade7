"""The kinds of work that can be due for a project."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection

from skimcoat.app.services.corpus.encoding_requests import projects_due_an_answer
from skimcoat.app.services.corpus.encodings import encode_for_web
from skimcoat.app.services.erasure.records import until_erasure
from skimcoat.app.services.erasure.wiping import projects_due_a_wipe, wipe
from skimcoat.app.services.evaluation.assessment import projects_due_a_score, score_rounds
from skimcoat.app.services.exchange.archive.job import run_archive_import
from skimcoat.app.services.exchange.imports.runner import (
    give_up_import,
    projects_due_an_import,
    run_next_import,
)
from skimcoat.app.services.exchange.release.job import run_release
from skimcoat.app.services.exchange.resuming import resume_abandoned
from skimcoat.app.services.exchange.transfers import transfers_due
from skimcoat.app.services.jobs import GiveUp, JobKind, run_job
from skimcoat.app.services.listing.confidences import end_rating
from skimcoat.app.services.listing.index import projects_due_facets, store_facets
from skimcoat.app.services.projects.holds import projects_abandoned
from skimcoat.app.services.review.findings import check_next_items, projects_due_a_check
from skimcoat.app.services.review.mistake_search import (
    give_up_search,
    projects_due_a_search,
    search_for_mistakes,
)
from skimcoat.app.services.review.unit_index import projects_due_an_index, store_units
from skimcoat.app.services.training.coverage.surveys import projects_due_a_survey, survey_round
from skimcoat.app.services.training.encoding import encode_ahead, give_up_encoding, projects_due_encoding
from skimcoat.app.services.training.live.updates import projects_due_an_update, update_suggestions
from skimcoat.app.services.training.llm.job import ask_llm, projects_due_a_question
from skimcoat.app.services.training.rating import projects_due_a_rating, rate_items
from skimcoat.app.services.training.rounds import give_up_round, projects_due_a_round, run_project_round
from skimcoat.app.services.training.studies import give_up_study, projects_due_a_study, run_next_study
from skimcoat.app.services.webhooks.advice_changes import check_advice, projects_due_an_advice_check
from skimcoat.app.services.webhooks.sending import send_due, webhooks_due
from skimcoat.app.store.database import Database
from skimcoat.app.worker.executors import Executors


class Duty(NamedTuple):
    name: JobKind
    due: Callable[[Connection], list[int]]
    """The projects that it is due for."""
    work: Callable[[Database, int, Executors], None]
    give_up: GiveUp | None = None
    """Without one, it is tried for as long as it is due."""

    def do(self, database: Database, project_id: int, executors: Executors) -> None:
        with executors.for_project(project_id) as own:
            work = partial(self.work, until_erasure(database, project_id), project_id, own)
            run_job(database, project_id, self.name, work, self.give_up)


class PlainDuty(NamedTuple):
    """No attempt at it is recorded for a project, and the ids that it is due for need not be projects'."""

    name: JobKind
    due: Callable[[Connection], list[int]]
    do: Callable[[Database, int, Executors], None]


DUTIES: tuple[Duty | PlainDuty, ...] = (
    # It is never given up, since the project stays held until it is done.
    PlainDuty(JobKind.RESUMING, projects_abandoned, lambda db, project, _: resume_abandoned(db, project)),
    Duty(
        JobKind.IMPORT,
        projects_due_an_import,
        lambda db, project, _: run_next_import(db, project),
        give_up_import,
    ),
    Duty(
        JobKind.ROUND,
        projects_due_a_round,
        lambda db, project, on: run_project_round(db, project, on.live, on.encoding),
        give_up_round,
    ),
    Duty(JobKind.LLM, projects_due_a_question, lambda db, project, _: ask_llm(db, project)),
    # It comes several times a second.
    PlainDuty(
        JobKind.LIVE,
        projects_due_an_update,
        lambda db, project, on: update_suggestions(db, project, on.update),
    ),
    Duty(
        JobKind.ENCODING,
        projects_due_encoding,
        lambda db, project, on: encode_ahead(db, project, on.encoding, on.live),
        give_up_encoding,
    ),
    Duty(
        JobKind.ENCODING_REQUEST,
        projects_due_an_answer,
        lambda db, project, on: encode_for_web(db, project, on.encoding),
    ),
    Duty(
        JobKind.CURVE,
        projects_due_a_score,
        lambda db, project, on: score_rounds(db, project, on.live, on.encoding),
    ),
    Duty(
        JobKind.SURVEY,
        projects_due_a_survey,
        lambda db, project, on: survey_round(db, project, on.background, on.encoding),
    ),
    Duty(JobKind.INDEX, projects_due_an_index, lambda db, project, on: store_units(db, project, on.live)),
    Duty(JobKind.FACETS, projects_due_facets, lambda db, project, _: store_facets(db, project)),
    Duty(
        JobKind.RATING,
        projects_due_a_rating,
        lambda db, project, on: rate_items(db, project, on.background, on.encoding),
        end_rating,
    ),
    Duty(
        JobKind.FINDINGS,
        projects_due_a_check,
        lambda db, project, on: check_next_items(db, project, on.background),
    ),
    Duty(
        JobKind.MISTAKES,
        projects_due_a_search,
        lambda db, project, on: search_for_mistakes(db, project, on.background, on.encoding),
        give_up_search,
    ),
    Duty(
        JobKind.STUDY,
        projects_due_a_study,
        lambda db, project, on: run_next_study(db, project, on.background, on.encoding, max(on.workers(), 1)),
        give_up_study,
    ),
    # These two are due for transfers: an archive has no project yet.
    PlainDuty(
        JobKind.RELEASE,
        partial(transfers_due, JobKind.RELEASE),
        lambda db, transfer, on: run_release(db, transfer, on.background, on.encoding),
    ),
    PlainDuty(
        JobKind.ARCHIVE,
        partial(transfers_due, JobKind.ARCHIVE),
        lambda db, transfer, on: run_archive_import(db, transfer, on.background),
    ),
    Duty(JobKind.ADVICE, projects_due_an_advice_check, lambda db, project, _: check_advice(db, project)),
    Duty(JobKind.WIPE, projects_due_a_wipe, lambda db, _project, _: wipe(db)),
    # It is due for webhooks, so that no receiver waits for another. Each message counts its own attempts.
    PlainDuty(JobKind.WEBHOOK, webhooks_due, lambda db, webhook, _: send_due(db, webhook)),
)

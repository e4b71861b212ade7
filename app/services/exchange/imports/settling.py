"""Bringing the items that were there before up to date with an import."""

from collections.abc import Collection

from skimcoat.app.services.corpus.copies import refresh_content
from skimcoat.app.services.corpus.export_log import log_items
from skimcoat.app.services.corpus.versions import Repaired
from skimcoat.app.services.ledger.writer import settle_items
from skimcoat.app.services.projects.holds import Hold, LongWrite
from skimcoat.app.services.projects.project import Held, load_project, request_round
from skimcoat.app.services.queue.vacancies import recount_vacancies
from skimcoat.app.services.review.settling import resettle_in_parts
from skimcoat.app.services.training.published import choose_curve_rounds


def settle_import(
    write: LongWrite, item_ids: Collection[int], sentences: Collection[int], retrain: bool
) -> None:
    """`sentences` are the fingerprints whose side may change. It can be begun again."""
    connection = write.connection
    details = {"item_ids": sorted(item_ids), "sentences": sorted(sentences), "retrain": retrain}
    hold = Hold(Held.SETTLING, {"import": details})
    for part in write.parts(item_ids, hold):
        project = load_project(connection, write.project_id)
        refresh_content(connection, project, part)
        family = Repaired(connection, project).family
        log_items(connection, {member for item in part for member in family(item)}.difference(part))
        settle_items(connection, project.id, part)
        recount_vacancies(connection, project, part)
    resettle_in_parts(write, sentences, hold)
    if sentences:
        choose_curve_rounds(connection, load_project(connection, write.project_id))
    if retrain:
        request_round(connection, write.project_id)

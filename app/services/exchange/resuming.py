"""Ending a long write whose process has died or failed: the worker finishes it, or takes it back."""

from skimcoat.app.services.exchange.imports.removal import settle_removal
from skimcoat.app.services.exchange.imports.settling import settle_import
from skimcoat.app.services.projects.deletion import delete_hidden
from skimcoat.app.services.projects.holds import abandoned_hold, drop_preparations, long_write
from skimcoat.app.services.projects.project import Held
from skimcoat.app.services.queue.assignments import settle_lots
from skimcoat.app.services.queue.lots import MOVING_LOTS
from skimcoat.app.services.review.settling import settle_in_parts
from skimcoat.app.store.database import Database


def resume_abandoned(database: Database, project_id: int) -> None:
    with long_write(database) as write:
        if (hold := abandoned_hold(write.connection, project_id)) is None:
            return
        write.works_on(project_id)
        write.take(hold)
        if hold.kind == Held.PREPARING:
            drop_preparations(write.connection, project_id, hold)
        elif hold == MOVING_LOTS:
            settle_lots(write)
        elif "import" in hold.details:
            settle_import(write, **hold.details["import"])
        elif "removal" in hold.details:
            settle_removal(write, **hold.details["removal"])
        elif hold.kind == Held.SETTLING:
            settle_in_parts(write, **hold.details)
        else:
            delete_hidden(write, hold)

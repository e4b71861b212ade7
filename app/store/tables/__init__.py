"""The schema. Times are seconds since the Unix epoch. A change here needs a migration."""

from skimcoat.app.store.tables.columns import metadata as metadata
from skimcoat.app.store.tables.corpus import imports as imports
from skimcoat.app.store.tables.corpus import items as items
from skimcoat.app.store.tables.corpus import projects as projects
from skimcoat.app.store.tables.corpus import uploads as uploads
from skimcoat.app.store.tables.loop import heartbeats as heartbeats
from skimcoat.app.store.tables.loop import models as models
from skimcoat.app.store.tables.loop import queue as queue
from skimcoat.app.store.tables.loop import rounds as rounds
from skimcoat.app.store.tables.loop import studies as studies
from skimcoat.app.store.tables.loop import study_runs as study_runs
from skimcoat.app.store.tables.people import credentials as credentials
from skimcoat.app.store.tables.people import invitations as invitations
from skimcoat.app.store.tables.people import members as members
from skimcoat.app.store.tables.people import users as users
from skimcoat.app.store.tables.work import annotations as annotations
from skimcoat.app.store.tables.work import leases as leases
from skimcoat.app.store.tables.work import remarks as remarks

"""Alembic's entry point. `skimcoat.app.store.migrate` hands it a connection, inside a transaction."""

from alembic import context

from skimcoat.app.store.tables import metadata

context.configure(context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()

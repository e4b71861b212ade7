"""What the models cover, and what leads ask to have labelled first."""

from sqlalchemy import Column, Double, Integer, Table, Text

from skimcoat.app.store.tables.columns import VALUE, metadata, owner, required, table

surveys = Table(
    "surveys",
    metadata,
    owner("round_id", "rounds", primary_key=True),
    required("pool", Integer),  # items measured on
    required("percents", VALUE),  # of the figures and levels, by name
    Column("report", VALUE),  # kept for a project's latest survey alone
)

# The latest survey's missing and infrequent events.
events = Table(
    "events",
    metadata,
    owner("project_id", "projects", primary_key=True),
    required("key", Text, primary_key=True),
    required("wanted", Text),
    required("occurrences", VALUE),  # each an item's id, then the positions of the event's tokens
)

# Their items are in the queue.
priorities = table(
    "priorities",
    owner("project_id", "projects", index=True),
    required("event", Text),
    required("text", Text),
    required("reasons", VALUE),
    required("queued", Integer),
    required("created_at", Double),
)

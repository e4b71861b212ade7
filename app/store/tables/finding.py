"""Finding errors: what a search reads, likely mistakes, and changes to many items at once."""

from sqlalchemy import Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text

from skimcoat.app.store.tables.columns import ID, VALUE, counter, metadata, owner, required, table

# The tokens of a run of one import's items, as arrays.
word_blocks = table(
    "word_blocks",
    owner("project_id", "projects", index=True),
    owner("import_id", "imports", index=True),
    required("spelled", LargeBinary),  # the distinct words, each between NULs
    required("folded", LargeBinary),  # the same without case
    required("arrays", LargeBinary),
)

# The units of a project's labels, as arrays. Later items and later labels are read from their own rows.
unit_indexes = Table(
    "unit_indexes",
    metadata,
    owner("project_id", "projects", primary_key=True),
    required("revision", Integer),
    required("last_item", ID),
    required("names", VALUE),
    required("arrays", LargeBinary),
)

changes = table(
    "changes",
    owner("project_id", "projects", index=True),
    Column("user_id", ID, ForeignKey("users.id"), nullable=False),
    required("kind", Text),  # fix, rename, merge or undo
    required("summary", Text),
    Column("old", Text),
    Column("new", Text),
    Column("place", Integer),  # of the old name in the label set
    Column("undoes", ID, ForeignKey("changes.id", ondelete="CASCADE"), unique=True),
    required("changed", Integer),  # items
    required("skipped", VALUE),  # the ids of items that were left alone
    required("created_at", Double),
)

# The search for likely mistakes. It is due while a request is not met.
checks = Table(
    "checks",
    metadata,
    owner("project_id", "projects", primary_key=True),
    counter("requests"),
    counter("requests_met"),
    counter("attempts"),
    counter("checked"),  # items
    counter("predicted"),
    Column("finished_at", Double),
    Column("error", Text),
)

suspects = table(
    "suspects",
    owner("project_id", "projects"),
    owner("item_id", "items", index=True),
    required("label_revision", Integer),
    required("state", Text),  # open, accepted or right
    Column("change_id", ID),  # that accepted it
    required("score", Double),
    required("edit", VALUE),
    required("reasons", VALUE),
    Index(None, "project_id", "state"),
)

"""Annotators' work."""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, Text, UniqueConstraint

from skimcoat.app.store.tables.columns import ID, VALUE, owner, partial, required, table

leases = table(
    "leases",
    owner("project_id", "projects"),
    owner("item_id", "items"),
    owner("user_id", "users"),
    required("state", Text),  # live, expired or skipped; an answer removes the lease
    required("expires_at", Double),
    required("round", Integer),
    required("reasons", VALUE),
    Column("suggestion", VALUE),
    Column("hints", VALUE),
    UniqueConstraint("item_id", "user_id"),
    Index(None, "project_id", "state", "expires_at"),
)

# Append-only: a correction is a further revision.
annotations = table(
    "annotations",
    owner("project_id", "projects"),
    owner("item_id", "items"),
    Column("user_id", ID, ForeignKey("users.id")),  # null for a file's label
    required("revision", Integer),
    required("item_version", Integer),
    required("kind", Text),  # ruling, answer, extra or import
    required("label", VALUE),
    Column("suggestion", VALUE),
    required("chosen_by", Text),
    Column("round", Integer),
    Column("seconds", Double),
    Column("cost", Integer),  # of a label that a person gave in an editor or by the API
    Column("accepted", Boolean),  # whether the label is the suggestion
    Column("kept", Integer),  # the task's score of the suggestion is this as a share of `kept_of`
    Column("kept_of", Integer),
    required("created_at", Double),
    # Set where a fix, a rename or an undo wrote this revision. The change says who made it.
    Column("change_id", ID, ForeignKey("changes.id", ondelete="CASCADE")),
    partial("ix_annotations_changed", "change_id", where="change_id IS NOT NULL"),
    # Set where a repair carried a label over to other tokens. Undoing the repair removes the row.
    Column("repair_id", ID, ForeignKey("repairs.id", ondelete="CASCADE")),
    partial("ix_annotations_carried", "repair_id", where="repair_id IS NOT NULL"),
    required("guessed", Boolean, default=False),
    UniqueConstraint("item_id", "user_id", "revision"),
    Index(None, "project_id", "user_id", "revision"),
)

remarks = table(
    "remarks",
    owner("project_id", "projects", index=True),
    owner("item_id", "items", index=True),
    owner("user_id", "users"),
    required("kind", Text),  # skip, flag or repair; a reviewer's dismiss, aside or return
    required("open", Boolean),  # waits for a reviewer
    required("comment", Text),
    required("created_at", Double),
)

"""Annotators' work."""

from sqlalchemy import Column, Double, ForeignKey, Index, Integer, Text, UniqueConstraint

from skimcoat.app.store.tables.columns import ID, VALUE, owner, required, table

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
    required("created_at", Double),
    UniqueConstraint("item_id", "user_id", "revision"),
    Index(None, "project_id", "user_id", "revision"),
)

remarks = table(
    "remarks",
    owner("project_id", "projects", index=True),
    owner("item_id", "items", index=True),
    owner("user_id", "users"),
    required("kind", Text),  # skip or flag
    required("comment", Text),
    required("created_at", Double),
)

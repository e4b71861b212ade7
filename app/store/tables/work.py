"""Leases, and what people say of items."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, Text, UniqueConstraint

from skimcoat.app.store.tables.columns import VALUE, owner, required, table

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

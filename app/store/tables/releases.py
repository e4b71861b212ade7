"""What stays the same from one release to the next."""

from sqlalchemy import Boolean, Column, ForeignKey, Integer, UniqueConstraint

from skimcoat.app.store.tables.columns import ID, owner, required, table

# A row outlives its item, so that no other item gets its number.
placements = table(
    "placements",
    owner("project_id", "projects"),
    Column("item_id", ID, ForeignKey("items.id", ondelete="SET NULL"), unique=True),
    required("number", Integer),
    required("dev", Boolean),  # its split, while it is a training item
    UniqueConstraint("project_id", "number"),
)

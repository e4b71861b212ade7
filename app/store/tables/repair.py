"""Repairs of where tokens and sentences end, and the tokens that items had before."""

from sqlalchemy import Column, Integer, Table

from skimcoat.app.store.tables.columns import ID, VALUE, metadata, owner, preset, required, table

repairs = table(
    "repairs",
    owner("item_id", "items", index=True),
    Column("other_id", ID, index=True),  # the sentence that was split off or taken in
    owner("change_id", "changes", index=True),
    preset("version", Integer, "1"),  # that it gave the item
    required("trace", VALUE),  # what an undo needs
)

# Every version of an item but its present one.
item_versions = Table(
    "item_versions",
    metadata,
    owner("item_id", "items", primary_key=True),
    required("version", Integer, primary_key=True),
    required("tokens", VALUE),
    required("shown_to", VALUE),  # who held it or had labelled it when it ended, besides whoever ended it
)

"""What agreement is summed from."""

from sqlalchemy import Column, ForeignKey, Integer

from skimcoat.app.store.tables.columns import ID, VALUE, owner, required, table

# For each item that several people answered, written afresh whenever it gets an annotation.
comparisons = table(
    "comparisons",
    owner("project_id", "projects", index=True),
    owner("item_id", "items", index=True),
    owner("user_id", "users"),
    Column("other_id", ID, ForeignKey("users.id")),  # null: a blind answer against the item's label
    required("people", Integer),  # who answered the item
    required("matched", Integer),  # the task's score is this as a share of `compared`
    required("compared", Integer),
    Column("confusion", VALUE),  # [name, other's name, times], where the task's units are fixed
)

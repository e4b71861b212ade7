"""Projects, and the items that files bring."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from skimcoat.app.store.tables.columns import VALUE, counter, metadata, owner, partial, required, table

projects = table(
    "projects",
    required("name", Text, unique=True),
    required("task", Text),
    required("created_at", Double),
    # What the lead sets
    required("labels", VALUE),
    required("labels_from", Text),  # lead, files or annotators
    required("renames", VALUE, default={}),  # each former name of a label, and the one that followed it
    required("guidelines", Text),
    required("partial", Boolean, server_default=false()),  # whether labels may leave things open
    required("model", Text),
    required("selector", Text),
    required("resource", Text),
    required("batch_size", Integer),
    required("overlap", Integer),
    required("overlap_share", Double),
    required("evaluation_share", Double),
    required("random_share", Double),
    required("select_after", Integer),
    # Running totals, kept in the transaction that changes what they count
    counter("items"),
    counter("labelled"),
    counter("disputed"),
    counter("aside"),  # in none of the three totals above
    counter("test_items"),
    counter("served"),
    counter("revision"),  # changes to items' labels
    counter("importing"),  # the import whose items are staged, and hidden; 0 for none
    # The loop
    counter("round"),
    counter("scored_round"),
    counter("curve_revision"),  # earlier rounds can no longer be scored fairly
    counter("due_revision"),
    counter("requests"),  # times that a round was asked for, whatever the labels
    counter("requests_met"),
    counter("attempts"),
    Column("training_since", Double),
    Column("error", Text),
)

imports = table(
    "imports",
    owner("project_id", "projects", index=True),
    required("status", Text, index=True),  # uploading, checking, held, pending, done or failed
    required("files", VALUE),
    required("options", VALUE),
    required("limits", VALUE),
    required("progress", Double, default=0),
    required("choices", VALUE, default=[]),
    Column("preview", VALUE),
    Column("names", VALUE),  # of the labels in its files; null if an archive lacked them
    counter("attempts"),
    counter("added"),
    counter("attached"),
    counter("duplicates"),
    counter("labelled"),
    counter("outranked"),
    counter("held_out"),
    Column("error", Text),
    required("created_at", Double),
)

uploads = Table(
    "uploads",
    metadata,
    owner("import_id", "imports", primary_key=True),
    required("file", Integer, primary_key=True),
    required("part", Integer, primary_key=True),
    required("content", LargeBinary),
)

items = table(
    "items",
    owner("project_id", "projects"),
    owner("import_id", "imports", index=True),
    required("position", Integer),  # in the project's import order, with gaps
    required("version", Integer, default=1),
    Column("merged_into", BigInteger),  # the item that took this sentence in, since when it is aside
    required("fingerprint", BigInteger),  # of the tokens
    required("lottery", Double),  # the item's place in the random order, from 0 to 1
    required("role", Text),  # training or evaluation
    required("held_out", Boolean, default=False),  # an evaluation item only because a copy of it is
    Column("chosen_by", Text),  # null until the item is first leased or labelled
    counter("overlap"),
    counter("vacancies"),  # the overlap, less live leases and answers; below 0 if it was lowered since
    required("status", Text),  # unlabelled, labelled, disputed or aside
    counter("label_revision"),
    Column("label", VALUE),
    Column("source_id", VALUE),
    Column("document", Text),
    required("tokens", VALUE),
    Column("tags", VALUE),
    required("extra", VALUE),
    UniqueConstraint("project_id", "position"),
    Index(None, "project_id", "fingerprint"),
    Index(None, "project_id", "status", "role", "chosen_by"),
    partial("ix_items_fresh_at_random", "project_id", "role", "lottery", where="chosen_by IS NULL"),
    partial("ix_items_fresh_in_order", "project_id", "role", "position", where="chosen_by IS NULL"),
    partial("ix_items_relabelled", "project_id", "label_revision", where="label_revision > 0"),
    partial("ix_items_vacant", "project_id", "id", where="vacancies > 0"),
)

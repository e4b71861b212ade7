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
    true,
)

from skimcoat.app.store.tables.columns import (
    VALUE,
    counter,
    metadata,
    owner,
    partial,
    preset,
    required,
    table,
)

LONGEST_DOCUMENT_NAME = 500
"""In characters. PostgreSQL cannot index much more."""
_HAS_DOCUMENT = f"length(document) <= {LONGEST_DOCUMENT_NAME}"

projects = table(
    "projects",
    required("name", Text, unique=True),
    required("task", Text),
    required("created_at", Double),
    # What the lead sets
    required("labels", VALUE),
    required("labels_from", Text),  # lead, files or annotators
    preset("label_details", VALUE, "{}"),  # keys, colours and descriptions: see `Project.details`
    preset("label_history", VALUE, "[]"),  # renames and merges: see `LabelHistory`
    preset("texts_digest", Text, ""),  # of its row in `project_texts`
    preset("partial", Boolean, false()),  # whether labels may leave things open
    preset("multiple", Boolean, false()),  # whether a text has any number of classes
    required("model", Text),
    required("selector", Text),
    required("batch_size", Integer),
    required("overlap", Integer),
    required("overlap_share", Double),
    required("evaluation_share", Double),
    required("random_share", Double),
    required("select_after", Integer),
    preset("lemmas", Boolean, true()),
    preset("features", Boolean, true()),
    preset("keep_hyphens", Boolean, false()),
    preset("keep_apostrophes", Boolean, false()),
    preset("abbreviations", VALUE, "[]"),
    preset("editor_fields", VALUE, "[]"),
    preset("document_order", Boolean, false()),
    # What the lead sets for releases
    preset("language", Text, ""),
    preset("licence", Text, ""),
    preset("authors", VALUE, "[]"),
    preset("citation", Text, ""),
    preset("dev_share", Double, "0.1"),
    preset("test_share", Double, "0"),
    # Checks on annotators
    preset("has_known_items", Boolean, false()),  # or ever had: late answers to them may still come
    preset("check_share", Double, "0"),
    preset("practice", Boolean, false()),
    preset("pass_mark", Double, "80"),
    # Running totals, kept in the transaction that changes what they count
    counter("items"),
    counter("labelled"),
    counter("disputed"),
    counter("aside"),  # in none of the three totals above
    counter("test_items"),
    counter("served"),
    preset("served_assigned", Integer, "0"),  # of those, in assignments' turns
    preset("documents_served", Integer, "0"),
    preset("assignments", Integer, "0"),
    counter("revision"),  # changes to items' labels
    counter("importing"),  # the import whose items are staged, and hidden; 0 for none
    preset("held", Text, ""),  # by a long write: see `Held`
    # The loop
    counter("round"),  # whose model is in use; 0 for none
    preset("last_round", Integer, "0"),
    counter("scored_round"),
    counter("due_revision"),
    counter("requests"),  # times that a round was asked for, whatever the labels
    counter("requests_met"),
    preset("live_stamp", BigInteger, "-1"),  # how far the next items' suggestions have caught up
)

project_texts = Table(
    "project_texts",
    metadata,
    owner("project_id", "projects", primary_key=True),
    required("guidelines", Text),
    required("resource", Text),
)

holds = Table(
    "holds",
    metadata,
    owner("project_id", "projects", primary_key=True),
    required("token", Text),  # of the holder
    required("renewed_at", Double),
    required("details", VALUE),  # what the worker needs if the holder dies
)

imports = table(
    "imports",
    owner("project_id", "projects", index=True),
    required("status", Text, index=True),  # uploading, checking, held, pending, done, failed or removed
    required("files", VALUE),
    required("options", VALUE),
    required("limits", VALUE),
    required("progress", Double, default=0),
    required("choices", VALUE, default=[]),
    Column("preview", VALUE),
    Column("names", VALUE),  # of the labels in its files; null if an archive lacked them
    preset("names_version", Integer, "0"),  # of the label history, when `names` were read
    counter("added"),
    counter("attached"),
    counter("duplicates"),
    counter("labelled"),
    counter("outranked"),
    counter("held_out"),
    preset("disputed", Integer, "0"),
    preset("updated", Integer, "0"),
    preset("suggested", Integer, "0"),
    Column("error_parts", VALUE),  # texts and options, as an InputError has them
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
    Column("raw_fingerprint", BigInteger),  # of those that its text is cut into, if it came with others
    Column("draw", BigInteger),  # drawn for evaluation in its place, by all the items of a document
    required("lottery", Double),  # the item's place in the random order, from 0 to 1
    required("role", Text),  # training or evaluation
    preset("claim", Text, "pool"),  # the side that its record asks for
    Column("chosen_by", Text),  # null until the item is first leased or labelled
    preset("lot", BigInteger, "0"),  # which says what assignments it is in; 0 for none
    counter("overlap"),
    preset("second_opinion", Boolean, false()),  # whether a lead asked for that overlap after its answer
    counter("vacancies"),  # the overlap, less live leases and answers; below 0 if it was lowered since
    required("status", Text),  # unlabelled, labelled, disputed or aside
    counter("label_revision"),
    Column("label", VALUE),
    Column("prediction", VALUE),  # the mark of the model that made the label, if one did
    Column("source_id", VALUE),
    Column("document", Text),
    required("tokens", VALUE),
    Column("tags", VALUE),
    required("extra", VALUE),
    Column("own_fields", VALUE),  # those of its own record, while later records or repairs change them
    UniqueConstraint("project_id", "position"),
    Index(None, "project_id", "fingerprint"),
    Index(None, "project_id", "status", "role", "chosen_by"),
    partial("ix_items_fresh_at_random", "project_id", "lot", "role", "lottery", where="chosen_by IS NULL"),
    partial("ix_items_fresh_in_order", "project_id", "lot", "role", "position", where="chosen_by IS NULL"),
    partial("ix_items_relabelled", "project_id", "label_revision", where="label_revision > 0"),
    partial("ix_items_raw", "project_id", "raw_fingerprint", where="raw_fingerprint IS NOT NULL"),
    partial("ix_items_document", "project_id", "document", "position", where=_HAS_DOCUMENT),
    partial("ix_items_vacant", "project_id", "lot", "id", where="vacancies > 0"),
    partial("ix_items_assigned", "lot", "status", where="lot > 0"),
)


# Records that an import brought for items which were already there.
copies = table(
    "copies",
    owner("project_id", "projects"),
    owner("import_id", "imports", index=True),
    owner("item_id", "items", index=True),
    required("item_version", Integer),  # that has the record's tokens
    required("position", Integer),  # that it would have as an item
    required("claim", Text),
    required("attached", Boolean),  # whether the item took its label
    preset("updates", Boolean, false()),  # whether its fields replace those of earlier records with its id
    Column("source_id", VALUE),
    Column("document", Text),
    Column("tags", VALUE),
    required("extra", VALUE),
    Index(None, "project_id", "position"),
    partial("ix_copies_document", "project_id", "document", "position", where=_HAS_DOCUMENT),
)

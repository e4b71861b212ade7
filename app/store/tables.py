"""The schema. Times are seconds since the Unix epoch. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

_ID = BigInteger().with_variant(Integer(), "sqlite")
_JSON = JSON(none_as_null=True)


def _table(name: str, *parts: Any) -> Table:
    """A table with an id that is never used twice."""
    return Table(name, metadata, Column("id", _ID, primary_key=True), *parts, sqlite_autoincrement=True)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _counter(name: str) -> Column[int]:
    return _required(name, Integer, default=0)


def _owner(name: str, table: str, **options: Any) -> Column[int]:
    """A parent row, which takes this one with it when it goes."""
    return Column(name, _ID, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def _partial(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


users = _table(
    "users",
    _required("name", Text),
    _required("folded_name", Text, unique=True),
    Column("password_hash", Text),
    _required("admin", Boolean),
    _required("active", Boolean, default=True),
    _required("created_at", Double),
)

credentials = _table(
    "credentials",
    _owner("user_id", "users", index=True),
    _required("kind", Text),  # session, token or link
    _required("digest", Text, unique=True),
    _required("purpose", Text, default=""),
    _required("created_at", Double),
    Column("expires_at", Double),
)

projects = _table(
    "projects",
    _required("name", Text, unique=True),
    _required("task", Text),
    _required("created_at", Double),
    # What the lead sets
    _required("labels", _JSON),
    _required("labels_from", Text),  # lead, files or annotators
    _required("guidelines", Text),
    _required("model", Text),
    _required("selector", Text),
    _required("resource", Text),
    _required("batch_size", Integer),
    _required("overlap", Integer),
    _required("overlap_share", Double),
    _required("evaluation_share", Double),
    _required("random_share", Double),
    _required("select_after", Integer),
    # Running totals, kept in the transaction that changes what they count
    _counter("items"),
    _counter("labelled"),
    _counter("disputed"),
    _counter("test_items"),
    _counter("served"),
    _counter("revision"),  # changes to items' labels
    # The loop
    _counter("round"),
    _counter("scored_round"),
    _counter("curve_revision"),  # earlier rounds were trained on what is now an evaluation item
    _counter("due_revision"),
    _counter("requests"),  # times that a round was asked for, whatever the labels
    _counter("requests_met"),
    _counter("attempts"),
    Column("training_since", Double),
    Column("error", Text),
)

members = Table(
    "members",
    metadata,
    _owner("project_id", "projects", primary_key=True),
    _owner("user_id", "users", primary_key=True),
    _required("role", Text),
)

invitations = _table(
    "invitations",
    _owner("project_id", "projects"),
    _owner("user_id", "users"),  # who invites
    _required("role", Text),
    _required("digest", Text, unique=True),
    _required("expires_at", Double),
)

imports = _table(
    "imports",
    _owner("project_id", "projects", index=True),
    _required("filename", Text),
    _required("digest", Text),
    _required("options", _JSON),
    _required("status", Text, index=True),  # pending, done or failed
    _counter("attempts"),
    _counter("added"),
    _counter("attached"),
    _counter("duplicates"),
    _counter("labelled"),
    _counter("outranked"),
    _counter("held_out"),
    Column("error", Text),
    _required("created_at", Double),
)

uploads = Table(
    "uploads",
    metadata,
    _owner("import_id", "imports", primary_key=True),
    _required("part", Integer, primary_key=True),
    _required("content", LargeBinary),
)

items = _table(
    "items",
    _owner("project_id", "projects"),
    _owner("import_id", "imports", index=True),
    _required("position", Integer),  # in the project's import order
    _required("version", Integer, default=1),
    _required("fingerprint", BigInteger),  # of the tokens
    _required("lottery", Double),  # the item's place in the random order, from 0 to 1
    _required("role", Text),  # training or evaluation
    Column("chosen_by", Text),  # null until the item is first leased or labelled
    _counter("overlap"),
    _counter("vacancies"),  # the overlap, less live leases and answers; below 0 if it was lowered since
    _required("status", Text),  # unlabelled, labelled or disputed
    _counter("label_revision"),
    Column("label", _JSON),
    Column("source_id", _JSON),
    Column("document", Text),
    _required("tokens", _JSON),
    Column("tags", _JSON),
    _required("extra", _JSON),
    UniqueConstraint("project_id", "position"),
    Index(None, "project_id", "fingerprint"),
    Index(None, "project_id", "status", "role", "chosen_by"),
    _partial("ix_items_fresh_at_random", "project_id", "role", "lottery", where="chosen_by IS NULL"),
    _partial("ix_items_fresh_in_order", "project_id", "role", "position", where="chosen_by IS NULL"),
    _partial("ix_items_vacant", "project_id", "id", where="vacancies > 0"),
)

leases = _table(
    "leases",
    _owner("project_id", "projects"),
    _owner("item_id", "items"),
    _owner("user_id", "users"),
    _required("state", Text),  # live, expired or skipped; an answer removes the lease
    _required("expires_at", Double),
    _required("round", Integer),
    _required("reasons", _JSON),
    Column("suggestion", _JSON),
    Column("hints", _JSON),
    UniqueConstraint("item_id", "user_id"),
    Index(None, "project_id", "state", "expires_at"),
)

# Append-only: a correction is a further revision.
annotations = _table(
    "annotations",
    _owner("project_id", "projects"),
    _owner("item_id", "items"),
    Column("user_id", _ID, ForeignKey("users.id")),  # null for a file's label
    _required("revision", Integer),
    _required("item_version", Integer),
    _required("kind", Text),  # ruling, answer, extra or import
    _required("label", _JSON),
    Column("suggestion", _JSON),
    _required("chosen_by", Text),
    Column("round", Integer),
    Column("seconds", Double),
    _required("created_at", Double),
    UniqueConstraint("item_id", "user_id", "revision"),
    Index(None, "project_id", "user_id", "revision"),
)

remarks = _table(
    "remarks",
    _owner("project_id", "projects", index=True),
    _owner("item_id", "items", index=True),
    _owner("user_id", "users"),
    _required("kind", Text),  # skip or flag
    _required("comment", Text),
    _required("created_at", Double),
)

rounds = _table(
    "rounds",
    _owner("project_id", "projects"),
    _required("number", Integer),
    _required("revision", Integer),
    _required("model", Text),
    _required("selector", Text),
    _required("items", Integer),  # trained on
    _required("cost", Integer),
    _required("seconds", Double),
    _required("published_at", Double),
    Column("evaluated", Integer),
    Column("score", Double),
    Column("low", Double),
    Column("high", Double),
    UniqueConstraint("project_id", "number"),
)

models = Table(
    "models",
    metadata,
    _owner("round_id", "rounds", primary_key=True),
    _required("content", LargeBinary),
    Column("tallies", LargeBinary),  # of the evaluation items scored so far
)

# The published round's ranking and suggestions. Items that are next in the random order have no rank.
queue = Table(
    "queue",
    metadata,
    _owner("item_id", "items", primary_key=True),
    _owner("project_id", "projects"),
    Column("rank", Integer),
    _required("reasons", _JSON),
    Column("suggestion", _JSON),
    Column("hints", _JSON),
    Index(None, "project_id", "rank"),
)

studies = _table(
    "studies",
    _owner("project_id", "projects", index=True),
    _required("plan", _JSON),
    _required("state", Text, index=True),  # running, done or failed
    _required("rounds", Integer),
    _counter("rounds_done"),
    _counter("attempts"),
    Column("error", Text),
    _required("created_at", Double),
    Column("summary", _JSON),
    Column("data", LargeBinary),  # the items as they were at the start, while it runs
)

study_runs = Table(
    "study_runs",
    metadata,
    _owner("study_id", "studies", primary_key=True),
    _required("key", Text, primary_key=True),
    _required("content", LargeBinary),
)

heartbeats = Table(
    "heartbeats",
    metadata,
    _required("name", Text, primary_key=True),
    _required("seen_at", Double),
)

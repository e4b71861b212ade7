"""The first tables."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.types import TypeEngine

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
INTEGER, BIG_INTEGER, BOOLEAN = sa.Integer(), sa.BigInteger(), sa.Boolean()
DOUBLE = sa.Double[float]()
TEXT, JSON, BYTES = sa.Text(), sa.JSON(none_as_null=True), sa.LargeBinary()

Columns = list[sa.Column[Any]]


def upgrade() -> None:
    _create_table("heartbeats", _required(TEXT, "name"), _required(DOUBLE, "seen_at"), key=["name"])
    _create_table(
        "projects",
        _required(TEXT, "name", "task"),
        _required(DOUBLE, "created_at"),
        _required(JSON, "labels"),
        _required(TEXT, "labels_from"),
        _required(JSON, "renames"),
        _required(TEXT, "guidelines", "model", "selector", "resource"),
        _required(INTEGER, "batch_size", "overlap"),
        _required(DOUBLE, "overlap_share", "evaluation_share", "random_share"),
        _required(
            INTEGER,
            "select_after",
            "items",
            "labelled",
            "disputed",
            "aside",
            "test_items",
            "served",
            "revision",
            "importing",
            "round",
            "scored_round",
            "curve_revision",
            "due_revision",
            "requests",
            "requests_met",
            "attempts",
        ),
        _optional(DOUBLE, "training_since"),
        _optional(TEXT, "error"),
        unique=[["name"]],
    )
    _create_table(
        "users",
        _required(TEXT, "name", "folded_name"),
        _optional(TEXT, "password_hash"),
        _required(BOOLEAN, "admin", "active"),
        _required(DOUBLE, "created_at"),
        unique=[["folded_name"]],
    )
    _create_table(
        "changes",
        _reference("project_id", "projects"),
        _reference("user_id", "users", on_delete=None),
        _required(TEXT, "kind", "summary"),
        _optional(TEXT, "old", "new"),
        _optional(INTEGER, "place"),
        _reference("undoes", "changes", nullable=True),
        _required(INTEGER, "changed"),
        _required(JSON, "skipped"),
        _required(DOUBLE, "created_at"),
        unique=[["undoes"]],
    )
    _create_index("changes", "project_id")
    _create_table(
        "checks",
        _reference("project_id", "projects"),
        _required(INTEGER, "requests", "requests_met", "attempts", "checked", "predicted"),
        _optional(DOUBLE, "finished_at"),
        _optional(TEXT, "error"),
        key=["project_id"],
    )
    _create_table(
        "confusions",
        _reference("project_id", "projects"),
        _optional(TEXT, "gold", "predicted"),
        _required(INTEGER, "total"),
        _required(JSON, "places"),
    )
    _create_index("confusions", "project_id")
    _create_table(
        "credentials",
        _reference("user_id", "users"),
        _required(TEXT, "kind", "digest", "purpose"),
        _required(DOUBLE, "created_at"),
        _optional(DOUBLE, "expires_at"),
        unique=[["digest"]],
    )
    _create_index("credentials", "user_id")
    _create_table(
        "events",
        _reference("project_id", "projects"),
        _required(TEXT, "key", "wanted"),
        _required(JSON, "occurrences"),
        key=["project_id", "key"],
    )
    _create_table(
        "imports",
        _reference("project_id", "projects"),
        _required(TEXT, "status"),
        _required(JSON, "files", "options", "limits"),
        _required(DOUBLE, "progress"),
        _required(JSON, "choices"),
        _optional(JSON, "preview", "names"),
        _required(
            INTEGER, "attempts", "added", "attached", "duplicates", "labelled", "outranked", "held_out"
        ),
        _optional(TEXT, "error"),
        _required(DOUBLE, "created_at"),
    )
    _create_index("imports", "project_id")
    _create_index("imports", "status")
    _create_table(
        "invitations",
        _reference("project_id", "projects"),
        _reference("user_id", "users"),
        _required(TEXT, "role", "digest"),
        _required(DOUBLE, "expires_at"),
        unique=[["digest"]],
    )
    _create_table(
        "members",
        _reference("project_id", "projects"),
        _reference("user_id", "users"),
        _required(TEXT, "role"),
        key=["project_id", "user_id"],
    )
    _create_table(
        "priorities",
        _reference("project_id", "projects"),
        _required(TEXT, "event", "text"),
        _required(JSON, "reasons"),
        _required(INTEGER, "queued"),
        _required(DOUBLE, "created_at"),
    )
    _create_index("priorities", "project_id")
    _create_table(
        "rounds",
        _reference("project_id", "projects"),
        _required(INTEGER, "number", "revision"),
        _required(TEXT, "model", "selector"),
        _required(INTEGER, "items", "cost"),
        _required(DOUBLE, "seconds", "published_at"),
        _optional(INTEGER, "evaluated"),
        _optional(DOUBLE, "score", "low", "high", "hours", "changed"),
        unique=[["project_id", "number"]],
    )
    _create_table(
        "studies",
        _reference("project_id", "projects"),
        _required(JSON, "plan"),
        _required(TEXT, "state"),
        _required(INTEGER, "rounds", "rounds_done", "attempts"),
        _optional(TEXT, "error"),
        _required(DOUBLE, "created_at"),
        _optional(JSON, "summary"),
        _optional(BYTES, "data"),
    )
    _create_index("studies", "project_id")
    _create_index("studies", "state")
    _create_table(
        "unit_indexes",
        _reference("project_id", "projects"),
        _required(INTEGER, "revision"),
        _required(ID, "last_item"),
        _required(JSON, "names"),
        _required(BYTES, "arrays"),
        key=["project_id"],
    )
    _create_table(
        "assessments",
        _reference("project_id", "projects"),
        _reference("round_id", "rounds"),
        _required(JSON, "renames"),
        _optional(INTEGER, "compared_with"),
        _required(INTEGER, "stop_items"),
        _optional(JSON, "trend"),
        _optional(DOUBLE, "timed", "hours_per_item"),
        key=["project_id"],
    )
    _create_table(
        "items",
        _reference("project_id", "projects"),
        _reference("import_id", "imports"),
        _required(INTEGER, "position", "version"),
        _optional(BIG_INTEGER, "merged_into"),
        _required(BIG_INTEGER, "fingerprint"),
        _required(DOUBLE, "lottery"),
        _required(TEXT, "role"),
        _required(BOOLEAN, "held_out"),
        _optional(TEXT, "chosen_by"),
        _required(INTEGER, "overlap", "vacancies"),
        _required(TEXT, "status"),
        _required(INTEGER, "label_revision"),
        _optional(JSON, "label", "source_id"),
        _optional(TEXT, "document"),
        _required(JSON, "tokens"),
        _optional(JSON, "tags"),
        _required(JSON, "extra"),
        unique=[["project_id", "position"]],
    )
    _create_partial_index(
        "ix_items_fresh_at_random", "items", ["project_id", "role", "lottery"], where="chosen_by IS NULL"
    )
    _create_partial_index(
        "ix_items_fresh_in_order", "items", ["project_id", "role", "position"], where="chosen_by IS NULL"
    )
    _create_index("items", "import_id")
    _create_index("items", "project_id", "fingerprint")
    _create_index("items", "project_id", "status", "role", "chosen_by")
    _create_partial_index(
        "ix_items_relabelled", "items", ["project_id", "label_revision"], where="label_revision > 0"
    )
    _create_partial_index("ix_items_vacant", "items", ["project_id", "id"], where="vacancies > 0")
    _create_table(
        "models",
        _reference("round_id", "rounds"),
        _required(BYTES, "content"),
        _optional(BYTES, "tallies"),
        key=["round_id"],
    )
    _create_table(
        "stop_predictions", _reference("round_id", "rounds"), _required(JSON, "labels"), key=["round_id"]
    )
    _create_table(
        "study_runs",
        _reference("study_id", "studies"),
        _required(TEXT, "key"),
        _required(BYTES, "content"),
        key=["study_id", "key"],
    )
    _create_table(
        "surveys",
        _reference("round_id", "rounds"),
        _required(INTEGER, "pool"),
        _required(JSON, "percents"),
        _optional(JSON, "report"),
        key=["round_id"],
    )
    _create_table(
        "uploads",
        _reference("import_id", "imports"),
        _required(INTEGER, "file", "part"),
        _required(BYTES, "content"),
        key=["import_id", "file", "part"],
    )
    _create_table(
        "word_blocks",
        _reference("project_id", "projects"),
        _reference("import_id", "imports"),
        _required(BYTES, "spelled", "folded", "arrays"),
    )
    _create_index("word_blocks", "import_id")
    _create_index("word_blocks", "project_id")
    _create_table(
        "comparisons",
        _reference("project_id", "projects"),
        _reference("item_id", "items"),
        _reference("user_id", "users"),
        _reference("other_id", "users", nullable=True, on_delete=None),
        _required(INTEGER, "people", "matched", "compared"),
        _optional(JSON, "confusion"),
    )
    _create_index("comparisons", "item_id")
    _create_index("comparisons", "project_id")
    _create_table(
        "item_versions",
        _reference("item_id", "items"),
        _required(INTEGER, "version"),
        _required(JSON, "tokens", "shown_to"),
        key=["item_id", "version"],
    )
    _create_table(
        "leases",
        _reference("project_id", "projects"),
        _reference("item_id", "items"),
        _reference("user_id", "users"),
        _required(TEXT, "state"),
        _required(DOUBLE, "expires_at"),
        _required(INTEGER, "round"),
        _required(JSON, "reasons"),
        _optional(JSON, "suggestion", "hints"),
        unique=[["item_id", "user_id"]],
    )
    _create_index("leases", "project_id", "state", "expires_at")
    _create_table(
        "placements",
        _reference("project_id", "projects"),
        _reference("item_id", "items", nullable=True, on_delete="SET NULL"),
        _required(INTEGER, "number"),
        _required(BOOLEAN, "dev"),
        unique=[["item_id"], ["project_id", "number"]],
    )
    _create_table(
        "queue",
        _reference("item_id", "items"),
        _reference("project_id", "projects"),
        _optional(INTEGER, "rank"),
        _required(JSON, "reasons"),
        _optional(JSON, "suggestion", "hints"),
        _reference("priority_id", "priorities", nullable=True, on_delete="SET NULL"),
        key=["item_id"],
    )
    _create_index("queue", "project_id", "priority_id")
    _create_index("queue", "project_id", "rank")
    _create_table(
        "remarks",
        _reference("project_id", "projects"),
        _reference("item_id", "items"),
        _reference("user_id", "users"),
        _required(TEXT, "kind"),
        _required(BOOLEAN, "open"),
        _required(TEXT, "comment"),
        _required(DOUBLE, "created_at"),
    )
    _create_index("remarks", "item_id")
    _create_index("remarks", "project_id")
    _create_table(
        "repairs",
        _reference("item_id", "items"),
        _optional(ID, "other_id"),
        _reference("user_id", "users"),
        _required(TEXT, "summary"),
        _required(BOOLEAN, "undone"),
        _required(JSON, "trace"),
    )
    _create_index("repairs", "item_id")
    _create_index("repairs", "other_id")
    _create_table(
        "suspects",
        _reference("project_id", "projects"),
        _reference("item_id", "items"),
        _required(INTEGER, "label_revision"),
        _required(TEXT, "state"),
        _optional(ID, "change_id"),
        _required(DOUBLE, "score"),
        _required(JSON, "edit", "reasons"),
    )
    _create_index("suspects", "item_id")
    _create_index("suspects", "project_id", "state")
    _create_table(
        "annotations",
        _reference("project_id", "projects"),
        _reference("item_id", "items"),
        _reference("user_id", "users", nullable=True, on_delete=None),
        _required(INTEGER, "revision", "item_version"),
        _required(TEXT, "kind"),
        _required(JSON, "label"),
        _optional(JSON, "suggestion"),
        _required(TEXT, "chosen_by"),
        _optional(INTEGER, "round"),
        _optional(DOUBLE, "seconds"),
        _optional(INTEGER, "cost"),
        _optional(BOOLEAN, "accepted"),
        _optional(INTEGER, "kept", "kept_of"),
        _required(DOUBLE, "created_at"),
        _reference("change_id", "changes", nullable=True),
        _reference("repair_id", "repairs", nullable=True),
        _required(BOOLEAN, "guessed"),
        unique=[["item_id", "user_id", "revision"]],
    )
    _create_partial_index(
        "ix_annotations_carried", "annotations", ["repair_id"], where="repair_id IS NOT NULL"
    )
    _create_partial_index(
        "ix_annotations_changed", "annotations", ["change_id"], where="change_id IS NOT NULL"
    )
    _create_index("annotations", "project_id", "user_id", "revision")


def _required(kind: TypeEngine[Any], *names: str) -> Columns:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: TypeEngine[Any], *names: str) -> Columns:
    return [sa.Column(name, kind, nullable=True) for name in names]


def _reference(
    name: str, parent: str, *, nullable: bool = False, on_delete: str | None = "CASCADE"
) -> Columns:
    """A column for which `_create_table` makes a foreign key."""
    return [sa.Column(name, ID, nullable=nullable, info={"parent": parent, "on_delete": on_delete})]


def _create_table(
    table: str, *groups: Columns, key: Sequence[str] = (), unique: Sequence[Sequence[str]] = ()
) -> None:
    """Without a `key`, the table begins with an `id` that is never given twice."""
    columns = [column for group in groups for column in group]
    foreign_keys = [
        sa.ForeignKeyConstraint(
            [column.name],
            [f"{column.info['parent']}.id"],
            name=f"fk_{table}_{column.name}",
            ondelete=column.info["on_delete"],
        )
        for column in sorted(columns, key=lambda column: column.name)
        if column.info
    ]
    op.create_table(
        table,
        *([] if key else _required(ID, "id")),
        *columns,
        *foreign_keys,
        sa.PrimaryKeyConstraint(*(key or ["id"]), name=f"pk_{table}"),
        *(sa.UniqueConstraint(*names, name="_".join(["uq", table, *names])) for names in unique),
        sqlite_autoincrement=not key,
    )


def _create_index(table: str, *columns: str) -> None:
    op.create_index("_".join(["ix", table, *columns]), table, list(columns))


def _create_partial_index(name: str, table: str, columns: list[str], *, where: str) -> None:
    op.create_index(name, table, columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))

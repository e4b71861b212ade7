"""The ledger: every annotation belongs to a change. Also, jobs count their attempts in one table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import sqlalchemy as sa
from alembic import op
from alembic.operations import BatchOperations

from skimcoat.app.services.ledger.entries import Entry
from skimcoat.migrations.ledger_upgrade import SMALL_TABLES, LedgerUpgrade, Row

revision = "0004"
down_revision = "0003"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_JSON = sa.JSON(none_as_null=True)
_BATCH_SIZE = 2000
_DROPPED = {
    "projects": ("renames", "curve_revision", "attempts", "training_since", "error"),
    "imports": ("attempts",),
    "items": ("held_out",),
    "assessments": ("renames",),
    "checks": ("attempts", "error"),
    "studies": ("attempts",),
}


def upgrade() -> None:
    _add()
    connection, tables = op.get_bind(), sa.MetaData()
    tables.reflect(connection)
    for table in tables.tables.values():
        for column in table.c:
            column.type = _JSON if isinstance(column.type, sa.JSON) else column.type
    last = connection.scalar(sa.select(sa.func.max(tables.tables["changes"].c.id))) or 0
    change_ids = count(last + 1)
    for project in connection.execute(sa.select(tables.tables["projects"])).mappings().all():
        _Project(connection, tables.tables, dict(project)).upgrade(change_ids)
    if connection.dialect.name == "postgresql":
        op.execute(f"SELECT setval(pg_get_serial_sequence('changes', 'id'), {next(change_ids)})")
    _drop()


def _required(name: str, kind: Any, default: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=default)


def _owner(table: str, name: str, parent: str, **options: Any) -> sa.Column[int]:
    key = sa.ForeignKey(f"{parent}.id", ondelete="CASCADE", name=f"fk_{table}_{name}")
    return sa.Column(name, _ID, key, **{"nullable": False, **options})


def _altering(table: str) -> AbstractContextManager[BatchOperations]:
    return op.batch_alter_table(table, table_kwargs={"sqlite_autoincrement": True})


def _partial_index(name: str, table: str, column: str) -> None:
    where = sa.text(f"{column} IS NOT NULL")
    op.create_index(name, table, [column], sqlite_where=where, postgresql_where=where)


def _add() -> None:
    added = {
        "projects": [_required("label_history", _JSON, "[]"), _required("last_round", sa.Integer, "0")],
        "imports": [_required(name, sa.Integer, "0") for name in ("disputed", "updated", "names_version")],
        "items": [
            _required("claim", sa.Text, "pool"),
            sa.Column("prediction", _JSON),
            sa.Column("own_fields", _JSON),
            sa.Column("draw", sa.BigInteger),
        ],
        "repairs": [_required("version", sa.Integer, "1"), sa.Column("change_id", _ID)],
        "assessments": [_required("names_version", sa.Integer, "0")],
        "rounds": [
            _required("task", sa.Text, ""),
            _required("names_version", sa.Integer, "0"),
            _required("on_curve", sa.Boolean, sa.true()),
            sa.Column("trained_on", _JSON),
        ],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)
    with _altering("changes") as changes:
        changes.alter_column("user_id", nullable=True)
        changes.add_column(_required("live", sa.Boolean, sa.true()))
        changes.add_column(sa.Column("step", sa.Integer))
        changes.add_column(_owner("changes", "import_id", "imports", nullable=True))
    for index in ("ix_annotations_changed", "ix_annotations_carried"):
        op.drop_index(index, "annotations")
    with _altering("annotations") as annotations:
        annotations.drop_constraint("uq_annotations_item_id_user_id_revision")
        annotations.alter_column("label", nullable=True)
        annotations.add_column(_required("names_version", sa.Integer, "0"))
        annotations.add_column(_required("corrects", sa.Boolean, sa.false()))
        for name, kind in (
            ("patches", _JSON),
            ("prediction", _JSON),
            ("source_id", sa.Text()),
            ("source_change_id", _ID),
        ):
            annotations.add_column(sa.Column(name, kind))
    op.create_index("ix_annotations_item_id_user_id", "annotations", ["item_id", "user_id"])
    op.create_table(
        "copies",
        sa.Column("id", _ID),
        *(_owner("copies", f"{parent}_id", f"{parent}s") for parent in ("project", "import", "item")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("item_version", "position")),
        sa.Column("claim", sa.Text, nullable=False),
        sa.Column("attached", sa.Boolean, nullable=False),
        _required("updates", sa.Boolean, sa.false()),
        sa.Column("source_id", _JSON),
        sa.Column("document", sa.Text),
        sa.Column("tags", _JSON),
        sa.Column("extra", _JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_copies"),
        sqlite_autoincrement=True,
    )
    for names in (["import_id"], ["item_id"], ["project_id", "position"]):
        op.create_index(f"ix_copies_{'_'.join(names)}", "copies", names)
    op.create_table(
        "jobs",
        _owner("jobs", "project_id", "projects"),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("started_at", sa.Double),
        sa.Column("error", sa.Text),
        sa.PrimaryKeyConstraint("project_id", "kind", name="pk_jobs"),
    )
    for job, table, key in (("round", "projects", "id"), ("mistakes", "checks", "project_id")):
        op.execute(
            f"INSERT INTO jobs SELECT {key}, '{job}', 0, NULL, error FROM {table} WHERE error IS NOT NULL"
        )
    # An import that was under way starts again.
    op.execute(
        "DELETE FROM annotations WHERE item_id IN "
        "(SELECT items.id FROM items JOIN projects ON import_id = importing)"
    )
    for table in ("items", "word_blocks"):
        op.execute(f"DELETE FROM {table} WHERE import_id IN (SELECT importing FROM projects)")


def _drop() -> None:
    for table, names in _DROPPED.items():
        for name in names:
            op.drop_column(table, name)
    with _altering("annotations") as annotations:
        annotations.drop_column("repair_id")
        annotations.alter_column("change_id", nullable=False)
    with _altering("repairs") as repairs:
        for name in ("user_id", "summary", "undone"):
            repairs.drop_column(name)
        repairs.alter_column("change_id", nullable=False)
        repairs.create_foreign_key(
            "fk_repairs_change_id", "changes", ["change_id"], ["id"], ondelete="CASCADE"
        )
    for name in ("old", "new", "place"):
        op.drop_column("changes", name)
    op.drop_index("ix_changes_project_id", "changes")
    op.create_index("ix_changes_project_id_kind", "changes", ["project_id", "kind"])
    _partial_index("ix_changes_imports", "changes", "import_id")
    op.create_index("ix_annotations_change_id", "annotations", ["change_id"])
    _partial_index("ix_annotations_copied", "annotations", "source_change_id")
    op.create_index("ix_repairs_change_id", "repairs", ["change_id"])
    # A test item that was set aside used to stay in this total.
    op.execute(
        "UPDATE projects SET test_items = (SELECT count(*) FROM items WHERE project_id = projects.id "
        "AND status IN ('labelled', 'disputed') AND chosen_by = 'test')"
    )


@dataclass(frozen=True)
class _Project:
    connection: sa.Connection
    tables: Mapping[str, sa.Table]
    row: Row

    def upgrade(self, change_ids: Iterator[int]) -> None:
        small = {name: self._read(name) for name in SMALL_TABLES}
        old_changes = len(small["changes"])
        upgrade = LedgerUpgrade(
            self.row, small, self._read("remarks"), self._read("item_versions"), self._items, change_ids
        )
        self._update("changes", upgrade.changes[:old_changes], "step")
        self._insert("changes", upgrade.changes[old_changes:])
        converted = upgrade.items()
        while batch := list(islice(converted, _BATCH_SIZE)):
            annotations = [row for each in batch for row in each.annotations]
            self._insert("changes", [row for each in batch for row in each.changes])
            self._insert("copies", [row for each in batch for row in each.copies])
            self._update("items", [each.item for each in batch], "claim")
            self._update("annotations", [row for row in annotations if row["id"]], *Entry._fields[:-1])
            self._insert(
                "annotations",
                [{name: row[name] for name in row.keys() - {"id"}} for row in annotations if not row["id"]],
            )
        with_model = {row["round_id"] for row in self._read("models", "round_id")}
        upgrade.finish([row["number"] for row in small["rounds"] if row["id"] in with_model])
        self._update("projects", [self.row], "label_history", "last_round")
        self._update("imports", small["imports"], "names_version")
        self._update("repairs", small["repairs"], "change_id", "version", "trace")
        self._update("rounds", small["rounds"], "task", "names_version", "on_curve", "trained_on")
        self._update("assessments", small["assessments"], "names_version")

    def _read(self, name: str, *columns: str) -> list[Row]:
        table = self.tables[name]
        query = sa.select(*table.c[columns]) if columns else sa.select(table)
        if "project_id" not in table.c:
            parent = self.tables["rounds" if "round_id" in table.c else "items"]
            query, table = query.join_from(table, parent).order_by(*table.primary_key), parent
        query = query.where(table.c.project_id == self.row["id"]).order_by(*table.primary_key)
        return list(map(dict, self.connection.execute(query).mappings()))

    def _items(self) -> Iterator[tuple[Row, list[Row]]]:
        items, annotations = self.tables["items"], self.tables["annotations"]
        ids = self.connection.scalars(
            sa.select(items.c.id).filter_by(project_id=self.row["id"]).order_by(items.c.id)
        ).all()
        for start in range(0, len(ids), _BATCH_SIZE):
            some, rows = ids[start : start + _BATCH_SIZE], defaultdict(list)
            for row in self.connection.execute(
                sa.select(annotations).where(annotations.c.item_id.in_(some)).order_by(annotations.c.id)
            ).mappings():
                rows[row["item_id"]].append(dict(row))
            for item in (
                self.connection.execute(sa.select(items).where(items.c.id.in_(some)).order_by(items.c.id))
                .mappings()
                .all()
            ):
                yield dict(item), rows[item["id"]]

    def _insert(self, name: str, rows: Sequence[Row]) -> None:
        if rows:
            self.connection.execute(sa.insert(self.tables[name]).values(project_id=self.row["id"]), rows)

    def _update(self, name: str, rows: Sequence[Row], *columns: str) -> None:
        table = self.tables[name]
        [key] = table.primary_key
        if values := [{"key": row[key.name]} | {column: row[column] for column in columns} for row in rows]:
            self.connection.execute(sa.update(table).where(key == sa.bindparam("key")), values)

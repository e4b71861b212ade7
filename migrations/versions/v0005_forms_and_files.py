"""Sent forms, and further additions. Each function makes one."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    _add_submissions()
    _add_replies()
    _add_queue_marks()
    _let_invitations_admit_several()
    _drop_people_from_comparisons()
    _add_publication()
    _add_token_rules()
    _add_transfers()
    _add_label_details()


def _add_label_details() -> None:
    op.add_column("projects", sa.Column("label_details", sa.JSON(), nullable=False, server_default="{}"))


def _add_submissions() -> None:
    op.create_table(
        "submissions",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("answer", sa.Text()),
        sa.PrimaryKeyConstraint("digest", name="pk_submissions"),
    )
    op.create_index("ix_submissions_created_at", "submissions", ["created_at"])


def _add_replies() -> None:
    op.add_column("remarks", sa.Column("replies_to", sa.BigInteger().with_variant(sa.Integer(), "sqlite")))
    op.add_column("remarks", sa.Column("unread", sa.Boolean, nullable=False, server_default=sa.false()))


def _add_queue_marks() -> None:
    op.add_column("leases", sa.Column("asked_at", sa.Double, nullable=False, server_default="0"))
    op.add_column("items", sa.Column("second_opinion", sa.Boolean, nullable=False, server_default=sa.false()))


def _add_publication() -> None:
    for name, kind, default in (
        ("language", sa.Text(), ""),
        ("licence", sa.Text(), ""),
        ("authors", sa.JSON(none_as_null=True), "[]"),
        ("citation", sa.Text(), ""),
        ("dev_share", sa.Double(), "0.1"),
        ("test_share", sa.Double(), "0"),
    ):
        op.add_column("projects", sa.Column(name, kind, nullable=False, server_default=default))


def _add_token_rules() -> None:
    for name in ("keep_hyphens", "keep_apostrophes"):
        op.add_column("projects", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("projects", sa.Column("abbreviations", sa.JSON(), nullable=False, server_default="[]"))


def _add_transfers() -> None:
    key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "transfers",
        sa.Column("id", key, nullable=False),
        sa.Column("project_id", key),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("options", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("stage", sa.Text()),
        sa.Column("progress", sa.Double()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("result", sa.JSON(none_as_null=True)),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], "fk_transfers_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_transfers"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "transfer_parts",
        sa.Column("transfer_id", key, nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["transfer_id"], ["transfers.id"], "fk_transfer_parts_transfer_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("transfer_id", "part", name="pk_transfer_parts"),
    )


def _let_invitations_admit_several() -> None:
    maker = sa.ForeignKey("credentials.id", ondelete="CASCADE", name="fk_invitations_token_id")
    with op.batch_alter_table("invitations", table_kwargs={"sqlite_autoincrement": True}) as invitations:
        invitations.add_column(sa.Column("people", sa.Integer(), nullable=False, server_default="1"))
        invitations.add_column(sa.Column("accepted_by", sa.JSON(), nullable=False, server_default="[]"))
        invitations.add_column(
            sa.Column("token_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), maker)
        )


def _drop_people_from_comparisons() -> None:
    with op.batch_alter_table("comparisons", table_kwargs={"sqlite_autoincrement": True}) as comparisons:
        comparisons.drop_column("people")

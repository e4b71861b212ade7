"""Sent forms, and further additions. Each function makes one."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    _add_submissions()
    _add_replies()
    _add_queue_marks()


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

"""What the pages and the editors need in order to say only what happened."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _add_replies()
    _add_queue_marks()


def _add_replies() -> None:
    op.add_column("remarks", sa.Column("replies_to", _ID))
    op.add_column("remarks", sa.Column("unread", sa.Boolean, nullable=False, server_default=sa.false()))


def _add_queue_marks() -> None:
    op.add_column("leases", sa.Column("asked_at", sa.Double, nullable=False, server_default="0"))
    op.add_column("items", sa.Column("second_opinion", sa.Boolean, nullable=False, server_default=sa.false()))

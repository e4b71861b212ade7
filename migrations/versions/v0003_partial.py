"""Whether a project takes partial labels."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("projects", sa.Column("partial", sa.Boolean(), nullable=False, server_default=sa.false()))

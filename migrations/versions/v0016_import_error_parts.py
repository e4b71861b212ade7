"""An import's error keeps the options that it names apart from its text."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    parts = sa.JSON(none_as_null=True)
    op.add_column("imports", sa.Column("error_parts", parts))
    imports = sa.table("imports", sa.column("id"), sa.column("error"), sa.column("error_parts", parts))
    failed = sa.select(imports.c.id, imports.c.error).where(imports.c.error.is_not(None))
    for import_id, error in op.get_bind().execute(failed).all():
        op.get_bind().execute(sa.update(imports).filter_by(id=import_id).values(error_parts=[error]))
    op.drop_column("imports", "error")

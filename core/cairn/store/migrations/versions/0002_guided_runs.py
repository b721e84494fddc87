"""A run keeps its last advice, can be found by its id, and can grow with its conversation."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("run", sa.Column("last_advice", sa.String(), nullable=False, server_default=""))
    op.add_column("run", sa.Column("thread", sa.String(), nullable=True))
    op.create_index(op.f("ix_run_thread"), "run", ["thread"])
    op.create_index(op.f("ix_run_source_id"), "run", ["source_id"])

"""A trace keeps an outline, so that spans which come later join its run."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_table(
        "trace",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("has_run", sa.Boolean(), nullable=False),
        sa.Column("outline", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name=op.f("fk_trace_project_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trace")),
        sa.UniqueConstraint("project_id", "key", name=op.f("uq_trace_project_id_key")),
    )
    op.create_index(op.f("ix_trace_project_id"), "trace", ["project_id"])
    op.create_index("ix_trace_waiting", "trace", ["project_id", "has_run", "created_at"])

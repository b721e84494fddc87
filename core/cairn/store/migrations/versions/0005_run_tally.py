"""Runs are counted as they are stored, and can be found by their task."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "tally",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("split", sa.String(32), nullable=False),
        sa.Column("success_mark", sa.Float(), nullable=False),
        sa.Column("runs", sa.Integer(), nullable=False),
        sa.Column("tasks", sa.Integer(), nullable=False),
        sa.Column("scored", sa.Integer(), nullable=False),
        sa.Column("successes", sa.Integer(), nullable=False),
        sa.Column("replayable", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name=op.f("fk_tally_project_id")),
        sa.PrimaryKeyConstraint("project_id", "split", name=op.f("pk_tally")),
    )
    op.create_index("ix_run_task", "run", ["project_id", "task_key", "score"])
    op.create_index("ix_run_name", "run", ["project_id", "source_id"])
    op.drop_index(op.f("ix_run_source_id"), "run")

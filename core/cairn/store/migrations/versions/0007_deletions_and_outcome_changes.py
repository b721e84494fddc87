"""A project knows when runs were last deleted, and a change of many outcomes can be undone."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column(
        "project", sa.Column("deletion_stamp", sa.Integer(), nullable=False, server_default="0")
    )
    op.create_table(
        "outcome_change",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("history_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("old", sa.Float(), nullable=True),
        sa.Column("new", sa.Float(), nullable=True),
        sa.ForeignKeyConstraint(
            ["project_id"], ["project.id"], name=op.f("fk_outcome_change_project_id")
        ),
        sa.ForeignKeyConstraint(
            ["history_id"], ["history.id"], name=op.f("fk_outcome_change_history_id")
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["run.id"], name=op.f("fk_outcome_change_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint(
            "project_id", "history_id", "run_id", name=op.f("pk_outcome_change")
        ),
    )
    op.create_index(op.f("ix_outcome_change_run_id"), "outcome_change", ["run_id"])

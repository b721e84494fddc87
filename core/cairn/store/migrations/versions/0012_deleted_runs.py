"""A run that was deleted by a search leaves a mark, so that no import brings it back."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "deleted_run",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("time", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["project_id"], ["project.id"], name=op.f("fk_deleted_run_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_deleted_run")),
    )
    op.create_index(op.f("ix_deleted_run_key"), "deleted_run", ["key"])
    op.create_index(op.f("ix_deleted_run_project_id"), "deleted_run", ["project_id"])

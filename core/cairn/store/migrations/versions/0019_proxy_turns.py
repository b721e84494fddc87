"""The proxy keeps the turns of its conversations, and counts its requests."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "request_count",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("delivery", sa.String(), nullable=False),
        sa.Column("requests", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["project.id"], name=op.f("fk_request_count_project_id")
        ),
        sa.PrimaryKeyConstraint("project_id", "day", "delivery", name=op.f("pk_request_count")),
    )
    op.create_table(
        "turn",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("history", sa.String(), nullable=False),
        sa.Column("time", sa.Float(), nullable=False),
        sa.Column("stamp", sa.Integer(), nullable=False),
        sa.Column("is_claimed", sa.Boolean(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name=op.f("fk_turn_project_id")),
        sa.PrimaryKeyConstraint("project_id", "thread", "number", "key", name=op.f("pk_turn")),
    )
    op.create_index("ix_turn_history", "turn", ["project_id", "history", "time"])
    op.create_index("ix_turn_key", "turn", ["project_id", "key", "time"])
    op.create_index("ix_turn_time", "turn", ["project_id", "time"])

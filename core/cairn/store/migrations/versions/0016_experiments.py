"""Experiments, the control group, each run's arm, and autopilot."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "autopilot",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("is_on", sa.Boolean(), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("stage", sa.String(32), nullable=False),
        sa.Column("job_id", sa.String(), nullable=False),
        sa.Column("scored_runs", sa.Integer(), nullable=False),
        sa.Column("cycle_starts", sa.Text(), nullable=False),
        sa.Column("note", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["project.id"], name=op.f("fk_autopilot_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_autopilot")),
    )
    op.create_index(op.f("ix_autopilot_project_id"), "autopilot", ["project_id"])
    op.create_table(
        "control_group",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("salt", sa.String(), nullable=False),
        sa.Column("shares", sa.Text(), nullable=False),
        sa.Column("usual_score", sa.Float(), nullable=False),
        sa.Column("wait_hours", sa.Float(), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["project_id"], ["project.id"], name=op.f("fk_control_group_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_control_group")),
    )
    op.create_index(op.f("ix_control_group_project_id"), "control_group", ["project_id"])
    op.create_table(
        "experiment",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("salt", sa.String(), nullable=False),
        sa.Column("shares", sa.Text(), nullable=False),
        sa.Column("usual_score", sa.Float(), nullable=False),
        sa.Column("wait_hours", sa.Float(), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("proposal_id", sa.Integer(), nullable=False),
        sa.Column("base_id", sa.Integer(), nullable=False),
        sa.Column("snapshot_id", sa.Integer(), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("evidence", sa.String(32), nullable=False),
        sa.Column("max_runs", sa.Integer(), nullable=False),
        sa.Column("until", sa.DateTime(timezone=True), nullable=False),
        sa.Column("is_full", sa.Boolean(), nullable=False),
        sa.Column("state", sa.String(32), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("result", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["base_id"], ["version.id"], name=op.f("fk_experiment_base_id")),
        sa.ForeignKeyConstraint(
            ["project_id"], ["project.id"], name=op.f("fk_experiment_project_id")
        ),
        sa.ForeignKeyConstraint(
            ["proposal_id"], ["proposal.id"], name=op.f("fk_experiment_proposal_id")
        ),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["snapshot.id"], name=op.f("fk_experiment_snapshot_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_experiment")),
    )
    op.create_index(op.f("ix_experiment_project_id"), "experiment", ["project_id"])
    op.create_table(
        "assignment",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("run_key", sa.String(), nullable=False),
        sa.Column("run_number", sa.Integer(), nullable=True),
        sa.Column("arm", sa.String(32), nullable=False),
        sa.Column("snapshot_id", sa.Integer(), nullable=True),
        sa.Column("by_client", sa.Boolean(), nullable=False),
        sa.Column("experiment_id", sa.Integer(), nullable=True),
        sa.Column("chance", sa.Float(), nullable=True),
        sa.Column("control_group_id", sa.Integer(), nullable=True),
        sa.Column("control_chance", sa.Float(), nullable=True),
        sa.ForeignKeyConstraint(
            ["control_group_id"], ["control_group.id"], name=op.f("fk_assignment_control_group_id")
        ),
        sa.ForeignKeyConstraint(
            ["experiment_id"], ["experiment.id"], name=op.f("fk_assignment_experiment_id")
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["project.id"], name=op.f("fk_assignment_project_id")
        ),
        sa.ForeignKeyConstraint(["run_number"], ["run.id"], name=op.f("fk_assignment_run_number")),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["snapshot.id"], name=op.f("fk_assignment_snapshot_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_assignment")),
        sa.UniqueConstraint("project_id", "run_key", name=op.f("uq_assignment_project_id_run_key")),
    )
    op.create_index(op.f("ix_assignment_control_group_id"), "assignment", ["control_group_id"])
    op.create_index(op.f("ix_assignment_experiment_id"), "assignment", ["experiment_id"])
    op.create_index(op.f("ix_assignment_project_id"), "assignment", ["project_id"])
    op.create_index(op.f("ix_assignment_run_number"), "assignment", ["run_number"])

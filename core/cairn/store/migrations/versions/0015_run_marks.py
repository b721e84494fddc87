"""Which runs were an evolution's trials, got advice, or have a model's score."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    for name in ("is_trial", "is_advised", "model_labelled"):
        op.add_column(
            "run", sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False)
        )
    op.add_column("run", sa.Column("changed_at", sa.DateTime(timezone=True), nullable=True))
    op.execute(
        "UPDATE run SET is_trial = true "
        'WHERE (project_id, source_id) IN (SELECT project_id, "key" FROM attempt)'
    )
    advised = sa.text(
        "UPDATE run SET is_advised = true "
        "WHERE last_advice != '' OR replace(steps, :none, '') LIKE :any"
    )
    op.execute(advised.bindparams(none='"advice":""', any='%"advice":"%'))
    op.create_index(
        "ix_run_outcome",
        "run",
        ["project_id", "is_trial", "version_id", "id", "score", "model_labelled", "is_advised"],
    )

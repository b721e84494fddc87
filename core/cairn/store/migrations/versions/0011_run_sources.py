"""A run remembers where it was read and what outcome its log gave, so an import can update it."""

import hashlib
from collections import Counter
from datetime import UTC

import sqlalchemy as sa
from alembic import op
from pydantic_core import to_json

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("run", sa.Column("source", sa.String(), nullable=True))
    op.add_column("run", sa.Column("identity", sa.String(), nullable=True))
    op.add_column("run", sa.Column("logged_score", sa.Float(), nullable=True))
    query = sa.text(
        "SELECT id, project_id, task_id, task, time, model, steps FROM run "
        "WHERE source_id IS NULL ORDER BY id"
    ).columns(time=sa.DateTime)
    seen, marks = Counter[tuple[int, str]](), []
    for row in op.get_bind().execute(query.execution_options(yield_per=500)):
        time = row.time and row.time.replace(tzinfo=row.time.tzinfo or UTC).timestamp()
        content = to_json([row.task_id, row.task, time, row.model]) + row.steps.encode()
        mark = hashlib.blake2b(content, digest_size=16).hexdigest()
        seen[row.project_id, mark] += 1
        marks.append({"id": row.id, "identity": f"{mark}-{seen[row.project_id, mark]}"})
    if marks:
        op.get_bind().execute(
            sa.text('UPDATE run SET "identity" = :identity WHERE id = :id'), marks
        )
    op.create_index("ix_run_source", "run", ["project_id", "source"])
    op.create_index("ix_run_identity", "run", ["project_id", "identity"])

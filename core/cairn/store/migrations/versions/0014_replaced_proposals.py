"""Which proposal replaced which, and which of a proposal's edits came from a refiner."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

_REPLACED = re.compile(r"(?:Amended|Brought up to date) as proposal (\d+)")


def upgrade() -> None:
    op.add_column(
        "proposal", sa.Column("refiner_edits", sa.Text(), server_default="[]", nullable=False)
    )
    op.add_column("proposal", sa.Column("replaced_by_id", sa.Integer(), nullable=True))
    connection = op.get_bind()
    query = sa.text("SELECT proposal_id, reason FROM history WHERE action = 'superseded'")
    for old, reason in connection.execute(query).all():
        if found := _REPLACED.fullmatch(reason):
            change = sa.text("UPDATE proposal SET replaced_by_id = :new WHERE id = :old")
            connection.execute(change, {"new": int(found[1]), "old": old})

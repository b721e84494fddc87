"""Removals and sign-outs that last. Earlier removals are read from the history."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_REMOVALS = """
    INSERT INTO member (created_at, project_id, address, role, removed_at)
    SELECT max(created_at), project_id, substr(subject, 13), 'viewer', max(created_at)
    FROM history
    WHERE action = 'revoked' AND substr(subject, 1, 12) = 'The role of ' AND NOT EXISTS (
        SELECT 1 FROM member
        WHERE member.project_id = history.project_id AND address = substr(subject, 13)
    )
    GROUP BY project_id, subject
"""
_MEMBERS_TOKENS = """
    UPDATE token SET by_sign_in = true WHERE EXISTS (
        SELECT 1 FROM member WHERE member.project_id = token.project_id AND address = issuer
    )
"""


def upgrade() -> None:
    op.create_table(
        "revocation",
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_revocation")),
    )
    op.create_table(
        "last_role",
        sa.Column("project_name", sa.String(), nullable=False),
        sa.Column("address", sa.String(), nullable=False),
        sa.Column("role", sa.String(32), nullable=True),
        sa.PrimaryKeyConstraint("project_name", "address", name=op.f("pk_last_role")),
    )
    op.add_column("member", sa.Column("removed_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column(
        "token", sa.Column("by_sign_in", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.execute(_REMOVALS)
    op.execute(_MEMBERS_TOKENS)

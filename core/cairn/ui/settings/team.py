"""A project's members and tokens."""

import streamlit as st

from cairn.store.access import MemberRow, TeamRole, TokenRow
from cairn.ui.sign_in import has_sign_in
from cairn.ui.widgets import announce, heading, literal, local_time, refusals
from cairn.workspace import team
from cairn.workspace.project import Project
from cairn.workspace.rights import Right

_ROLES = {
    TeamRole.AGENT: "Agent: gets advice and reports runs",
    TeamRole.VIEWER: "Viewer: sees everything",
    TeamRole.EXPERT: "Expert: also edits, imports and evolves",
    TeamRole.REVIEWER: "Reviewer: also approves and rolls back",
    TeamRole.ADMIN: "Admin: also sets models, agents and roles",
}


def show_team(project: Project) -> None:
    is_admin = project.may(Right.ADMINISTER)
    people, programs = st.columns(2, gap="large")
    with people:
        heading("Members", 2)
        if not has_sign_in():
            st.caption(
                "Nobody has to sign in here, so whoever uses this machine is an admin. "
                "These roles hold once sign-in is set up: see docs/deployment.md."
            )
        for member in team.members(project):
            _member(project, member, is_admin)
        if is_admin:
            _member_form(project)
    if is_admin:
        with programs:
            heading("API tokens", 2)
            st.caption("A token opens this project only. Agents use one with the API or the proxy.")
            for token in team.tokens(project):
                _token(project, token)
            _token_form(project)


def _member(project: Project, member: MemberRow, is_admin: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(member.address, width="stretch")
        st.badge(member.role.capitalize(), color="gray")
        if is_admin and st.button("Remove", key=f"member-{member.id}", type="tertiary"):
            with refusals():
                team.set_role(project, member.address, None)
                announce(f"Removed {member.address}, who was {member.role}.")
                st.rerun()


def _member_form(project: Project) -> None:
    with st.form(f"member-{project.id}"):
        address = st.text_input("Email address", placeholder="Or *@example.com for a whole domain")
        role = st.selectbox("Role", team.PEOPLES_ROLES, format_func=_ROLES.__getitem__)
        if st.form_submit_button("Give role", type="primary"):
            with refusals():
                team.set_role(project, address, role)
                st.rerun()


def _token(project: Project, token: TokenRow) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.text(token.name)
            st.caption(literal(f"From {token.issuer}, {local_time(token.created_at)}"))
        st.badge("Revoked" if token.revoked_at else token.role.capitalize(), color="gray")
        if not token.revoked_at:
            with st.popover("Revoke", type="tertiary", key=f"revoking-{token.id}"):
                if st.button("Revoke for good", key=f"token-{token.id}", type="primary"):
                    team.revoke_token(project, token.id)
                    st.rerun()


def _token_form(project: Project) -> None:
    if issued := st.session_state.pop("issued-token", None):
        st.success("Copy this token now. Cairn keeps only its hash.", icon=":material/key:")
        st.code(issued, None)
    with st.form(f"token-{project.id}"):
        name = st.text_input("Token name", placeholder="What will use it")
        role = st.selectbox("Token role", _ROLES, format_func=_ROLES.__getitem__)
        if st.form_submit_button("Issue token", type="primary"):
            with refusals():
                st.session_state["issued-token"] = team.issue_token(project, name, role)[1]
                st.rerun()

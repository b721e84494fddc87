"""A project's members and tokens."""

import streamlit as st

from cairn.records.team import TeamMember, TeamRole, TokenInfo
from cairn.ui.sign_in import has_sign_in
from cairn.ui.widgets import announce, heading, literal, local_time, refusals
from cairn.workspace.project import Project
from cairn.workspace.team import members
from cairn.workspace.team.rights import Bearer, Right

_NO_ACCESS = "No access"
_ROLES: dict[str, str] = {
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
        for member in members.members(project):
            _member(project, member, is_admin)
        for address in members.kept_out(project):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(address, width="stretch")
                st.badge(_NO_ACCESS, color="red")
        if is_admin:
            _member_form(project)
    if is_admin:
        with programs:
            heading("API tokens", 2)
            st.caption("A token opens this project only. Agents use one with the API or the proxy.")
            _token_form(project)
            lapsed = members.lapsed_tokens(project)
            for token in members.tokens(project):
                _token(project, token, token.id in lapsed)


def _member(project: Project, member: TeamMember, is_admin: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(member.address, width="stretch")
        st.badge(member.role.capitalize(), color="gray")
        if is_admin:
            with st.popover("Remove", type="tertiary", key=f"removing-{member.id}"):
                st.text(
                    "Any tokens that they issued are revoked too, and agents that use them stop."
                )
                if st.button("Remove now", key=f"member-{member.id}", type="primary"):
                    _set_role(project, member.address, None)


def _member_form(project: Project) -> None:
    with st.form(f"member-{project.id}"):
        address = st.text_input("Email address", placeholder="Or *@example.com for a whole domain")
        role = st.selectbox(
            "Role",
            [*members.PEOPLES_ROLES, _NO_ACCESS],
            format_func=lambda each: _ROLES.get(each, f"{_NO_ACCESS}, even if their domain has"),
        )
        if st.form_submit_button("Give role", type="primary"):
            _set_role(project, address, None if role == _NO_ACCESS else TeamRole(role))


def _set_role(project: Project, address: str, role: TeamRole | None) -> None:
    with refusals():
        revoked = members.set_role(project, address, role)
        if role is None:
            announce(f"Removed {address}.")
        for token in revoked:
            announce(f"Revoked the token “{token.name}”, which {token.issuer} issued.")
        st.rerun()


def _token(project: Project, token: TokenInfo, has_lapsed: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.text(token.name)
            st.caption(literal(f"From {token.issuer}, {local_time(token.created_at)}"))
        state = "Stopped: its issuer lost their role" if has_lapsed else token.role.capitalize()
        st.badge("Revoked" if token.revoked_at else state, color="gray")
        if not token.revoked_at:
            with st.popover("Revoke", type="tertiary", key=f"revoking-{token.id}"):
                if st.button("Revoke for good", key=f"token-{token.id}", type="primary"):
                    members.revoke_token(project, token.id)
                    st.rerun()


def _token_form(project: Project) -> None:
    """A form has its token before it is sent, so sending it twice issues one."""
    held = st.session_state.setdefault(f"tokens-{project.id}-{project.epoch}", {})
    stored = {token.digest: token for token in members.tokens(project)}
    if "next" not in held or Bearer.of(held["next"]).digest in stored:
        held.update(shown=held.get("next", ""), next=members.new_token())
    with st.form(f"token-{Bearer.of(held['next']).digest}"):
        name = st.text_input("Token name", placeholder="What will use it")
        role = st.selectbox("Token role", [*map(str, TeamRole)], format_func=_ROLES.__getitem__)
        is_sent = st.form_submit_button("Issue token", type="primary")
        if is_sent and (name or not held["shown"]):  # a slow second click finds the form empty
            with refusals():
                members.issue_token(project, name, TeamRole(role), held["next"])
                st.rerun()
    if (issued := stored.get(Bearer.of(held["shown"]).digest)) and not issued.revoked_at:
        told = f"Copy the token “{issued.name}” now. Cairn keeps only its hash."
        st.success(literal(told), icon=":material/key:")
        st.code(held["shown"], None)
        st.button("Hide it", on_click=held.update, kwargs={"shown": ""})

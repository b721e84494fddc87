"""Who is looking, and at which project. The address always says which."""

from dataclasses import replace
from threading import Event
from typing import NoReturn
from urllib.parse import unquote

import streamlit as st

from cairn.ui import sign_in
from cairn.workspace.project import Project, UserContext
from cairn.workspace.team.rights import UnknownCallerError
from cairn.workspace.workspace import process_context

NAME_COOKIE = "cairn_name"
ON_TOUR = Event()  # set by `cairn demo` alone, since the tour can empty the database
# One item of a list has a page of its own, so that the menu always leads back to the list.
DETAIL_PAGES = {"review": "proposal", "runs": "run", "experiment": "experiment"}


def user_context() -> UserContext:
    shared = process_context()
    if sign_in.has_sign_in():
        if address := sign_in.address():
            return shared.for_member(address, sign_in.fingerprint(st.user))
        raise UnknownCallerError("Sign in first.")
    remembered = unquote(st.context.cookies.get(NAME_COOKIE, ""))
    return replace(shared, person=st.session_state.get("person") or remembered or shared.person)


def project_name() -> str | None:
    names = user_context().names()
    name = st.query_params.get("project") or st.session_state.get("project")
    if name not in names:
        name = names[0] if names else None
    return name


def choose_project(name: str) -> None:
    st.session_state["project"] = name
    st.query_params.from_dict({"project": name})


def number_in_address(name: str) -> int | None:
    text = st.query_params.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else None


def link(page: str, project: Project, label: str, icon: str | None = None, **where: object) -> None:
    """`label` is Markdown."""
    st.page_link(_file(page, where), label=label, icon=icon, query_params=_address(project, where))


def go_to(page: str, project: Project, **where: object) -> NoReturn:
    st.switch_page(_file(page, where), query_params=_address(project, where))


def _file(page: str, where: dict[str, object]) -> str:
    return f"pages/{DETAIL_PAGES[page] if DETAIL_PAGES.get(page) in where else page}.py"


def _address(project: Project, where: dict[str, object]) -> dict[str, str]:
    return {"project": project.name} | {name: str(value) for name, value in where.items()}

"""What the rejection memory holds, and what it has saved."""

import streamlit as st

from cairn.text import count, shorten
from cairn.ui.session import link
from cairn.ui.widgets import bullets, literal, refusals, unless_allowed
from cairn.workspace.project import Project
from cairn.workspace.review import rejections, reviewing
from cairn.workspace.team.rights import Right

_MOST_SHOWN = 50
_MOST_EDITS = 8


def show_memory(project: Project) -> None:
    remembered = rejections.rejections(project)
    with st.container(horizontal=True):
        st.metric("Rejections in force", sum(each.stands for each in remembered), width=200)
        st.metric("Validations saved", rejections.validations_saved(project), width=200)
    st.caption(
        "An edit that was turned down is dropped before it costs a validation, even in other "
        "words. So is one that was inconclusive on the same graph and runs. The gate rejects "
        "edits together, so each may still be tried alone, and its rejections lapse when that "
        "part of the graph changes."
    )
    for each in remembered[:_MOST_SHOWN]:
        proposal = each.proposal
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                link("review", project, literal(shorten(each.title, 80)), proposal=proposal.id)
                state = "Lifted" if each.is_lifted else "In force" if each.stands else "Lapsed"
                st.badge(state, color="red" if each.stands else "gray")
                if each.stands and st.button(
                    "Lift",
                    key=f"lift-{proposal.id}",
                    type="tertiary",
                    **unless_allowed(project, Right.DECIDE),
                ):
                    with refusals():
                        reviewing.lift(project, proposal.id)
                        st.rerun()
            st.text(f"By {each.person or 'the gate'}: {each.reason}")
            more = len(each.sentences) - _MOST_EDITS
            bullets(
                each.sentences[:_MOST_EDITS] + [f"And {count(more, 'more edit')}."] * (more > 0)
            )
    if remembered[_MOST_SHOWN:]:
        st.caption(f"These are the newest {_MOST_SHOWN}. The history on the Review page has all.")

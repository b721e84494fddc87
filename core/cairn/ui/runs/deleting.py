"""Shows what a deletion will take, asks, and says what is left."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Lock

import streamlit as st

from cairn.errors import CairnError
from cairn.text import count, listed
from cairn.ui.widgets import bullets, literal, refusals, show_refusal, unless_allowed
from cairn.workspace.project import Project
from cairn.workspace.runs import deletion
from cairn.workspace.runs.deletion import DeletionPlan, DeletionReport
from cairn.workspace.runs.run_search import RunFilter
from cairn.workspace.team.rights import Right

_RUNS_SHOWN = 200
_LINES_IN_VIEW = 10


@dataclass
class _Offer:
    """A plan that is on show. Only that is deleted, and not a run that has come since."""

    plan: DeletionPlan
    everywhere: bool = False
    report: DeletionReport | None = None
    _lock: Lock = field(default_factory=Lock)

    def carry_out(self) -> DeletionReport:
        """Once. A second click starts a second script, which waits here for the first."""
        with self._lock:
            self.report = self.report or deletion.delete(self.plan, everywhere=self.everywhere)
            return self.report

    def finish(self) -> None:
        first, again = self.carry_out(), deletion.delete(self.plan, everywhere=self.everywhere)
        first.left, first.unfinished = again.left, again.unfinished


def delete_button(project: Project, label: str, which: RunFilter | Sequence[int]) -> None:
    """The Runs page carries the deletion out, in `show_deletion`."""
    if st.button(label, icon=":material/delete:", **unless_allowed(project, Right.ADMINISTER)):
        with refusals():
            with st.spinner("Looking for what goes"):
                offer = _Offer(deletion.plan(project, which))
            _ask(offer)


@st.dialog("What will be deleted", width="medium")
def _ask(offer: _Offer) -> None:
    plan, offer.everywhere = offer.plan, _preview(offer.plan)
    has_work = offer.everywhere or not plan.is_empty
    what = count(len(plan.numbers), "run") if plan.numbers or not has_work else "this"
    if st.button(f"Delete {what} for good", type="primary", disabled=not has_work):
        st.session_state[f"deleting-{plan.project.id}"] = offer
        st.rerun()


def is_being_deleted(project: Project, number: int) -> bool:
    offer = st.session_state.get(f"deleting-{project.id}")
    return offer is not None and number in offer.plan.numbers


def _preview(plan: DeletionPlan) -> bool:
    """Gives whether the text is to be blanked in what people wrote too."""
    lines = [*map(str, plan.listing(_RUNS_SHOWN))]
    if (more := len(plan.numbers) - _RUNS_SHOWN) > 0:
        lines.append(count(more, "more run"))
    for part in filter(None, (lines, plan.also)):
        with st.container(height=280 if len(part) > _LINES_IN_VIEW else "content", border=False):
            bullets(part)
    for note in plan.notes:
        st.caption(literal(note))
    everywhere = False
    if places := plan.traces.written_in:
        everywhere = st.checkbox(literal(f"Also blank the text in {listed(places)}"))
    st.caption(f"This cannot be undone. Advice is refitted without them. {plan.beyond_reach}")
    return everywhere


def show_deletion(project: Project) -> None:
    """Carries out one that was confirmed. What it left stays on the page until it is dismissed."""
    key = f"deleting-{project.id}"
    if (offer := st.session_state.get(key)) is None:
        return
    try:
        with st.spinner("Deleting"):
            report = offer.carry_out()
    except CairnError as refusal:
        show_refusal(refusal)
        st.session_state.pop(key, None)
        return
    if not report.warnings:
        st.toast(str(report), duration=6)
        st.session_state.pop(key, None)
        return
    st.warning(literal(" ".join([str(report), *report.warnings])))
    with st.container(horizontal=True):
        if report.unfinished:
            st.button("Finish the deletion", on_click=offer.finish)
        st.button("Dismiss", on_click=st.session_state.pop, args=(key, None))

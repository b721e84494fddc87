"""Links to runs, for every page that cites some, and the button that leads to a proposal."""

from collections.abc import Callable, Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cairn.runs.model import Run, mark_of, succeeded
from cairn.runs.stage_paths import StagePath
from cairn.text import shorten
from cairn.ui import session
from cairn.ui.widgets import announce, literal, refusals, unless_allowed
from cairn.workspace.project import Project
from cairn.workspace.review.proposing import Submitted
from cairn.workspace.team.rights import Right

OUTCOMES = {
    True: ("Succeeded", ":material/check_circle:"),
    False: ("Failed", ":material/cancel:"),
    None: ("Outcome unknown", ":material/help:"),
}
_A_PAGE, _EXAMPLES_A_PAGE = 8, 5


def run_links(project: Project, listed: Sequence[Run], length: int = 60) -> None:
    mark = project.settings().success_mark
    with st.container(gap=None):
        for run in listed:
            outcome, icon = OUTCOMES[succeeded(run.score, mark)]
            about = shorten(run.task or arrows([str(c.tool) for c in run.calls[:20]]), length)
            label = literal(
                f"Run {run.number}, {outcome.lower()}{mark_of(run.model_labelled)}: {about}"
            )
            session.link("runs", project, label, icon, run=run.number)


def path_links(project: Project, stage_paths: Sequence[StagePath], key: str) -> None:
    """A page at a time."""
    pages, place = (len(stage_paths) - 1) // _A_PAGE + 1, st.container()
    page = st.pagination(pages, key=f"{key}-{pages}") if pages > 1 else 1
    with place:
        run_links(project, [c.run for c in stage_paths[(page - 1) * _A_PAGE : page * _A_PAGE]], 55)


def step_links(project: Project, examples: Sequence[tuple[Run, int]], key: str) -> None:
    """Each opens a run at the step with that index. A page at a time."""
    pages, place = (len(examples) - 1) // _EXAMPLES_A_PAGE + 1, st.container(gap=None)
    page = st.pagination(pages, key=f"examples-{key}-{pages}") if pages > 1 else 1
    mark = project.settings().success_mark
    with place:
        for run, at in examples[(page - 1) * _EXAMPLES_A_PAGE : page * _EXAMPLES_A_PAGE]:
            label = f"Run {run.number}{mark_of(run.model_labelled)}, step {at + 1}"
            label = literal(f"{label}: {shorten(run.task, 60)}" if run.task else label)
            _, icon = OUTCOMES[succeeded(run.score, mark)]
            session.link("runs", project, label, icon, run=run.number, step=at + 1)


def onward_links(project: Project, run: Run, at: int, node: str | None) -> None:
    """To the replay just before the step with that index, and to a node in the Editor."""
    session.link("playground", project, "Replay", ":material/replay:", run=run.number, step=at + 1)
    if node:
        session.link("editor", project, "Editor", ":material/edit:", node=node)


def propose_button(
    project: Project,
    label: str,
    key: str,
    act: Callable[[], Submitted],
    barred_by: str = "",
    answer_in: DeltaGenerator | None = None,
) -> None:
    state = (
        {"disabled": True, "help": barred_by} if barred_by else unless_allowed(project, Right.EDIT)
    )
    if st.button(label, key=f"propose-{key}", icon=":material/rule:", **state):
        with answer_in or st.container(), refusals(), st.spinner("Proposing"):
            submitted = act()
            if submitted.proposal_id:
                announce(str(submitted))
                session.go_to("review", project, proposal=submitted.proposal_id)
            announce(str(submitted) if submitted.is_new else "The live graph already has this.")
            st.rerun()


def arrows(names: Sequence[str]) -> str:
    return " → ".join(names)

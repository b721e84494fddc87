"""The library of recurring successful sequences, by task type."""

from functools import partial

import streamlit as st

from cairn.runs.health import decline
from cairn.runs.workflows import MIN_SUPPORT, TaskType, Workflow, find_workflows
from cairn.text import count, listed
from cairn.ui.runs.links import arrows, path_links, propose_button
from cairn.ui.widgets import heading, literal
from cairn.values import digest
from cairn.workspace.runs import run_analysis
from cairn.workspace.runs.run_analysis import Exploration

_MOST_TYPES, _SHOWN_AT_FIRST = 20, 2


def show(seen: Exploration) -> None:
    successes = sum(bool(stage_path.succeeded) for stage_path in seen.stage_paths)
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        support = st.slider(
            "Support: successful runs that must share a sequence",
            MIN_SUPPORT,
            max(10, min(successes // 2, 100)),
            width=420,
        )
        partly = st.checkbox("Also count partly successful runs, up to their first error")
    types = find_workflows(seen.stage_paths, support, partly=partly)
    if not any(kind.workflows for kind in types):
        st.info(
            f"These logs show no stable procedure: of {count(successes, 'successful run')}, "
            f"no {support} of one task type share a sequence of steps."
        )
        return
    for kind in [kind for kind in types if kind.workflows][:_MOST_TYPES]:
        with st.container(border=True):
            _task_type(seen, kind)
    if bare := [f"“{name_of(seen, kind)}”" for kind in types if not kind.workflows]:
        st.caption(literal(f"No workflow for {listed(bare[:_MOST_TYPES], 'or')}."))


def name_of(seen: Exploration, kind: TaskType) -> str:
    return seen.stage_mapper.name(kind.name) if kind.is_inferred else kind.name


def _task_type(seen: Exploration, kind: TaskType) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(name_of(seen, kind))
        st.caption(
            f"{'Task type inferred from the steps. ' * kind.is_inferred}{kind.success} succeeded."
            f"{'' if kind.is_stable else ' No stable procedure: most successes go their own way.'}",
        )
        key = digest([kind.name, kind.is_inferred])
        more = len(kind.workflows) > _SHOWN_AT_FIRST
        whole = more and st.toggle(f"Show {len(kind.workflows)}", key=f"all-{key}")
    for workflow in kind.workflows[: None if whole else _SHOWN_AT_FIRST]:
        is_default = workflow is kind.workflows[0] and kind.is_stable
        _workflow(seen, workflow, digest([key, workflow.path]), is_default)


def _workflow(seen: Exploration, workflow: Workflow, key: str, is_default: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.text(arrows([*map(seen.stage_mapper.name, workflow.path)]))
            fall = decline(workflow.stage_paths)
            st.caption(
                f"{':green-badge[Default plan] ' * is_default}Support {workflow.support:,}. "
                f"{workflow.success} of the runs that follow it succeeded."
                + (f" :orange-badge[Stale] {fall}." if fall else "")
            )
        if (its_runs := st.popover("Runs", key=f"runs-{key}", on_change="rerun")).open:
            with its_runs:
                path_links(seen.project, workflow.stage_paths[::-1], key)
        propose = partial(run_analysis.propose_workflow, seen, workflow)
        why = "Leave out the held-out runs first: they must not inspire edits."
        propose_button(seen.project, "Add to the graph", key, propose, why * seen.scope.held_out)

"""All runs: filter, search, page, and delete."""

from collections.abc import Sequence

import streamlit as st

from cairn.runs.model import Split
from cairn.text import count
from cairn.ui.runs.deleting import delete_button
from cairn.ui.runs.links import run_links
from cairn.ui.widgets import heading
from cairn.workspace.project import Project
from cairn.workspace.runs import run_records, run_search
from cairn.workspace.runs.run_search import Ending, RunFilter

_PAGE_SIZE = 20
_RUNS_FOR_CHOICES = 200  # the models and task types on offer are those of the latest runs


def show(project: Project) -> None:
    counts = run_records.counts(project)
    total = sum(each.runs for each in counts.values())
    labelled = run_records.count_labelled(project)
    wanted = _filters(project, has_labels=bool(labelled))
    listed, side = st.columns([5, 2])
    with side:
        heading(count(total, "run"), 2)
        st.caption("Split by task. Cairn learns from training runs; the others are held out.")
        st.table(
            {
                split.capitalize(): {
                    "Tasks": each.tasks,
                    "Runs": each.runs,
                    "Succeeded": each.successes,
                    "Failed": each.scored - each.successes,
                    "Unknown": each.runs - each.scored,
                }
                for split, each in counts.items()
            }
        )
        if labelled:
            st.caption(f"Model-labelled: {count(labelled, 'outcome')}.")
        label = "Delete all runs" if wanted == RunFilter() else "Delete the runs that match"
        delete_button(project, label, wanted)
    with listed:
        _page(project, wanted, total)


def _filters(project: Project, *, has_labels: bool) -> RunFilter:
    def choice(label: str, options: Sequence[str], *, typed: bool = False) -> str | None:
        return st.selectbox(
            label,
            list(options),
            None,
            str if typed else str.capitalize,
            key=f"filter-{label}-{project.id}",
            placeholder=label,
            label_visibility="collapsed",
            accept_new_options=typed,
            width=150,
            persist_state="session",
        )

    models, task_types = run_search.contexts(project, _RUNS_FOR_CHOICES)
    with st.container(horizontal=True, vertical_alignment="center"):
        fields = {
            "text": st.text_input(
                "Search",
                key=f"filter-text-{project.id}",
                type="search",
                placeholder="Search tasks, ids and steps",
                label_visibility="collapsed",
                persist_state="session",
            ),
            "ending": choice("Outcome", list(Ending)),
            "split": choice("Split", list(Split)),
            "tool": choice("Tool", [*run_records.seen_tools(project)][:500], typed=True),
            "model": choice("Model", models, typed=True) if models else None,
            "task_type": choice("Task type", task_types, typed=True) if task_types else None,
            "with_errors": st.checkbox(
                "With errors", key=f"filter-errors-{project.id}", persist_state="session"
            ),
            "model_labelled": has_labels
            and st.checkbox(
                "Model-labelled", key=f"filter-labelled-{project.id}", persist_state="session"
            ),
        }
    return RunFilter.model_validate(fields)


def _page(project: Project, wanted: RunFilter, total: int) -> None:
    """Matches are counted only a few pages ahead, since counting them all would read every run."""
    key = f"page-{project.id}-{total}-{hash(wanted)}"
    skipped = (st.session_state.get(key, 1) - 1) * _PAGE_SIZE
    ahead = run_search.matching(project, wanted, skipped, 5 * _PAGE_SIZE + 1)
    known = total if wanted == RunFilter() else skipped + len(ahead)
    if not ahead:
        st.info("No run matches. Clear a filter, or search for fewer words.")
        return
    run_links(project, run_records.by_numbers(project, ahead[:_PAGE_SIZE])[::-1], 110)
    is_more = wanted != RunFilter() and len(ahead) > 5 * _PAGE_SIZE
    with st.container(horizontal=True, vertical_alignment="center"):
        if known > _PAGE_SIZE:
            st.pagination((known - 1) // _PAGE_SIZE + 1, key=key, persist_state="session")
        last = skipped + len(ahead[:_PAGE_SIZE])
        st.caption(f"{skipped + 1:,} to {last:,} of {known:,}{' or more' * is_more}, newest first")

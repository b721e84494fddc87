"""The recall box: what is remembered in pursuit of a goal."""

from html import escape
from uuid import uuid4

import streamlit as st

from cairn.goals.model import MAX_DESCRIPTION
from cairn.goals.recall import ScoredExperience, recall, worth_exploring
from cairn.guidance.goal_backend import Note
from cairn.text import count, shorten
from cairn.ui.goals.view_model import GoalsViewModel
from cairn.ui.widgets import bullets, distinct, mirrored_choice, refusals
from cairn.workspace.goals import agent_goals, experiences

_MOST_SHOWN = 10
_MOST_OFFERED = 200
_OUTCOMES = {"No outcome": None, "Went well": 1.0, "Setback": 0.0}


def recall_box(view: GoalsViewModel) -> None:
    tab, goal = view.tab, view.selected
    with st.container(horizontal=True):
        query = st.text_input("Recall", placeholder="Anything")
        mirrored_choice(
            "In pursuit of",
            {"": "All active goals"} | view.names,
            goal.id if goal else "",
            lambda chosen: tab.jump_to(*filter(None, [chosen])),
        )
    found = recall(view.editor, view.experiences, query, [goal.id] if goal else None)
    plain = recall(view.editor, view.experiences, query, [])
    plain_ranks = {memory.experience.id: rank for rank, memory in enumerate(plain, 1)}
    if found:
        with_runs, shown = agent_goals.recalls_runs(tab.project), found[:_MOST_SHOWN]
        st.html("".join(_line(m, plain_ranks[m.experience.id], with_runs) for m in shown))
    else:
        st.caption("Nothing comes to mind. Finished runs and posted texts are recalled here.")
    with st.expander("Worth exploring"):
        curious = worth_exploring(view.editor, view.experiences)[:5]
        bullets([f"{shorten(g.description, 80)} ({curiosity:.2f})" for g, curiosity in curious])
    if not view.preview:
        with st.expander("Add an experience"):
            _new_experience(view)
        if found:
            with st.expander("Link an experience"):
                _links(view, found)


def _line(memory: ScoredExperience, plain_rank: int, with_runs: bool) -> str:
    if memory.goal and memory.distance:
        reach = f"{count(memory.distance, 'link')} from “{shorten(memory.goal.description, 40)}”"
    else:
        reach = "No goal is active" if memory.weight else "Too far to be recalled"
    note = f"{reach} · number {plain_rank} in plain search"
    if reason := agent_goals.withheld(memory.experience, with_runs):
        note += f" · {reason}"
    return (
        f'<div style="opacity:{1 if memory.weight else 0.55}"><div class="goal-line">'
        f"<span>{escape(shorten(memory.experience.text, 140))}</span><b>× {memory.weight:.1f}</b>"
        f'</div><div class="goal-note">{escape(note)}</div></div>'
    )


def _new_experience(view: GoalsViewModel) -> None:
    goals = (view.selected.id,) if view.selected else ()
    with st.form(f"experience-{view.tab.note_id}", border=False):
        text = st.text_input("What happened?", max_chars=MAX_DESCRIPTION)
        outcome = st.radio(
            "Outcome", list(_OUTCOMES), horizontal=True, label_visibility="collapsed"
        )
        label = "Add it to the chosen goal" if goals else "Add it"
        if st.form_submit_button(label) and text.strip():
            with refusals():
                note = Note(id=view.tab.note_id, text=text, outcome=_OUTCOMES[outcome], goals=goals)
                agent_goals.note(view.tab.project, note)
                view.tab.note_id = uuid4().hex
                st.rerun()


def _links(view: GoalsViewModel, found: list[ScoredExperience]) -> None:
    known = {each.id: each for each in view.experiences}
    texts = distinct({each.id: shorten(each.text, 70) for each in known.values()})
    offered = list(reversed(known))[:_MOST_OFFERED]
    offered = list(dict.fromkeys([*offered, *(m.experience.id for m in found[:_MOST_SHOWN])]))
    chosen = known[st.selectbox("Experience", offered, 0, texts.__getitem__)]
    current = view.editor.current_ids()
    with st.form(f"links-{chosen.id}", border=False):
        goals = list(dict.fromkeys(current[name] for name in chosen.goals if name in current))
        related = [other for other in chosen.related if other in known]
        others = [other for other in dict.fromkeys([*related, *offered]) if other != chosen.id]
        goals = st.multiselect("Bears on", list(view.names), goals, view.names.__getitem__)
        related = st.multiselect(
            "Goes with", others, [r for r in related if r in others], texts.__getitem__
        )
        if st.form_submit_button("Save the links"):
            with refusals():
                experiences.link(view.tab.project, chosen.id, goals, related)
                st.rerun()

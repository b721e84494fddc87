"""Shows one preview's advice, its size, and why each step ranks where it does."""

from statistics import fmean

import streamlit as st

from cairn.guidance.advice import NextStep
from cairn.runs.actors import USER
from cairn.runs.model import Step
from cairn.text import count, listed, shorten, slug
from cairn.ui import session
from cairn.ui.playground.stepping import PlaygroundState, step_name, typed_steps
from cairn.ui.widgets import heading, literal
from cairn.workspace.graphs.playground import AdvicePreview
from cairn.workspace.project import Project

_MOST_RANKED = 8
_MOST_BUTTONS = 3
_NOTICEABLE = 0.1
_TERMS = {
    "position": "what usually comes here",
    "history": "the steps so far",
    "task": "the task's words",
    "last result": "the last result",
    "conversation": "what the user has said",
    "heading": "the request fits its section's heading",
    "condition": "its condition",
    "precedent": "what the few successful runs on such tasks did",
    "recovery": "what successful runs did after this error",
    "rule": "a rule of the graph",
    "open fault": "the last result shows a problem",
    "reliability": "its record over all training runs",
    "prerequisite": "another step waits for it",
    "effect": "how like runs ended",
    "drawn path": "it skips a step that a person drew",
}
_OWN_TERMS = (
    "heading",
    "precedent",
    "condition",
    "open fault",
    "prerequisite",
    "rule",
    "drawn path",
)  # they say nothing of the other steps


def show_advice(
    project: Project, preview: AdvicePreview, shown_state: PlaygroundState, side: str
) -> None:
    advice = preview.advice
    if shown_state.replayed:
        _what_happened(preview, shown_state)
    else:
        _step_buttons(project, preview, side)
    size = count(len(advice.text.split()), "word")
    heading(
        f"Advice: {size}"
        + (f", {count(preview.usage.tokens, 'token')} to make" * bool(preview.usage.calls))
    )
    if preview.advisor.settings.use_model and not preview.advisor.model:
        session.link(
            "settings", project, "No guidance model is set, so this is the template", view="Models"
        )
    if advice.model_error:
        st.warning(literal(f"This did without its model. {advice.model_error}"))
    if advice.text:
        st.container(border=True).text(advice.text)
    else:
        st.caption("The agent is told nothing.")
    if advice.confidence <= 0.5:
        st.caption("The position is uncertain: the last step matched no tool of the graph.")
    if advice.next:
        heading("Why this order")
        for rank, step in enumerate(advice.next[:_MOST_RANKED], 1):
            with st.container(gap=None):
                name = shorten(step.label if step.node else step.title or step.label, 80)
                whose = " (the user's step)" * (step.actor == USER)
                st.markdown(f"**{literal(f'{rank}. {name}')}**{whose}")
                st.caption(literal(_why(preview, step)))
        if any(step.reasons for step in advice.next):
            with st.expander("The terms of each score"):
                st.dataframe([_terms(step) for step in advice.next], placeholder="")
    if preview.plan:
        heading("Preplay path")
        st.text(" → ".join(step.label for step in preview.plan))


def _what_happened(preview: AdvicePreview, shown_state: PlaygroundState) -> None:
    assert shown_state.replayed
    coming = shown_state.coming
    node = coming and preview.run_state.locate(coming)
    tool = slug(coming.tool or "") if coming else None
    ranks = [
        rank
        for rank, step in enumerate(preview.advice.next, 1)
        if (node and step.node == node.id)
        or (not step.node and (step.tool and slug(step.tool)) == tool)
    ]
    verdict = f"ranked {ranks[0]} here" if ranks else "not suggested here"
    st.text(f"What the run did next: {step_name(coming) if coming else 'finish'}, {verdict}.")
    if given := coming.advice if coming else shown_state.replayed.last_advice:
        with st.expander("What it was told at the time"):
            st.text(given)


def _step_buttons(project: Project, preview: AdvicePreview, side: str) -> None:
    steps = [step for step in preview.advice.next[:_MOST_BUTTONS] if step.tool]
    with st.container(horizontal=True, gap="xsmall"):
        for rank, step in enumerate(steps):
            st.button(
                literal(shorten(step.label, 40)),
                f"take-{side}-{rank}",
                icon=":material/play_arrow:",
                on_click=typed_steps(project).append,
                args=(_example_of(preview, step),),
            )


def _example_of(preview: AdvicePreview, step: NextStep) -> Step:
    """A call or a message that the step's node binds to."""
    node = preview.graph.node_by_id.get(step.node or "")
    if node and node.phrases and not node.tools:
        return Step(text=node.phrases[0], actor=step.actor)
    examples = (*node.patterns, *node.phrases) if node else ()
    return Step(tool=step.tool, arguments=examples[0] if examples else None, actor=step.actor)


def _why(preview: AdvicePreview, step: NextStep) -> str:
    """A term speaks for a step where it is above that of the others on offer."""
    leads = {
        name: step.reasons.get(name, 0) - fmean(s.reasons.get(name, 0) for s in preview.advice.next)
        for name in _TERMS
    } | {name: step.reasons.get(name, 0) for name in _OWN_TERMS}
    terms = sorted(leads.items(), key=lambda term: -abs(term[1]))
    helps = [_TERMS[name] for name, value in terms if value > _NOTICEABLE]
    hurts = [_TERMS[name] for name, value in terms if value < -_NOTICEABLE]
    record = preview.record_of(step)
    parts = [
        step.needs and f"Waits for {listed(step.needs)}.",
        preview.refusals.get(step.tool),
        *(step.evidence or preview.unclear_effects(step)),
        helps and f"For: {listed(helps)}.",
        hurts and f"Against: {listed(hurts)}.",
        record
        and f"Taken in {count(record.trials, 'training run')}, "
        f"with a mean score of {record.reward / record.trials:.2f}.",
    ]
    return " ".join(map(str, filter(None, parts))) or "No score sets it apart here."


def _terms(step: NextStep) -> dict[str, object]:
    terms = {name.capitalize(): round(step.reasons.get(name, 0.0), 2) for name in _TERMS}
    return {"Step": step.label, "Score": round(step.score, 2)} | terms

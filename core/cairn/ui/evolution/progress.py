"""One evolution: its progress while it runs, its curves and its rounds."""

from functools import partial

import streamlit as st

from cairn.gate import verdict_text
from cairn.records.evolutions import Progress
from cairn.text import count, listed, shorten, times
from cairn.ui.evolution import charts
from cairn.ui.evolution.report import report
from cairn.ui.review.verdict import outcome_badge
from cairn.ui.session import go_to, link
from cairn.ui.widgets import NO_TOOLBAR, bullets, heading, literal, refusals, unless_allowed
from cairn.workspace.evolution import evolutions
from cairn.workspace.evolution.evolutions import Evolution
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right


def show_evolution(project: Project, evolution_id: int) -> None:
    drawn = evolutions.get(project, evolution_id)

    # The charts wait for the next round: the job shares this process, and drawing them slows it.
    @st.fragment(run_every=1 if drawn.is_running else None)
    def follow() -> None:
        now = evolutions.get(project, evolution_id) if drawn.is_running else drawn
        if (now.is_running, len(now.rounds)) != (drawn.is_running, len(drawn.rounds)):
            st.rerun()
        _status(project, now)
        _spending(now)

    follow()
    _curves(project, drawn)
    _rounds(project, drawn)


def _status(project: Project, evolution: Evolution) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if evolution.is_running:
            st.progress(
                len(evolution.rounds) / (evolution.most_rounds + 1), literal(evolution.note)
            )
            if st.button("Cancel", **unless_allowed(project, Right.EDIT)):
                with refusals():
                    evolutions.cancel(project, evolution.id)
                    st.rerun()
        elif evolution.progress is Progress.FAILED:
            st.error(literal(evolution.note))
        else:
            st.text(f"{evolution.note}.")
            if waiting := sum(proposal.is_waiting for proposal in evolution.rounds):
                link(
                    "review", project, f"**Review {count(waiting, 'proposal')}**", ":material/rule:"
                )
        if not evolution.is_running:
            st.space("stretch")
            report_button(project, evolution.id)


def report_button(project: Project, evolution_id: int) -> None:
    st.download_button(
        "Download a report",
        partial(report, project, evolution_id),
        f"evolution-{evolution_id}.html",
        "text/html",
        help="One HTML file with the graph, the changes, the decisions and the curves.",
        icon=":material/download:",
        on_click="ignore",
    )


def _spending(evolution: Evolution) -> None:
    replies, spent = evolution.replies, evolution.spent
    if spent.runs or spent.model_calls:
        st.caption(f"{spent} {replies if replies.asked else ''}")
    problems = [f"No score in {count(n, 'run')}: {error}" for error, n in evolution.errors.items()]
    problems += [f"A reply was not used. {why}" for why in dict.fromkeys(replies.refusals)]
    if problems:
        failed = f"{count(spent.failed_runs, 'run')} with no score"
        unused = f"{len(replies.refusals)} of the model's replies not used"
        parts = [failed] * bool(spent.failed_runs) + [unused] * bool(replies.refusals)
        with st.expander(listed(parts), icon=":material/warning:"):
            bullets(problems)


def _curves(project: Project, evolution: Evolution) -> None:
    scores, side = st.columns([2, 1], gap="medium")
    with scores:
        clicked = st.plotly_chart(
            charts.score_chart(evolution),
            key=f"scores-{evolution.id}",
            on_select="rerun",
            selection_mode="points",
            config=NO_TOOLBAR,
        )
        for point in clicked["selection"]["points"]:
            if point.get("customdata"):
                go_to("review", project, proposal=point["customdata"][0])
        st.caption(
            "Click a point to open its proposal. Each round is drawn beside its base on the same "
            "tasks. The rounds share one error rate of 5%, so the bars of later effects are wider. "
            f"{evolution.evidence.kind.meaning}"
        )
    with side:
        st.plotly_chart(
            charts.size_chart(evolution), key=f"sizes-{evolution.id}", config=NO_TOOLBAR
        )
        if evolution.test_before and evolution.test_after:
            figure = charts.test_chart(evolution, evolution.test_before, evolution.test_after)
            st.markdown(f"**{evolution.effect_on_test}**")  # first: fit may fall as outcomes rise
            st.plotly_chart(figure, key=f"test-{evolution.id}", config=NO_TOOLBAR)
        counters = project.state()
        st.caption(
            "In this project the validation tasks have been used "
            f"{times(counters.validation_uses)}, "
            f"and the test tasks {times(counters.test_looks)}."
        )


def _rounds(project: Project, evolution: Evolution) -> None:
    if evolution.rounds:
        heading("Rounds", 2)
    with st.container(gap=None):
        for proposal in evolution.rounds:
            with st.container(horizontal=True, vertical_alignment="center"):
                link(
                    "review",
                    project,
                    literal(f"Round {proposal.round}: {shorten(proposal.title, 70)}"),
                    proposal=proposal.id,
                )
                outcome_badge(proposal)
                figures = verdict_text.figures(proposal.validation) if proposal.validation else ""
                st.caption(f"{figures} {proposal.status.capitalize()}.", width="content")

"""The Home page: where a project stands, and what to do next."""

from collections.abc import Iterator, Sequence

import streamlit as st

from cairn.records.alerts import Alert
from cairn.records.evolutions import Progress
from cairn.records.versions import Version
from cairn.text import count, shorten
from cairn.ui.canvas.component import show_canvas
from cairn.ui.canvas.scene import Scene
from cairn.ui.experiments.control import control_headline
from cairn.ui.outcomes import interval_bars, show_alert, show_outcomes
from cairn.ui.session import go_to, link, user_context
from cairn.ui.widgets import announce, heading, literal, local_time, refusals
from cairn.workspace.evolution import evolutions
from cairn.workspace.experiments import experiments
from cairn.workspace.graphs import drafts, live, overview
from cairn.workspace.graphs.overview import Trend
from cairn.workspace.monitoring import alerts, webhook
from cairn.workspace.monitoring.alerts import Observed
from cairn.workspace.project import Project
from cairn.workspace.review import proposals, proposing, reviewing
from cairn.workspace.runs import judge, run_records
from cairn.workspace.team.rights import Right

_STEPS = (
    (
        "1. Bring your logs",
        "Import what your agent did, and how each run ended.",
        "runs",
        "Import runs",
    ),
    (
        "2. Get a graph",
        "Draw a skeleton, bring a diagram, or learn it from the runs.",
        "editor",
        "Draw a graph",
    ),
    (
        "3. Improve it",
        "Let the runs propose edits, and review those that hold up.",
        "evolution",
        "Start an evolution",
    ),
)
Notice = tuple[str, Project, str, str, dict[str, object]]  # page, project, words, icon, where


def home_page(project: Project) -> None:
    run_count = sum(split.runs for split in run_records.counts(project).values())
    observed = alerts.observe(project)
    if version := live.version(project):
        _overview(project, version, run_count, observed)
        return
    _first_steps(project, run_count)
    with st.container(width=560):
        if observed.outcomes:
            show_outcomes(observed.outcomes, None)
        _attention(project, observed.alerts)


def _first_steps(project: Project, run_count: int) -> None:
    for column, (title, text, page, action) in zip(st.columns(3, border=True), _STEPS, strict=True):
        with column:
            heading(title, 2)
            st.write(text)
            link(page, project, action, ":material/arrow_forward:")
            if page == "runs" and run_count:
                st.success(f"{count(run_count, 'run')} imported.", icon=":material/check:")
            if page == "editor" and run_count:
                learn_button(project)


def learn_button(project: Project) -> None:
    why = (
        "Makes a graph of the tools and the usual moves in the training runs, and those that help."
    )
    if project.may(Right.EDIT) and st.button(
        "Learn from runs", icon=":material/auto_awesome:", help=why
    ):
        with refusals(), st.spinner("Learning from the training runs"):
            submitted = proposing.learn_from_runs(project)
            announce(str(submitted))
            if submitted.proposal_id:
                go_to("review", project, proposal=submitted.proposal_id)
            st.rerun()


def _overview(project: Project, version: Version, run_count: int, observed: Observed) -> None:
    graph = version.graph
    picture, side = st.columns([7, 3])
    with picture:
        scene = Scene(graph, layout=drafts.arrangement(project, graph))
        show_canvas(scene, f"live-{project.id}-{version.id}", "calc(100vh - 150px)")
    with side, st.container(key="home-side"):
        control_headline(project)
        if observed.outcomes:
            show_outcomes(observed.outcomes, version.number)
        _attention(project, observed.alerts)
        with st.container(border=True, gap="xxsmall"):
            heading(f"Version {version.number} is live", 2)
            st.text(shorten(version.reason, 120))
            st.caption(literal(f"{version.author}, {local_time(version.created_at)}"))
            size = f"{count(len(graph.nodes), 'node')}, {count(len(graph.edges), 'edge')}"
            link("editor", project, f"Edit the graph ({size})", ":material/edit:")
            label = count(run_count, "run") if run_count else "Import runs"
            link("runs", project, label, ":material/list:")
        with st.container(border=True, gap="xxsmall"):
            heading("On held-out tasks", 2)
            if trend := overview.trend(project, version):
                _trend(trend)
            else:
                st.caption("This version has no score on held-out tasks yet.")
            label = "Evolutions" if evolutions.every(project) else "**Start an evolution**"
            link("evolution", project, label, ":material/trending_up:")


def _trend(trend: Trend) -> None:
    interval_bars(
        (f"Version {n}", s.mean, s.interval, f"{s.mean * 100:.1f}", f"on {count(s.n, 'task')}")
        for n, s in trend.scores.items()
    )
    kind = trend.evidence.kind
    st.caption(
        f"{kind.score.capitalize()} on {trend.held_out} tasks ({trend.evidence}), with its 90% "
        f"interval. {literal(trend.effect)}",
        help=kind.meaning,
    )


def _attention(project: Project, raised: Sequence[Alert]) -> None:
    notices, by_habit = (
        [*_proposals(project), *_loose_ends(project)],
        live.ranks_by_habit_alone(project),
    )
    is_stale = by_habit or live.is_stale(project)
    if not (raised or notices or is_stale):
        return
    with st.container(border=True, gap="xxsmall", key="attention"):
        heading("Needs attention", 2)
        for alert in raised:
            show_alert(project, alert)
        for page, whose, words, icon, where in notices:
            link(page, whose, words, f":material/{icon}:", **where)
        if is_stale:
            st.caption(
                "The advice is ranked by what runs usually did. Refit it to rank by how they ended."
                if by_habit
                else "The runs have changed since the advice was last fitted to them."
            )
            if project.may(Right.DECIDE) and st.button("Refit the ranking"):
                with refusals(), st.spinner("Fitting"):
                    announce(f"Refitted on {count(live.refresh(project), 'training run')}.")
                    st.rerun()


def _proposals(project: Project) -> Iterator[Notice]:
    if yours := reviewing.waiting_for(project):
        yield "review", project, f"**{count(yours, 'proposal')} to review**", "rule", {}
    elif waiting := proposals.count_waiting(project):
        yield "review", project, f"{count(waiting, 'proposal')} with reviewers", "rule", {}
    for other in map(user_context().open, user_context().names()):
        if other.id != project.id and (yours := reviewing.waiting_for(other)):
            words = f"{count(yours, 'proposal')} to review in {literal(other.name)}"
            yield "review", other, words, "rule", {}


def _loose_ends(project: Project) -> Iterator[Notice]:
    for last in evolutions.every(project)[:1]:
        if last.progress is Progress.RUNNING:
            yield "evolution", project, f"Evolution {last.id} is running", "hourglass_top", {}
        if last.progress is Progress.FAILED:
            yield "evolution", project, f"**Evolution {last.id} failed**", "error", {}
    if project.may(Right.ADMINISTER) and webhook.is_failing(project):
        yield "settings", project, "**The webhook is failing**", "error", {"view": "Webhook"}
    if judge.is_in_trouble(project):
        yield "settings", project, "**The judge has stopped scoring**", "error", {"view": "Judge"}
    for tried in experiments.every(project)[:1]:
        if tried.is_running:
            words = f"Experiment {tried.id} is running"
            yield "experiment", project, words, "science", {"experiment": tried.id}
    if edits := overview.unpublished_edits(project):
        words = f"Your draft has {count(edits, 'unpublished edit')}"
        yield "editor", project, words, "edit_note", {}
    if unscored := sum(split.runs - split.scored for split in run_records.counts(project).values()):
        words = f"{count(unscored, 'run')} without an outcome"
        yield "runs", project, words, "help", {"view": "Outcomes"}

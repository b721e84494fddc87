"""What each step of the tour shows and says. Every figure is read from what was just computed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cairn.analysis.stage_mapper import mapped_steps
from cairn.gate import verdict_text
from cairn.graph.edits import diff
from cairn.graph.layout import edge_id
from cairn.graph.model import Edge
from cairn.graph.sentences import summarize
from cairn.palette import Tone
from cairn.records.experiments import ExperimentState
from cairn.runs.model import Run
from cairn.text import count, shorten
from cairn.ui.canvas.component import show_canvas
from cairn.ui.canvas.scene import Mark, Scene, change_scene
from cairn.ui.evolution import charts
from cairn.ui.evolution.progress import report_button
from cairn.ui.experiments.chart import difference_chart
from cairn.ui.experiments.page import arms_table, state_badge
from cairn.ui.goals import status_panels
from cairn.ui.goals.scene import goal_scene
from cairn.ui.goals.state import GoalsTabState
from cairn.ui.goals.view_model import GoalsViewModel
from cairn.ui.review.verdict import outcome_badge, show_verdict
from cairn.ui.runs.one_run import path_scene
from cairn.ui.session import link
from cairn.ui.tour import growth
from cairn.ui.welcome import open_example
from cairn.ui.widgets import NO_TOOLBAR, bullets, heading, literal
from cairn.workspace import examples, tour_experiment
from cairn.workspace.evolution import evolutions
from cairn.workspace.experiments import experiments
from cairn.workspace.goals import state
from cairn.workspace.graphs import live, versions
from cairn.workspace.review.proposals import Proposal
from cairn.workspace.runs import run_analysis
from cairn.workspace.tour import GOALS_PROJECT, Tour, TourStep

_REAL_RUNS = "real-model"
_ONWARD = ":material/arrow_forward:"
_FLAW = Mark(Tone.BAD, width=2.5)
_FLAWS = {
    edge_id(Edge(source="find_customer", target="get_order")): Mark(Tone.BAD, "1", width=2.5),
    edge_id(Edge(source="get_order", target="issue_refund")): Mark(Tone.BAD, "2", width=2.5),
}
_SECONDS_A_FRAME = 1.2
_MOST_REASONS = 3


@dataclass(frozen=True)
class StepView:
    """A step writes its words where it is called, and its picture beside them."""

    tour: Tour
    picture: DeltaGenerator

    def draw(self, scene: Scene, key: str) -> None:
        with self.picture:
            show_canvas(scene, f"tour-{key}", "calc(100vh - 140px)")


def _graph(view: StepView) -> None:
    project = view.tour.project
    view.draw(Scene(versions.get(project, 1).graph, _FLAWS, {"Flaw": _FLAW}), "graph")
    st.write(
        "This graph tells a support agent how to handle refunds. At each step, Cairn finds where "
        "the agent is and suggests what comes next. The agent is free to ignore it."
    )
    st.write("It looks reasonable, and has two flaws that Cairn is not told about:")
    st.write("1. Nobody verifies the customer.\n2. It pays before it checks the policy.")
    st.caption(
        "The graph is an illustration: no real expert drew it. The agent is a script in a sandbox. "
        "Every run and figure in this tour is computed now, on this machine, from a fixed seed."
    )
    link("editor", project, "Open it in the Editor", _ONWARD)


def _failure(view: StepView) -> None:
    st.write("Every step works in the end, and the log does not say what was wrong.")
    _run(view, view.tour.run_before)
    if cause := view.tour.cause:
        with st.container(border=True, gap="xxsmall"):
            st.markdown(f"**Why? {literal(cause.sentence)}**")
            st.caption(literal(f"Cairn found this in the agent's runs: {cause.evidence}"))
        link("runs", view.tour.project, "Open the causes", _ONWARD, view="Where runs fail")


def _success(view: StepView) -> None:
    st.write("The same request, the same agent and the same seed. Only the advice has changed.")
    _run(view, view.tour.run_after)
    st.caption("This is one training task. The evidence is the test score of the step before.")


def _run(view: StepView, run: Run) -> None:
    project = view.tour.project
    if version := run_analysis.version_for(project, run):
        mapped_run = mapped_steps(version.graph, run)
        view.draw(path_scene(version.graph, mapped_run, whole=True), f"run-{run.number}")
    with st.container(border=True, gap="xsmall"):
        st.text(run.task)
        calls = ((literal(s.tool or ""), literal(shorten(s.result, 44))) for s in run.steps)
        st.markdown("\n".join(f"1. **{tool}** :gray[{result}]" for tool, result in calls))
    if run.score:
        st.success(f"Succeeded, with a score of {run.score:g}.", icon=":material/check:")
    else:
        st.error("Failed, with a score of 0.", icon=":material/close:")
    link("runs", project, "Open the run, with the advice at each step", _ONWARD, run=run.number)


def _evolution(view: StepView) -> None:
    st.write(
        "In each round the agent works on training tasks, and a refiner compares its failures with "
        "its successes and proposes edits. The *gate* then tries them on tasks that were held out."
    )
    follow(view)
    if not view.tour.evolution.is_running:
        st.write("None of this reaches an agent by itself. What passed goes to a reviewer.")
        link("evolution", view.tour.project, "Open the evolution", _ONWARD)


def follow(view: StepView) -> None:
    """The evolution's rounds as they end, with the graph as the last passed one has it."""
    project, drawn = view.tour.project, view.tour.evolution

    @st.fragment(run_every=1 if drawn.is_running else None)
    def progress() -> None:
        now = evolutions.get(project, drawn.id)
        if (now.is_running, len(now.rounds)) != (drawn.is_running, len(drawn.rounds)):
            st.rerun()
        if now.is_running:
            st.progress(len(now.rounds) / (now.most_rounds + 1), literal(now.note))
        else:
            st.caption(literal(f"{now.note}. {count(now.spent.runs, 'simulated run')}."))

    final = drawn.round_base.base
    view.draw(change_scene(drawn.base.graph, final.graph), f"evolution-{final.id}")
    progress()
    for proposal in drawn.rounds:
        _round(proposal)


def _round(proposal: Proposal) -> None:
    with st.container(border=True, gap="xxsmall"):
        _title(f"Round {proposal.round}: {shorten(proposal.title, 36)}", proposal)
        if proposal.validation:
            st.caption(verdict_text.figures(proposal.validation) or "It changes wording alone.")


def _rejection(view: StepView) -> None:
    shortcut = view.tour.shortcut
    assert shortcut
    view.draw(change_scene(shortcut.base.graph, shortcut.candidate.graph), "shortcut")
    st.write(
        "Someone will want to drop the new step, to save the customer time. The refiner did not "
        "propose that, so the tour sends this edit itself, through the real gate."
    )
    _verdict(shortcut)
    words = st.text_input("Propose it again, in other words", "Saves the customer a step!", 200)
    edits, remembered = view.tour.repeat_shortcut(words)
    if remembered:
        st.info(
            f"Dropped by the rejection memory, which knows {len(remembered)} of its "
            f"{count(len(edits), 'edit')}. That cost no run.",
            icon=":material/block:",
        )
    else:
        st.warning("The rejection has been lifted, so this would go to the gate again.")
    link("review", view.tour.project, "Open the proposal", _ONWARD, proposal=shortcut.id)


def _approval(view: StepView) -> None:
    repair, evolution = view.tour.repair, view.tour.evolution
    # Approving a round takes the rounds that it builds on.
    rounds = [each for each in evolution.rounds if each.id <= repair.id]
    before, after = evolution.base.graph, repair.candidate.graph
    view.draw(change_scene(before, after), "repair")
    st.write("Agents get no change until a person approves it. You are the reviewer.")
    for proposal in rounds:
        _round(proposal)
    if repair.is_waiting:
        st.button("Approve", type="primary", icon=":material/check:", on_click=view.tour.approve)
    elif (now := live.required_version(view.tour.project).number) == repair.candidate.number:
        st.success(f"Approved. Version {now} is live.", icon=":material/check:")
    else:
        st.info(
            f"It went live as version {repair.candidate.number}, but version {now} is live now."
        )
    st.markdown(f"**{summarize(diff(before, after))}. Why:**")
    reasons = [line for each in rounds for line in each.rationale.splitlines()]
    bullets(sorted(reasons, key=lambda line: "fail" not in line)[:_MOST_REASONS])
    label = "Open the proposal, with all its evidence"
    link("review", view.tour.project, label, _ONWARD, proposal=repair.id)


def _verdict(proposal: Proposal) -> None:
    with st.container(border=True, gap="xxsmall"):
        _title(shorten(proposal.title, 50), proposal)
        show_verdict(proposal)


def _title(text: str, proposal: Proposal) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(literal(text))
        outcome_badge(proposal)


def _curve(view: StepView) -> None:
    evolution = view.tour.evolution
    view.picture.plotly_chart(charts.score_chart(evolution), height=600, config=NO_TOOLBAR)
    st.write(
        "Above is what each round gained on validation tasks, and below are the scores behind it. "
        "The gate stops as soon as it is sure, so a clear gain takes few tasks and has a wide "
        "interval."
    )
    if evolution.test_before and evolution.test_after:
        st.write("The figure to quote comes from test tasks, which had no say in any edit:")
        sides = (("Before", evolution.test_before), ("After", evolution.test_after))
        for column, (name, score) in zip(st.columns(2, border=True), sides, strict=True):
            column.metric(name, f"{score.mean:.1%}")
            low, high = score.interval
            column.caption(f"{low:.1%} to {high:.1%}, {count(score.n, 'task')}")
    st.caption(evolution.evidence.kind.meaning)
    report_button(view.tour.project, evolution.id)
    link("evolution", view.tour.project, "Open the evolution", _ONWARD, evolution=evolution.id)


def _experiment(view: StepView) -> None:
    project = view.tour.project
    found = tour_experiment.find(project)
    assert found
    tried = experiments.get(project, found.id)
    with view.picture:
        st.plotly_chart(difference_chart(tried, 440), config=NO_TOOLBAR)
        arms_table({"Live version": tried.live, "Candidate": tried.candidate})
    st.write(
        "A real refund cannot be run twice, so a real team tries an edit on a random share of its "
        "traffic. Here half of the simulated runs get one that sounds harmless: *send no message "
        "after a refund*."
    )
    with st.container(border=True, gap="xxsmall"):
        state_badge(tried)
        st.markdown(f"**{literal(tried.sentence)}**")
    if tried.state is ExperimentState.WORSE:
        st.write(
            f"Nobody had to watch. Cairn withdrew it after {count(tried.candidate.runs, 'run')} "
            "had got it, as soon as the band left zero, and remembers the rejection."
        )
    link("experiment", project, "Open the experiment", _ONWARD, experiment=tried.id)


def _growth(view: StepView) -> None:
    first, final = view.tour.evolution.base, view.tour.repair.candidate
    frames = growth.frames(first.graph, final.graph)
    is_playing, last = st.session_state.get("tour-playing", False), len(frames) - 1
    st.write(
        "Every change is a list of small edits, with an author and a reason. Drag the slider, or "
        "play the edits that were approved."
    )

    def play() -> None:
        st.session_state["tour-playing"] = not is_playing
        if not is_playing:
            st.session_state["tour-next-frame"] = st.session_state["tour-frame"] % last

    @st.fragment(run_every=_SECONDS_A_FRAME if is_playing else None)
    def player() -> None:
        if is_playing:
            if (due := st.session_state["tour-next-frame"]) > last:
                st.session_state["tour-playing"] = False
                st.rerun()
            st.session_state.update({"tour-frame": due, "tour-next-frame": due + 1})
        frame = st.slider("Edit", 0, last, key="tour-frame", label_visibility="collapsed")
        sentence, scene = frames[frame]
        heading(sentence)
        show_canvas(scene, "tour-growth", "calc(100vh - 232px)")

    with view.picture, st.container(gap="xxsmall"):
        player()
    label, icon = ("Pause", "pause") if is_playing else ("Play", "play_arrow")
    st.button(label, icon=f":material/{icon}:", on_click=play)
    st.write("Each version is kept. Any two can be compared, and one click rolls back.")
    compared = {"version": final.number, "against": first.number}
    link("review", view.tour.project, "Compare versions", _ONWARD, view="Versions", **compared)


def _goals(view: StepView) -> None:
    st.html(Path(status_panels.__file__).with_name("goals.css"))
    st.write(
        "A second graph holds what the agent is working towards. In this example a release is "
        "nearly due, and blocked by a hire."
    )
    editor = view.tour.goals(hired=st.toggle("The engineer is hired"))
    tab, graph = GoalsTabState(view.tour.user_context.open(GOALS_PROJECT)), editor.graph()
    view.draw(goal_scene(tab, graph, editor)[0], "goals")
    with st.container():
        status_panels.ranking(GoalsViewModel(tab, state.stored(tab.project), graph, editor))
    st.caption("The tour's date stands still, so these priorities are the same on any day.")
    link("goals", tab.project, "Open the goals", _ONWARD)
    st.write("That is the tour. To use your own agent, run `cairn serve`.")
    if st.button("See why a real model fails", help=examples.EXAMPLES[_REAL_RUNS].about):
        open_example(_REAL_RUNS)


STEPS: dict[TourStep, tuple[str, Callable[[StepView], None]]] = {
    TourStep.GRAPH: ("An expert draws a graph", _graph),
    TourStep.FAILURE: ("The agent fails, and Cairn says why", _failure),
    TourStep.EVOLUTION: ("Its runs propose a repair", _evolution),
    TourStep.REJECTION: ("The gate rejects a shortcut", _rejection),
    TourStep.APPROVAL: ("A reviewer approves the repair", _approval),
    TourStep.CURVE: ("The score, round by round", _curve),
    TourStep.SUCCESS: ("The same task, again", _success),
    TourStep.EXPERIMENT: ("An experiment stops a harmful edit", _experiment),
    TourStep.GROWTH: ("How the graph grew", _growth),
    TourStep.GOALS: ("Goals say what matters now", _goals),
}

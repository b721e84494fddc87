"""One run: its timeline beside its path on the graph and, if it failed, a run that did not."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import streamlit as st

from cairn.analysis.breaches import breaches
from cairn.analysis.stage_mapper import MappedStep, StageMapper, mapped_steps
from cairn.graph.layout import edge_id
from cairn.graph.model import Edge, Graph
from cairn.palette import Tone
from cairn.runs.model import Run, mark_of, succeeded
from cairn.runs.stage_paths import StagePath
from cairn.text import count, listed, shorten, times
from cairn.ui import session
from cairn.ui.canvas.component import show_canvas
from cairn.ui.canvas.scene import Mark, Scene, excerpt
from cairn.ui.home import learn_button
from cairn.ui.runs import failures
from cairn.ui.runs.deleting import delete_button, is_being_deleted
from cairn.ui.runs.links import OUTCOMES, onward_links, run_links
from cairn.ui.runs.timeline import show_steps
from cairn.ui.widgets import heading, literal, local_time, mirrored_choice
from cairn.workspace.experiments import assigning
from cairn.workspace.project import Project
from cairn.workspace.runs import outcomes, run_analysis, run_records

_TAKEN = Mark(Tone.ACTIVE, width=2.5)
_LEFT = Mark(Tone.UNSURE, width=2.5, dashed=True)
_LEGEND = {
    "Its path, by step": Mark(Tone.ACTIVE, "1", width=2.5),
    "Error": Mark(Tone.BAD, "!"),
    "Left the graph": _LEFT,
}
_SMALL_GRAPH = 10  # nodes that are legible in half a page
_MOST_NUMBERS, _MOST_TURNS = 3, 60


def run_page(project: Project, number: int) -> None:
    if is_being_deleted(project, number):
        session.go_to("runs", project)
    run = run_records.get(project, number)
    outcome = succeeded(run.score, project.settings().success_mark)
    _top_line(project, run, outcome)
    if outcome is not False:
        _timeline(project, run, above=290)
        return
    cause_place = st.container()
    timeline, beside = st.tabs(
        ["Timeline", "Beside a successful run"], key="tab", on_change="rerun", bind="query-params"
    )
    with timeline if timeline.open else beside:
        (_timeline if timeline.open else _comparison)(project, run)
    with cause_place:  # last, since the first search takes a moment
        failures.show_likeliest(project, run, _step_asked_for(run))


def _step_asked_for(run: Run) -> int | None:
    """Its index."""
    number = session.number_in_address("step")
    return number - 1 if number and number <= len(run.steps) else None


def _top_line(project: Project, run: Run, outcome: bool | None) -> None:
    number = run.number or 0
    facts = [
        f"{run.split} split",
        None if run.score is None else f"score {run.score:g}",
        run.id and f"id {shorten(run.id, 40)}",
        run.task_id and f"task {shorten(run.task_id, 40)}",
        run.model,
        local_time(run.time) if run.time else None,
        assigning.sentence(project, number),
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        session.link("runs", project, "All runs", ":material/arrow_back:")
        heading(OUTCOMES[outcome][0] + mark_of(run.model_labelled), 2)
        st.caption(literal(" · ".join(filter(None, facts))))
        scores = {"Succeeded": 1.0, "Failed": 0.0, "Outcome unknown": None}
        with st.popover("Change the outcome"):
            mirrored_choice(
                "Outcome",
                {name: name for name in scores},
                OUTCOMES[None if run.model_labelled else outcome][0],
                lambda name: outcomes.mark(project, number, scores[name], old=run.given_score),
                f"outcome-{number}",
            )
        delete_button(project, "Delete", [number])


def _timeline(project: Project, run: Run, above: int = 400) -> None:
    """`above` is the height that the rest of the page takes."""
    version = run_analysis.version_for(project, run)
    graph = version.graph if version else None
    mapped_run = mapped_steps(graph, run) if graph else []
    opened = _step_asked_for(run)
    steps, picture = st.columns(2)
    with steps, st.container(key="run-steps"):
        st.text(run.task or "The log gives no task.")
        show_steps(run, graph, mapped_run, opened)
    with picture:
        if version is None:
            st.info("Once the project has a graph, the run's path on it is shown here.")
            learn_button(project)
            return
        broken = len(breaches(version.graph.rules, run))
        whose = "which guided it" if version.id == run.version_id else "which is live now"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"On version {version.number}, {whose}. {_summary(mapped_run, broken)}")
            whole = len(version.graph.nodes) <= _SMALL_GRAPH or st.toggle("Whole graph")
            visited = mapped_run[: None if opened is None else opened + 1]
            node = next((m.node.id for m in reversed(visited) if m.node and m.step), None)
            onward_links(project, run, opened or 0, node)
        scene = path_scene(version.graph, mapped_run, whole=whole)
        show_canvas(scene, f"run-{run.number}-{whole}", f"max(320px, 100vh - {above}px)")


def _summary(mapped_run: Sequence[MappedStep], broken: int) -> str:
    numbers = {
        "left the graph": sum(mapped.left_graph for mapped in mapped_run),
        "broke a rule": broken,
        "looped": sum(mapped.looped for mapped in mapped_run),
        "met an error": sum(not mapped.step.ok for mapped in mapped_run if mapped.step),
    }
    events = [f"{what} {times(n)}" for what, n in numbers.items() if n]
    return f"It {listed(events)}." if events else "It kept to the graph, with no error."


def path_scene(graph: Graph, mapped_run: Sequence[MappedStep], *, whole: bool) -> Scene:
    end = next((node.id for node in graph.nodes if node.is_end), None)
    marks = dict.fromkeys([*graph.node_by_id, *map(edge_id, graph.edges)], Mark(faded=True))
    visits: dict[str, list[str]] = defaultdict(list)
    detours: dict[object, Edge] = {}
    for number, mapped in enumerate(mapped_run, 1):
        for edge in mapped.edges:
            marks |= dict.fromkeys((edge_id(edge), edge.source, edge.target), _TAKEN)
        if mapped.node and mapped.step:
            visits[mapped.node.id].append(f"{number}{'' if mapped.step.ok else '!'}")
        target = mapped.node.id if mapped.node else None if mapped.step else end
        if mapped.left_graph and mapped.source and target:
            detour = Edge(source=mapped.source, target=target)
            detours[detour.key] = detour
            marks |= {edge_id(detour): _LEFT, detour.source: _TAKEN, target: _TAKEN}
    for node_id, numbers in visits.items():
        has_error = any(number.endswith("!") for number in numbers)
        badge = ",".join(numbers[:_MOST_NUMBERS]) + "…" * (len(numbers) > _MOST_NUMBERS)
        badge += "!" * (has_error and "!" not in badge)
        marks[node_id] = Mark(Tone.BAD if has_error else Tone.ACTIVE, badge, width=2.5)
    nodes = (node for node in graph.nodes if whole or not marks[node.id].faded)
    drawn = excerpt(nodes, (graph.edge_by_key | detours).values(), grouped=whole)
    return Scene(drawn, marks, _LEGEND, around=tuple(visits))


def _comparison(project: Project, run: Run) -> None:
    if not (found := run_analysis.explore(project).twin(run)):
        st.info("No training run has succeeded yet, so there is none to put beside this one.")
        return
    stage_mapper, failed, good = found
    same_task = good.run.task_key == run.task_key
    st.caption(
        "A successful run of the same task."
        if same_task
        else "A successful training run with a similar task, and the most similar steps."
    )
    if (shared := failed.parts_from(good)) is None:
        st.info("Both take the same steps, so look at their arguments and at what was said.")
    else:
        ours, theirs = (_turn(stage_mapper, stage_path, shared) for stage_path in (failed, good))
        since = f"after {count(shared, 'shared stage')}" if shared else "at once"
        st.warning(literal(f"They part {since}. Failed run: {ours}. Successful run: {theirs}."))
    for column, stage_path in zip(st.columns(2, border=True), (failed, good), strict=True):
        with column:
            run_links(project, [stage_path.run], 70)
            first = max(0, (shared or 0) - _MOST_TURNS // 2)
            numbers = _step_numbers(stage_mapper, stage_path.run)
            st.markdown(
                "  \n".join(
                    f"{numbers[at]}{literal(_turn(stage_mapper, stage_path, at))}"
                    + " :orange-badge[They part here]" * (at == shared)
                    for at in range(first, min(first + _MOST_TURNS, len(stage_path.turns) + 1))
                )
            )
            if st.toggle("Show every step", key=f"every-{stage_path.run.number}"):
                show_steps(stage_path.run)


def _step_numbers(stage_mapper: StageMapper, run: Run) -> list[str]:
    """For each turn, as on the timeline. Finishing has none."""
    mapped_run = enumerate(mapped_steps(stage_mapper.graph, run), 1)
    stops = ((m.node.id, m.step.ok, number) for number, m in mapped_run if m.node and m.step)
    return [*(f"{next(turn)[2]}\\. " for _, turn in groupby(stops, lambda stop: stop[:2])), ""]


def _turn(stage_mapper: StageMapper, stage_path: StagePath, at: int) -> str:
    if at >= len(stage_path.turns):
        return "Finish"
    return stage_mapper.name(stage_path.turns[at].stage) + (
        "" if stage_path.turns[at].ok else " (error)"
    )

"""What is known about one part of a graph: its evidence, its author, and the advice there."""

from collections.abc import Collection
from functools import lru_cache

import networkx as nx

from cairn.analysis.effects import estimate_effects
from cairn.analysis.paths import paths
from cairn.analysis.usage import GraphUsage
from cairn.graph.model import Edge, Graph, Node
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.guidance.effects import Effect
from cairn.guidance.routes import Routes
from cairn.guidance.snapshot import Snapshot
from cairn.records.versions import Version
from cairn.runs.customers import Customers
from cairn.runs.model import Run, Step
from cairn.runs.splits import Training
from cairn.store import proposals, samples, versions
from cairn.workspace.project import Project

MOST_RUNS = 1_000
_MOST_EFFECTS = 3


def usage(project: Project, graph: Graph) -> GraphUsage:
    """Over the latest training runs. Held-out runs must not inspire edits."""
    row = project.state()
    return GraphUsage(graph, _training(project, row.runs_stamp, row.settings.success_mark))


@lru_cache(maxsize=4)
def _training(project: Project, _runs_stamp: int, success_mark: float) -> Training:
    with project.read() as session:
        return Training(samples.latest_training(session, project.id, MOST_RUNS), success_mark)


def effects_of(project: Project, graph: Graph, element: Node | Edge) -> list[str]:
    """How training runs ended that took it, against like runs that went another way."""
    routes, row = Routes(graph), project.state()
    found = _effects(project, graph.model_dump_json(), row.runs_stamp, row.settings.success_mark)

    def is_it(position: str, key: str) -> bool:
        if isinstance(element, Node) or not element.is_flow:
            return key == (element.id if isinstance(element, Node) else element.target)
        option = routes.options(position).get(key)
        return option is not None and element in option.path

    name = routes.quoted_name
    return [
        effect.sentence(key, name, runs=f"After {name(effect.position)}, runs")
        for effect in sorted(found, key=lambda effect: not effect.is_clear)
        for key in (effect.better, effect.worse)
        if is_it(effect.position, key)
    ][:_MOST_EFFECTS]


@lru_cache(maxsize=4)
def _effects(project: Project, graph: str, runs_stamp: int, success_mark: float) -> list[Effect]:
    runs = _training(project, runs_stamp, success_mark).runs
    laid = paths(Graph.model_validate_json(graph), runs)
    customers = Customers([path.run for path in laid])
    return estimate_effects(laid, success_mark, customers, offered_only=False)


def task_examples(project: Project, task_keys: Collection[str]) -> dict[str, Run]:
    with project.read() as session:
        return samples.one_of_each_task(session, project.id, task_keys)


def last_change(project: Project, element: Node | Edge) -> tuple[Version, int | None] | None:
    """The version that made the element as it is live, and its proposal. None if it is not live."""

    def has(version: Version) -> bool:
        if isinstance(element, Node):
            return version.graph.node_by_id.get(element.id) == element
        return version.graph.edge_by_key.get(element.key) == element

    with project.read() as session:
        entry = versions.live(session, project.id)
        found, version_id = None, entry.version_id if entry else None
        while version_id and has(version := versions.get(session, version_id)):
            found, version_id = version, version.parent_id
        if found is None:
            return None
        made_by = proposals.find(session, project.id, candidate_id=found.id)
        return found, made_by[0].id if made_by else None


def previewer(project: Project, graph: Graph, version_id: int | None = None) -> Advisor:
    """Ranks as the version's latest snapshot does, or else as the live one does."""
    with project.read() as session:
        entry = versions.live(session, project.id)
        own = versions.latest_snapshot_id(session, version_id) if version_id else None
    snapshot_id = own or (entry.snapshot_id if entry else None)
    return Advisor(graph, _weights(project, snapshot_id) if snapshot_id else Snapshot())


@lru_cache(maxsize=8)
def _weights(project: Project, snapshot_id: int) -> Snapshot:
    with project.read() as session:
        fitted = versions.snapshot(session, snapshot_id).content
    kept = ("weights", "effects", "tools", "users_steps")
    return Snapshot(**{name: getattr(fitted, name) for name in kept})


def advice_at(advisor: Advisor, node_id: str) -> str:
    """What an agent is told once it has come to this node by the shortest way."""
    graph, advice_session = advisor.graph, AdviceSession(advisor, "")
    flow = nx.DiGraph([(edge.source, edge.target) for edge in graph.edges if edge.is_flow])
    try:
        way = nx.shortest_path(flow, advisor.routes.origin, node_id)
    except nx.NetworkXException:
        way = [node_id]
    for node in (graph.node_by_id[stop] for stop in way):
        if node.is_step:
            advice_session.follow(
                Step(tool=advisor.tool_of(node), arguments=next(iter(node.patterns), None))
            )
    advice_session.run_state.position = node_id
    return advice_session.advise().text

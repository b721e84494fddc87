"""Turns what a person finds in the runs into a changed graph."""

from collections.abc import Sequence
from itertools import pairwise

from cairn.analysis.stage_mapper import StageMapper
from cairn.errors import CairnError
from cairn.graph.edits import add, apply, update
from cairn.graph.model import Edge, Graph, Relation
from cairn.guidance.routes import FINISH, Routes
from cairn.runs.hotspots import Hotspot, HotspotKind
from cairn.runs.stage_paths import EDGE, Path, StagePath


def with_fix(graph: Graph, stage_mapper: StageMapper, spot: Hotspot, warning: str) -> Graph:
    """A missing prerequisite is added. Anything else becomes a pitfall where the agent chooses."""
    if spot.kind is HotspotKind.PREREQUISITE:
        stage, first = spot.subject
        graph = _with_nodes(graph, stage_mapper, spot.subject)
        rule = Edge(source=stage, target=first, relation=Relation.DEPENDS_ON, pitfalls=warning)
        return graph if rule.key in graph.edge_by_key else apply(graph, [add(rule)])
    if spot.kind is HotspotKind.TRANSITION:
        source, target = spot.subject
        routes = Routes(graph)
        options = (
            routes.options(source or routes.origin) if source in (EDGE, *graph.node_by_id) else {}
        )
        # A move that the graph does not offer is warned against on those that it does.
        warned = [options[target]] if target in options else options.values()
        edges = [option.path[0] for option in warned if option.path]
    else:
        edges = [e for e in graph.edges if e.is_flow and e.target == spot.subject[0]]
    if not edges:
        raise CairnError("The graph has no edge here to carry a warning. Draw one in the editor.")
    fresh = {edge.key: edge for edge in edges if warning not in edge.pitfalls}.values()
    return apply(graph, [update(e, pitfalls=f"{e.pitfalls} {warning}".strip()) for e in fresh])


def with_workflow(
    graph: Graph, stage_mapper: StageMapper, path: Path, stage_paths: Sequence[StagePath]
) -> Graph:
    """Adds the stages and moves that the graph lacks, with the way a good run came and went."""
    if not {*path} <= graph.node_by_id.keys():
        whole = [c.path for c in stage_paths if c.succeeded]
        stops = [EDGE, *min(whole, key=len, default=path), EDGE]
    else:
        stops = list(path)
    graph = _with_nodes(graph, stage_mapper, [stop for stop in stops if stop])
    end = next((node.id for node in graph.nodes if node.is_end), FINISH)
    for stage, following in pairwise(stops):
        routes = Routes(graph)
        source, target = stage or routes.origin, following or end
        is_offered = following in routes.options(source) and graph.edges_from(source)
        if source and target and not is_offered:
            graph = apply(graph, [add(Edge(source=source, target=target))])
    return graph


def _with_nodes(graph: Graph, stage_mapper: StageMapper, stages: Sequence[str]) -> Graph:
    missing = [stage for stage in dict.fromkeys(stages) if stage not in graph.node_by_id]
    return apply(graph, [add(stage_mapper.graph.node_by_id[stage]) for stage in missing])

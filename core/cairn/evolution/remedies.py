"""Turns what a person finds in the runs into a changed graph."""

from collections.abc import Sequence
from itertools import pairwise

from cairn.analysis.causes.finding import Cause
from cairn.analysis.causes.patterns import (
    BrokenRule,
    EarlyEnd,
    HarmfulStep,
    LeftOutStep,
    Loop,
    OpenFault,
    Pattern,
    SkippedStep,
    is_tool,
)
from cairn.analysis.stage_mapper import StageMapper
from cairn.errors import CairnError
from cairn.graph.edits import add, apply, update
from cairn.graph.model import Edge, Graph, Relation
from cairn.graph.rules import Duty, Policy, Rule
from cairn.guidance.routes import FINISH, Routes
from cairn.runs.customers import GAP
from cairn.runs.stage_paths import EDGE, Path, StagePath

_MATTERS = "Runs that break this rule fail far more often."
_MOST_ALTERNATIVES = 3


def with_remedy(graph: Graph, stage_mapper: StageMapper, cause: Cause) -> Graph:
    """A rule that can be checked where there is one, or a prerequisite, or else a policy."""
    pattern = cause.pattern
    if isinstance(pattern, SkippedStep) and cause.node and cause.missing:
        return _with_prerequisite(graph, stage_mapper, cause.node, cause.missing[0])
    if isinstance(pattern, BrokenRule) and pattern.is_in_graph:
        rule = pattern.rule
        if rule.locked:
            raise CairnError("The graph has this rule already, and it is locked.")
        guidance = f"{rule.guidance.removesuffix(_MATTERS).strip()} {_MATTERS}".strip()
        return (
            graph if guidance == rule.guidance else apply(graph, [update(rule, guidance=guidance)])
        )
    rule = _rule_for(pattern, is_on_offer=cause.node in graph.node_by_id)
    if (old := next((each for each in graph.rules if each.id == rule.id), None)) is None:
        return apply(graph, [add(rule)])
    if old.locked and old.check != rule.check:
        raise CairnError(f"It would change a locked rule: {old.sentence}")
    return graph if old.check == rule.check else apply(graph, [update(old, check=rule.check)])


def _rule_for(pattern: Pattern, is_on_offer: bool) -> Rule:
    def policy(text: str, action: str = "") -> Rule:
        """One with a tool is shown only where that is offered."""
        return Rule.of(Policy(text=text), *[action] * (is_on_offer and is_tool(action)))

    match pattern:
        case BrokenRule():
            return pattern.rule
        case EarlyEnd(action, usual) if is_tool(action) and is_tool(usual[0]):
            return Rule.of(Duty(then=(*filter(is_tool, usual[:_MOST_ALTERNATIVES]),)), action)
        case EarlyEnd(action, usual):
            return policy(f"Do not finish right after {action}: go on to {usual[0]}.")
        case SkippedStep(action, first):
            return policy(f"Use {first} before {action}.")
        case LeftOutStep(action):
            when = f"It usually is when {pattern.occasion}" if pattern.may_quote else ""
            why = when or "Runs fail for leaving it out"
            return policy(f"Before finishing, check whether {action} is needed. {why}.")
        case HarmfulStep(action, gives_up=True):
            return policy(f"Use {action} on an open fault only when all fixes are tried.", action)
        case HarmfulStep(action):
            return policy(f"Avoid {action}: runs that use it fail more often.", action)
        case Loop(action):
            return policy(f"Do not repeat a call of {action} that gave the same result.", action)
        case OpenFault(action, False, _, said) if said and GAP not in said and is_tool(action):
            return Rule.of(Duty(shows=said), action)
        case OpenFault(action):
            return policy(f"If {action} goes wrong, fix the cause and try again before finishing.")
    raise AssertionError(pattern)


def _with_prerequisite(graph: Graph, stage_mapper: StageMapper, stage: str, first: str) -> Graph:
    """A prerequisite that the graph lacks is also put on the way, or it would never be offered."""
    edges = [Edge(source=stage, target=first, relation=Relation.DEPENDS_ON)]
    if first not in graph.node_by_id:
        sources = {
            e.source: None for e in graph.edges if e.is_flow and e.target == stage != e.source
        }
        edges += [Edge(source=source, target=first) for source in sources]
        edges.append(Edge(source=first, target=stage))
    graph = _with_nodes(graph, stage_mapper, (stage, first))
    return apply(graph, [add(edge) for edge in edges if edge.key not in graph.edge_by_key])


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

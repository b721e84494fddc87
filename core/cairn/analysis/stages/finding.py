"""Finds the nodes that a graph lacks for what runs do."""

from collections import Counter
from collections.abc import Sequence

from cairn.analysis.stages.commands import command_stages
from cairn.analysis.stages.talk import talk_stages
from cairn.graph.model import Graph, Node
from cairn.runs.model import Run
from cairn.text import humanize, slug

_RUNS_SAMPLED = 1_000  # to find stages in; their moves are counted in all runs
_FEW_CALLS = 0.2  # if no more than this share of runs calls a tool, messages make the stages


def find_stages(graph: Graph, runs: Sequence[Run], fewest_runs: int) -> list[Node]:
    """New nodes for the runs' tools or, where those say too little, their commands or messages."""
    sample = runs[:: len(runs) // _RUNS_SAMPLED + 1]
    fewest_sampled = min(fewest_runs, least_support(sample))
    stages = command_stages(sample, fewest_sampled)
    if sum(bool(run.calls) for run in sample) <= _FEW_CALLS * len(sample):
        stages += talk_stages(sample, fewest_sampled)
    for stage in stages:
        name = unused_id(graph, f"call_{stage.id}" if stage.is_start else stage.id)
        label = f"Call {stage.id}" if stage.is_start else stage.label
        graph = Graph(nodes=(*graph.nodes, stage.model_copy(update={"id": name, "label": label})))
    named = graph.nodes[len(graph.nodes) - len(stages) :]
    return [*named, *nodes_for_new_tools(graph, runs, fewest_runs)]


def nodes_for_new_tools(
    graph: Graph, runs: Sequence[Run], fewest_runs: int, *, failed_too: bool = False
) -> list[Node]:
    """A node for each tool that works in enough runs and that the graph lacks, commonest first."""
    known = {tool for node in graph.nodes if node.is_step for tool in node.tool_slugs}
    spelling: dict[str, str] = {}
    used: Counter[str] = Counter()
    for run in runs:
        tools = {slug(s.tool): s.tool for s in run.steps if s.tool and (s.ok or failed_too)}
        spelling |= tools
        used.update(tools.keys())
    return [
        _node_for(spelling[tool], graph)
        for tool, number in used.most_common()
        if number >= fewest_runs and tool not in known
    ]


def _node_for(tool: str, graph: Graph) -> Node:
    node = Node(id=tool, label=humanize(tool), tools=(tool,))
    if node.is_start or slug(tool) == "end" or tool in graph.node_by_id:
        return Node(id=unused_id(graph, f"call_{tool}"), label=f"Call {tool}", tools=(tool,))
    return node


def unused_id(graph: Graph, wanted: str) -> str:
    candidates = (wanted if n == 1 else f"{wanted}_{n}" for n in range(1, len(graph.nodes) + 2))
    return next(node_id for node_id in candidates if node_id not in graph.node_by_id)


def least_support(runs: Sequence[Run]) -> int:
    """How many runs must show a thing before it is more than an accident."""
    return 1 if len(runs) < 10 else max(2, len(runs) // 200)

"""The form of the model's reply, and how it becomes edits."""

from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from cairn.analysis.rules.vocabulary import Vocabulary
from cairn.errors import CairnError
from cairn.evolution.binding import DrawnSteps
from cairn.evolution.by_model.rules import ProposedRule, rule_of
from cairn.graph.edits import Edit, add, apply, diff, remove, remove_nodes, update
from cairn.graph.model import EDGE_TEXTS, END, Edge, Graph, Node, Relation
from cairn.graph.rules import RuleKey
from cairn.text import humanize, slug

MOST_CHANGES = 12
_LONGEST_TEXT = 400


class ProposedChange(BaseModel):
    # A small model leaves out whatever the schema lets it, though an edge needs its target.
    model_config = ConfigDict(json_schema_extra={"required": ["action", "source", "target"]})

    action: Literal[
        "add_edge",
        "remove_edge",
        "reword_edge",
        "add_prerequisite",
        "remove_prerequisite",
        "add_node",
        "remove_node",
        "reword_node",
        "remove_rule",
    ]
    source: str
    target: str = ""
    condition: str = ""
    guidance: str = ""
    pitfalls: str = ""


class RefinerReply(BaseModel):
    rationale: str
    edits: list[ProposedChange] = Field(max_length=MOST_CHANGES)
    rules: list[ProposedRule] = Field(default=[], max_length=MOST_CHANGES)


def edits_of(
    reply: RefinerReply,
    graph: Graph,
    tools: set[str],
    vocabulary: Callable[[], Vocabulary],
    drawn_steps: DrawnSteps,
) -> list[Edit]:
    """Refuses the whole reply if one change does not fit, since the rest may depend on it."""
    # A tool that it names is given to the step that was drawn for it, if there is one.
    named = {name for change in reply.edits for name in (change.source, change.target)}
    meant = [tool for tool in drawn_steps.by_tool if tool in named]
    if locked := [tool for tool in meant if not drawn_steps.edits(tool)]:
        raise CairnError(f"A locked step stands for “{locked[0]}”.")
    changed = apply(graph, drawn_steps.edits(*meant)) if meant else graph
    for change in sorted(reply.edits, key=lambda change: change.action != "add_node"):
        changed = apply(changed, _edits(change, changed, tools))
    for rule in (rule_of(proposed, vocabulary()) for proposed in reply.rules):
        old = next(
            (each for each in changed.rules if each.subject == rule.subject),
            changed.rule_by_key.get(rule.key),
        )
        changed = apply(changed, [update(old, check=rule.check) if old else add(rule)])
    if changed == graph:
        raise CairnError("It changes nothing.")
    return diff(graph, changed)


def _edits(change: ProposedChange, graph: Graph, tools: set[str]) -> list[Edit]:
    written = change.model_dump(include={*EDGE_TEXTS})
    texts = {name: " ".join(text.split()) for name, text in written.items() if text.strip()}
    if any(len(text) > _LONGEST_TEXT for text in texts.values()):
        raise CairnError(f"It has a text of more than {_LONGEST_TEXT} characters.")
    if change.action == "add_node":
        return _new_node(change.source, texts.get("guidance", ""), graph, tools)
    if change.action == "remove_rule":
        if not (rule := graph.rule_by_key.get(RuleKey(change.source))):
            raise CairnError(f"There is no rule “{change.source}”.")
        return [remove(rule)]
    if change.action.startswith("add"):  # an edge to a tool asks for its node too
        for name in (change.source, change.target):
            if name in tools and not _named(name, graph):
                node = _new_node(name, "", graph, tools)
                return [*node, *_edits(change, apply(graph, node), tools)]
    source = _node(change.source, graph)
    if change.action == "remove_node":
        if source.is_start:
            raise CairnError("It removes the start.")
        return remove_nodes(graph, [source.id])
    if change.action == "reword_node":
        return [update(source, description=" ".join(texts.values()))]
    if slug(change.target) in END.tool_slugs and not any(node.is_end for node in graph.nodes):
        return [add(END), *_edits(change, apply(graph, [add(END)]), tools)]
    if not change.target:
        raise CairnError(f"Its {change.action} from “{source.id}” has no target.")
    target = _node(change.target, graph)
    is_flow = change.action.endswith("edge")
    edges = [
        e for e in graph.edges_from(source.id) if (e.target, e.is_flow) == (target.id, is_flow)
    ]
    if change.action.startswith("add") and not edges:
        relation = Relation.LEADS_TO if is_flow else Relation.DEPENDS_ON
        return [add(Edge(source=source.id, target=target.id, relation=relation, **texts))]
    if not edges:
        raise CairnError(f"There is no such edge from “{source.id}” to “{target.id}”.")
    return [*map(remove, edges)] if "remove" in change.action else [update(edges[0], **texts)]


def _new_node(tool: str, description: str, graph: Graph, tools: set[str]) -> list[Edit]:
    if tool not in tools:
        raise CairnError(f"No run calls a tool “{tool}”.")
    node = Node(id=tool, label=humanize(tool), tools=(tool,), description=description)
    has_step = any(each.is_step and slug(tool) in each.tool_slugs for each in graph.nodes)
    return [] if has_step or tool in graph.node_by_id else [add(node)]


def _named(name: str, graph: Graph) -> Node | None:
    named = (node for node in graph.nodes if slug(name) in {slug(node.name), *node.tool_slugs})
    return graph.node_by_id.get(name) or next(named, None)


def _node(name: str, graph: Graph) -> Node:
    if node := _named(name, graph):
        return node
    raise CairnError(f"There is no node “{name}”.")

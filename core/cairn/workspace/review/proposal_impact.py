"""What a proposal would mean: for the advice, and for the runs that went another way."""

from cairn.analysis.usage import Tally
from cairn.graph.edits import nodes_touched
from cairn.guidance.routes import Routes
from cairn.workspace.graphs import element_stats
from cairn.workspace.project import Project
from cairn.workspace.review.proposals import Proposal

_MOST_SHOWN = 6


def advice_changes(project: Project, proposal: Proposal) -> list[tuple[str, str, str]]:
    """The first few nodes where it differs, each with its name and the old and new advice."""
    before, after = (
        element_stats.previewer(project, v.graph, v.id) for v in (proposal.base, proposal.candidate)
    )
    # A node's text, or a rule about it, shows in the advice of the nodes that lead to it.
    touched = [
        node_id
        for e in proposal.edits
        for node_id in (
            [e.element.source] if e.kind == "edge" else sorted(nodes_touched(e, after.graph))
        )
    ]
    leading = [edge.source for edge in after.graph.edges if edge.is_flow and edge.target in touched]
    places = sorted(
        dict.fromkeys([*touched, *leading]), key=lambda n: n not in before.graph.node_by_id
    )
    changes = []
    for node_id in places[: 4 * _MOST_SHOWN]:
        old, new = (
            element_stats.advice_at(advisor, node_id) if node_id in advisor.graph.node_by_id else ""
            for advisor in (before, after)
        )
        if old != new and node_id in after.graph.node_by_id:
            changes.append((after.graph.name_of(node_id), old, new))
    return changes[:_MOST_SHOWN]


def broken_rules(project: Project, proposal: Proposal) -> list[tuple[str, Tally]]:
    """The training runs that go against each new prerequisite, or took a way that is now closed."""
    base, candidate = proposal.base.graph, proposal.candidate.graph
    edits = [edit for edit in proposal.edits if edit.kind == "edge"]
    rules = [e.element for e in edits if e.action == "add" and not e.element.is_flow]
    routes = Routes(candidate)
    closed = [
        edge
        for edge in (edit.element for edit in edits if edit.action == "remove")
        if edge.is_flow and edge.target not in routes.options(edge.source)
    ]
    found = []
    if rules:
        usage, name = element_stats.usage(project, candidate), candidate.name_of
        found += [
            (
                f"did “{name(rule.source)}” without “{name(rule.target)}” first",
                usage.breaking(rule.target, rule.source),
            )
            for rule in rules
        ]
    if closed:
        usage, name = element_stats.usage(project, base), base.name_of
        found += [
            (
                f"went straight from “{name(edge.source)}” to “{name(edge.target)}”",
                usage.of(edge.key),
            )
            for edge in closed
        ]
    broken = [(what, tally) for what, tally in found if tally.runs]
    return sorted(broken, key=lambda each: -len(each[1].runs))[:_MOST_SHOWN]

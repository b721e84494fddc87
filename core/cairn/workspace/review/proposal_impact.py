"""What a proposal would mean: for the advice, and for the runs that went another way."""

from cairn.analysis.breaches import RuleRecord, records
from cairn.analysis.usage import Tally
from cairn.gate.replay_rules import RuleResult
from cairn.graph.edits import is_wording, nodes_touched
from cairn.graph.rules import Rule
from cairn.guidance.routes import Routes
from cairn.store import samples
from cairn.workspace.graphs import element_stats, rules
from cairn.workspace.project import Project
from cairn.workspace.review.proposals import Proposal

_MOST_SHOWN, _MOST_RULES, _MOST_RUNS = 6, 20, 300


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


def broken_paths(project: Project, proposal: Proposal) -> list[tuple[str, Tally]]:
    """The training runs that go against each new prerequisite, or took a way that is now closed."""
    base, candidate = proposal.base.graph, proposal.candidate.graph
    edits = [edit for edit in proposal.edits if edit.kind == "edge"]
    needs = [e.element for e in edits if e.action == "add" and not e.element.is_flow]
    routes = Routes(candidate)
    closed = [
        edge
        for edge in (edit.element for edit in edits if edit.action == "remove")
        if edge.is_flow and edge.target not in routes.options(edge.source)
    ]
    found = []
    if needs:
        usage, name = element_stats.usage(project, candidate), candidate.name_of
        found += [
            (
                f"did “{name(edge.source)}” without “{name(edge.target)}” first",
                usage.breaking(edge.target, edge.source),
            )
            for edge in needs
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


def rules_in_training(project: Project, proposal: Proposal) -> list[RuleRecord]:
    changed = _changed_rules(proposal)
    return rules.stats(project).records(changed) if changed else []


def rules_held_out(project: Project, proposal: Proposal) -> list[tuple[RuleResult, RuleRecord]]:
    """The gate's counts for each rule, with runs of the tasks in which its warnings differ."""
    if not (trial := proposal.validation and proposal.validation.rules):
        return []
    results, changed = {each.rule: each for each in trial.results}, _changed_rules(proposal)
    keys = {task for rule in changed if rule.id in results for task in results[rule.id].tasks}
    with project.read() as session:
        runs = samples.of_tasks(session, project.id, keys, _MOST_RUNS)
    found = records(changed, runs, project.settings().success_mark)
    return [(results[each.rule.id], each) for each in found if each.rule.id in results]


def _changed_rules(proposal: Proposal) -> list[Rule]:
    return [e.element for e in proposal.edits if e.kind == "rule" and not is_wording(e)][
        :_MOST_RULES
    ]

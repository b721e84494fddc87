"""Groups findings into ideas, and offers the weightiest first."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from cairn.errors import CairnError
from cairn.evolution.induction import MAIN_PATH_SHARE, induce
from cairn.evolution.memory import RejectionMemory
from cairn.evolution.refiner import MOST_RUNS_CITED, Idea, cite
from cairn.evolution.statistical import (
    conditions,
    notes,
    outcomes,
    paths,
    prerequisites,
    pruning,
    rules,
)
from cairn.evolution.statistical.repair import repairs, without_unusual_successes, wrong_rare_edges
from cairn.evolution.statistical.training_stats import Finding, TrainingStats
from cairn.graph.edits import Edit, add, apply, diff, touches_lock
from cairn.graph.model import Graph
from cairn.graph.ownership import overruled
from cairn.runs.splits import Training
from cairn.text import count

_MOST_FINDINGS = 6  # in one idea, so that a reviewer can judge it
_MOST_RULES = 12  # each is one sentence, and those learned from each other go together
_MOST_CONSIDERED = 100  # of one kind
Finder = Callable[[TrainingStats], Iterator[Finding]]
_FINDERS: dict[str, Finder] = {
    "Add moves that end better": outcomes.helpful_moves,
    "Add moves that good runs make": paths.missing_moves,
    "Add steps that good runs take": paths.missing_steps,
    "Put prerequisites first": prerequisites.missing_prerequisites,
    "Drop or reverse moves that fail or go unused": pruning.wrong_edges,
    "Drop prerequisites that good runs do without": pruning.wrong_prerequisites,
    "Add rules that catch mistakes": rules.missing_rules,
    "Drop rules that bother good runs": rules.outgrown_rules,
    "Warn of moves that end worse": outcomes.harmful_moves,
    "Warn of recurring errors": notes.missing_pitfalls,
    "Say when to take a branch": conditions.missing_conditions,
}


class StatisticalRefiner:
    name = "Statistical refiner"

    def __init__(self, for_an_agent: bool = False, with_rules: bool = True) -> None:
        """An agent's runs wander and its gate is coarse, so the paths are fixed all at once."""
        self._for_an_agent = for_an_agent
        self._with_rules = with_rules

    def propose(self, graph: Graph, training: Training, memory: RejectionMemory) -> Iterator[Idea]:
        def is_free(finding: Finding) -> bool:
            return not any(map(touches_lock, finding.edits))

        def is_new(finding: Finding) -> bool:
            return is_free(finding) and not memory.repeats(finding.edits, graph)

        if not self._for_an_agent and len(graph.nodes) == 1 and graph.start and not graph.edges:
            with suppress(CairnError):  # with nothing to learn from, there is no idea
                yield _main_paths(graph, training)
        stats = TrainingStats(
            graph, without_unusual_successes(training) if self._for_an_agent else training
        )
        binding = stats.drawn_steps.edits()
        remembered = memory.repeats(binding, graph)
        if binding := [edit for edit in binding if edit not in remembered]:
            yield stats.drawn_steps.idea(binding)
        if self._for_an_agent:
            fixed, findings = repairs(stats, is_new)
            if fixed != graph:
                edits = tuple(diff(graph, fixed))
                yield _idea("Fix the paths", findings).model_copy(update={"edits": edits})
        groups: list[tuple[float, str, list[Finding]]] = []
        for title, find in _FINDERS.items():
            if not self._with_rules and find in (rules.missing_rules, rules.outgrown_rules):
                continue
            if self._for_an_agent and find is pruning.wrong_edges:
                find = wrong_rare_edges
            found = sorted(filter(is_free, find(stats)), key=lambda finding: -finding.weight)
            agreeing = []
            for finding in found[:_MOST_CONSIDERED]:
                if not _overrules(graph, [finding]):
                    agreeing.append(finding)
                elif self._may_overrule(find, finding) and is_new(finding):
                    groups.append((finding.weight, title, [finding]))  # alone, to be judged alone
            most = _MOST_RULES if find is rules.missing_rules else _MOST_FINDINGS
            findings = _bundle(graph, filter(is_new, agreeing), most)
            if weighed := findings or agreeing[:_MOST_FINDINGS]:
                groups.append((sum(finding.weight for finding in weighed), title, findings))
        for _, title, findings in sorted(groups, key=lambda group: -group[0]):
            if not findings:  # it would have been next, but all of it is remembered
                memory.saved += 1
                continue
            yield _idea(title, findings)
            # The gate may have rejected them together, or they clash, as prerequisites can.
            yield from (_idea(title, [finding]) for finding in findings if findings[1:])

    def _may_overrule(self, find: Finder, finding: Finding) -> bool:
        """Raw counts are reason enough to try an agent, but not to challenge a person on logs."""
        if self._for_an_agent:
            return finding.by_outcome or finding.worth_a_trial
        return finding.by_outcome and find is outcomes.helpful_moves


def _bundle(graph: Graph, findings: Iterable[Finding], most: int) -> list[Finding]:
    """Edges that are harmless apart can together lead round a person's step."""
    bundle: list[Finding] = []
    for finding in findings:
        if len(bundle) < most and not _overrules(graph, [*bundle, finding]):
            bundle.append(finding)
    return bundle


def _overrules(graph: Graph, findings: list[Finding]) -> bool:
    with suppress(CairnError):  # the round drops what does not fit the graph
        return bool(overruled(graph, apply(graph, _edits(findings))))
    return False


def _edits(findings: list[Finding]) -> tuple[Edit, ...]:
    edits: list[Edit] = []
    for finding in findings:
        edits += [edit for edit in finding.edits if edit not in edits]
    return tuple(edits)


def _main_paths(graph: Graph, training: Training) -> Idea:
    """Rare edges and rules are left to later rounds, where each can be judged by itself."""
    learned = induce(training, MAIN_PATH_SHARE, start=graph.nodes[0], rules=False)
    learned = apply(learned, map(add, graph.rules))
    return Idea(
        title="Lay down the main paths",
        rationale=f"The graph has only a start. These are the tools of "
        f"{count(len(training.exemplary), 'good run')}, joined by the moves that make up at least "
        f"{MAIN_PATH_SHARE:.0%} of those from each step, by those that clearly end "
        "better, and by those needed to reach every step.",
        edits=tuple(diff(graph, learned)),
        runs=cite(training.exemplary),
    )


def _idea(title: str, findings: list[Finding]) -> Idea:
    return Idea(
        title=title,
        rationale="\n".join(finding.why for finding in findings),
        edits=_edits(findings),
        runs=cite(
            run
            for finding in findings
            for run in finding.runs[: max(1, MOST_RUNS_CITED // len(findings))]
        ),
    )

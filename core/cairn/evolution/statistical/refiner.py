"""Groups findings into ideas, and offers the weightiest first."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from cairn.errors import CairnError
from cairn.evolution.induction import MAIN_PATH_SHARE, induce
from cairn.evolution.memory import RejectionMemory
from cairn.evolution.refiner import MOST_RUNS_CITED, Idea, cite
from cairn.evolution.statistical import notes, paths, prerequisites, pruning
from cairn.evolution.statistical.repair import repairs, without_detours, wrong_side_roads
from cairn.evolution.statistical.study import Finding, Study
from cairn.graph.edits import Edit, diff, touches_lock
from cairn.graph.model import Graph
from cairn.runs.splits import Training
from cairn.text import count

_MOST_FINDINGS = 6  # in one idea, so that a reviewer can judge it
_FINDERS: dict[str, Callable[[Study], Iterator[Finding]]] = {
    "Add moves that good runs make": paths.missing_moves,
    "Add steps that good runs take": paths.missing_steps,
    "Put prerequisites first": prerequisites.missing_prerequisites,
    "Drop or reverse edges that good runs avoid": pruning.wrong_edges,
    "Drop prerequisites that good runs do without": pruning.wrong_rules,
    "Warn of recurring errors": notes.missing_pitfalls,
    "Say when to take a branch": notes.missing_conditions,
}


class StatisticalRefiner:
    name = "Statistical refiner"

    def __init__(self, for_an_agent: bool = False) -> None:
        """An agent's runs wander and its gate is coarse, so the paths are mended all at once."""
        self._for_an_agent = for_an_agent

    def propose(self, graph: Graph, training: Training, memory: RejectionMemory) -> Iterator[Idea]:
        def is_free(finding: Finding) -> bool:
            return not any(map(touches_lock, finding.edits))

        def is_new(finding: Finding) -> bool:
            return is_free(finding) and not memory.repeats(finding.edits, graph)

        study = Study(graph, without_detours(training) if self._for_an_agent else training)
        if self._for_an_agent:
            mended, findings = repairs(study, is_new)
            if mended != graph:
                edits = tuple(diff(graph, mended))
                yield _idea("Mend the paths", findings).model_copy(update={"edits": edits})
        elif len(graph.nodes) == 1 and graph.start and not graph.edges:
            with suppress(CairnError):  # with nothing to learn from, there is no idea
                yield _main_paths(graph, training)
        groups: list[tuple[float, str, list[Finding]]] = []
        for title, find in _FINDERS.items():
            if self._for_an_agent and find is pruning.wrong_edges:
                find = wrong_side_roads
            found = sorted(filter(is_free, find(study)), key=lambda finding: -finding.weight)
            findings = list(islice(filter(is_new, found), _MOST_FINDINGS))
            if weighed := findings or found[:_MOST_FINDINGS]:
                groups.append((sum(finding.weight for finding in weighed), title, findings))
        for _, title, findings in sorted(groups, key=lambda group: -group[0]):
            if not findings:  # it would have been next, but all of it is remembered
                memory.saved += 1
                continue
            yield _idea(title, findings)
            # Findings that are sound alone may clash, as two prerequisites of each other do.
            yield _idea(title, findings[:1])


def _main_paths(graph: Graph, training: Training) -> Idea:
    """The side roads are left to later rounds, where each can be judged by itself."""
    learned = induce(training, MAIN_PATH_SHARE, start=graph.nodes[0])
    return Idea(
        title="Lay down the main paths",
        rationale=f"The graph has only a start. These are the tools of "
        f"{count(len(training.exemplary), 'good run')}, joined by the moves that make up at least "
        f"{MAIN_PATH_SHARE:.0%} of those from each step, and by those needed to reach every step.",
        edits=tuple(diff(graph, learned)),
        runs=cite(training.exemplary),
    )


def _idea(title: str, findings: list[Finding]) -> Idea:
    edits: list[Edit] = []
    for finding in findings:
        edits += [edit for edit in finding.edits if edit not in edits]
    return Idea(
        title=title,
        rationale="\n".join(finding.why for finding in findings),
        edits=tuple(edits),
        runs=cite(
            run
            for finding in findings
            for run in finding.runs[: max(1, MOST_RUNS_CITED // len(findings))]
        ),
    )

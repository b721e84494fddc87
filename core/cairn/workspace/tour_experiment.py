"""The tour's experiment: a harmful edit meets simulated traffic, and is withdrawn."""

from itertools import cycle, islice

from cairn.errors import CairnError
from cairn.gate.agent import job_for
from cairn.gate.evidence import Evidence
from cairn.graph.edits import add, apply, remove
from cairn.graph.model import Edge, Graph
from cairn.records.experiments import ExperimentSummary
from cairn.records.versions import Version
from cairn.runs.model import Split
from cairn.store import runs
from cairn.workspace.evolution import agents
from cairn.workspace.evolution.agent_runs import AgentRuns, BudgetScope
from cairn.workspace.experiments import experiments
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.project import Project
from cairn.workspace.review import proposing

_SHARE, _MOST_RUNS = 0.5, 600
_REFUND = "issue_refund"


def find(project: Project) -> ExperimentSummary | None:
    own = (e for e in experiments.every(project) if e.evidence is Evidence.SIMULATED_TRAFFIC)
    return next(own, None)


def play(project: Project, base: Version) -> None:
    """It goes on from where an earlier call was cut off."""
    if find(project) is None:
        title = "Send no message after a refund"
        why = "The money speaks for itself. The tour wrote this edit, to show an experiment."
        with project.write() as session:
            graph = _without_message(base.graph)
            proposal_id = proposing.add_proposal(session, project, base, graph, title, why).id
        experiments.start(project, proposal_id, _SHARE, simulated=True, max_runs=_MOST_RUNS)
    agent_runs = AgentRuns(project, agents.setup(project), BudgetScope("tour-traffic"))
    backend, runner = LocalBackend(project), agent_runs.runner()
    tasks = cycle(task for task in agent_runs.tasks if task.split is Split.TRAIN)
    for number, task in enumerate(islice(tasks, _MOST_RUNS)):
        if backend.release().candidate is None:
            return
        run_id = f"tour-traffic-{number}"
        (attempt,) = runner.play([job_for(task, backend.start(run_id), run_id, run_id)])
        if attempt.run:
            backend.deliver(attempt.run.model_copy(update={"id": run_id}))
            with project.write() as session:
                runs.mark_as_trials(session, project.id, [run_id])


def _without_message(graph: Graph) -> Graph:
    ids = {tool: node.id for node in graph.nodes for tool in node.tools}
    ends = [node.id for node in graph.nodes if node.is_end]
    if not (ends and _REFUND in ids):
        raise CairnError("The graph has lost the steps that the tour edits. Press Reset.")
    onward = [remove(edge) for edge in graph.edges_from(ids[_REFUND]) if edge.is_flow]
    return apply(graph, [*onward, add(Edge(source=ids[_REFUND], target=ends[0]))])

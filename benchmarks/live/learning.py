"""Learns a graph from the model's own runs, as a project with default settings does."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.live.worlds import World
from cairn.agents.agent import Agent
from cairn.agents.runner import unguided
from cairn.evolution.plan import AgentSettings
from cairn.formats.files import File
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import LoadedVersion
from cairn.runs.model import Run
from cairn.workspace.evolution import agents
from cairn.workspace.evolution.agent_runs import AgentRuns, BudgetScope
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.review import proposing, reviewing
from cairn.workspace.workspace import open_user_context

BATCHES = (30, 30, 20)


@dataclass(frozen=True)
class Learned:
    advisor: Advisor
    runs: list[Run]


def learn(world: World, agent: Agent) -> Learned:
    """Evolution's own batches, each followed by `graph induce`, approved with no gate."""
    lines = (task.model_dump(exclude={"data"}) | task.data for task in world.tasks)
    tasks = File.of("tasks.jsonl", "\n".join(map(json.dumps, lines)).encode())
    with tempfile.TemporaryDirectory() as folder:
        user_context = open_user_context(Path(folder) / "cairn.db")
        agents.import_tasks(user_context, world.name, tasks)
        project, advisor = user_context.open(world.name), unguided().advisor
        for number, size in enumerate(BATCHES, 1):
            setup = AgentSettings(runs_a_batch=size, concurrency=1, timeout=86_400)
            batch = AgentRuns(project, setup, BudgetScope("training"), agent)
            batch.gather(lambda now=advisor: LoadedVersion(now), f"batch {number}")  # type: ignore[misc]
            training = SnapshotFitter(project).training
            if len(training.runs) < sum(BATCHES[:number]):
                raise LookupError(f"Batch {number} of {world.name} is not complete")
            print(f"{world.name}: {len(training.exemplary)} of {len(training.runs)} runs won")
            if training.exemplary:
                if (proposal_id := proposing.learn_from_runs(project).proposal_id) is not None:
                    reviewing.approve(project, proposal_id, "To be measured")
                advisor = (
                    SnapshotFitter(project).fit_version(live.required_version(project)).advisor
                )
        user_context.database.close()
    return Learned(advisor, list(training.runs))

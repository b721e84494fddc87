"""Whether a project's runs or tasks are enough for the gate, and what it can detect."""

from collections.abc import Mapping
from dataclasses import dataclass

from cairn.errors import CairnError
from cairn.evolution.gate import detectable_gain
from cairn.evolution.live import PUBLISHED_PAIRS, Rule, detectable_live_gain, evidence_of
from cairn.evolution.plan import Setup
from cairn.evolution.validation import Evidence
from cairn.runs.model import Split
from cairn.store import tally
from cairn.text import count
from cairn.workspace import agents
from cairn.workspace.project import Project

FEWEST_TASKS = {Split.VALIDATION: 3, Split.TEST: 2}
TYPICAL_SPREAD = 0.05  # of an edit's replay gain from task to task


@dataclass(frozen=True)
class Readiness:
    tasks: Mapping[Split, int]  # those that the validator can score
    lack: str  # what evolution still needs; empty if nothing
    evidence: Evidence = Evidence.REPLAY
    rule: Rule = Rule.SEQUENTIAL

    def __str__(self) -> str:
        if self.lack:
            return self.lack
        tasks = self.tasks[Split.VALIDATION]
        if self.evidence is not Evidence.REPLAY:
            return _what_an_agent_can_show(tasks, self.evidence, self.rule)
        return (
            f"With {count(tasks, 'validation task')}, the gate can detect a replay gain of about "
            f"{detectable_gain(tasks, TYPICAL_SPREAD) * 100:.1f} points, if an edit's effect "
            f"varies by {TYPICAL_SPREAD * 100:.0f} points from task to task."
        )


def _what_an_agent_can_show(tasks: int, evidence: Evidence, rule: Rule) -> str:
    if rule is Rule.PUBLISHED:
        return (
            f"The paper's rule passes any edit whose mean over {min(tasks, PUBLISHED_PAIRS)} "
            f"{evidence} runs does not drop. It often passes harmful edits by chance."
        )
    gain = detectable_live_gain(tasks)
    if gain is None:
        return (
            f"With {count(tasks, 'validation task')}, the gate can show no {evidence} gain, "
            "and will leave proposals to a reviewer. Import more tasks."
        )
    return (
        f"With {count(tasks, 'validation task')}, the gate can detect a {evidence} gain of about "
        f"{gain * 100:.0f} points on pass/fail tasks, and a smaller one if the agent is steady."
    )


def readiness(project: Project, setup: Setup | None = None) -> Readiness:
    """For the project's agent if it has one, and otherwise for replay."""
    setup = setup or agents.setup(project)
    return _readiness_of_agent(project, setup) if setup.agent else _readiness_of_replay(project)


def _readiness_of_agent(project: Project, setup: Setup) -> Readiness:
    tasks = agents.by_split(agents.tasks(project))
    try:
        evidence = evidence_of(agents.build(project, setup))
    except CairnError as error:
        return Readiness(tasks, str(error), Evidence.LIVE)
    lack = ""
    if not tasks[Split.TRAIN] or any(tasks[split] < n for split, n in FEWEST_TASKS.items()):
        lack = (
            f"Evolution needs tasks for the agent: at least 1 to train on, "
            f"{FEWEST_TASKS[Split.VALIDATION]} for validation and {FEWEST_TASKS[Split.TEST]} for "
            f"the test, and this project has {tasks[Split.TRAIN]}, {tasks[Split.VALIDATION]} and "
            f"{tasks[Split.TEST]}. Import tasks, from JSON Lines, CSV or Excel."
        )
    return Readiness(tasks, lack, evidence, setup.rule)


def _readiness_of_replay(project: Project) -> Readiness:
    with project.read() as session:
        by_split = tally.counts(session, project.id)
    counts, tasks = by_split.values(), {split: c.replayable for split, c in by_split.items()}
    total, scored = sum(c.runs for c in counts), sum(c.scored for c in counts)
    short = max(fewest - tasks[split] for split, fewest in FEWEST_TASKS.items())
    lack = ""
    if not total:
        lack = "Evolution needs runs with outcomes, and this project has no runs. Import some."
    elif not scored:
        lack = (
            f"Evolution needs outcomes, and none of this project's {count(total, 'run')} has one. "
            "Import runs that have a score from 0 to 1. A graph can be learned without them."
        )
    elif short > 0:
        lack = (
            f"Evolution needs at least {FEWEST_TASKS[Split.VALIDATION]} validation tasks and "
            f"{FEWEST_TASKS[Split.TEST]} test tasks with a successful run or a failed call, and "
            f"this project has {tasks[Split.VALIDATION]} and {tasks[Split.TEST]}. Import scored "
            f"runs of about {5 * short} more tasks. A graph can be learned without them."
        )
    return Readiness(tasks, lack)

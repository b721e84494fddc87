"""Evidence from a project's stored runs. It is free."""

from collections.abc import Callable

from cairn.errors import CairnError
from cairn.gate.evidence import Evidence
from cairn.gate.replay import MOST_RUNS, MOST_RUNS_OF_A_TASK, detectable_effect, replay
from cairn.gate.source import FEWEST_TASKS, Cost, Readiness
from cairn.gate.statistics import error_rate_of_round
from cairn.gate.validation import MustPass, Validation
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import LoadedVersion
from cairn.runs.model import Run, Split
from cairn.runs.rates import ERROR_RATE
from cairn.store import samples, tally
from cairn.store.tally import SplitCounts
from cairn.text import count
from cairn.workspace.project import Project


class ReplayEvidence:
    evidence = Evidence.REPLAY
    gathers = False

    def __init__(self, project: Project) -> None:
        self._project = project

    def readiness(self, rounds: int) -> Readiness:
        with self._project.read() as session:
            by_split = tally.counts(session, self._project.id)
        tasks = {split: counts.replayable for split, counts in by_split.items()}
        held_out = by_split[Split.VALIDATION]
        size = min(held_out.tasks, held_out.scored, MOST_RUNS)
        effect = detectable_effect(size, error_rate_of_round(1, rounds))
        shown = (
            f"can show an effect of about {effect * 100:.0f} points, for a step that one run in "
            "four takes"
            if effect
            else "is unlikely to show any effect on outcomes"
        )
        power = (
            f"With {count(size, 'validation task')}, replay {shown}. "
            "Edits that overrule nobody can also pass by fitting the logs better."
        )
        needs = "Evolution needs" if rounds else "The gate needs"
        return Readiness(self.evidence, tasks, _lack(by_split, needs), power)

    def cost(self, rounds: int) -> Cost:
        return Cost(runs=0, model_calls=0)

    def gather(self, version: Callable[[], LoadedVersion], seed_key: str) -> None:
        return

    def validate(
        self, base: Advisor, candidate: Advisor, seed_key: str, error_rate: float
    ) -> Validation:
        return self._replay(Split.VALIDATION, base, candidate, error_rate)

    def test(self, before: Advisor, after: Advisor, seed_key: str) -> Validation:
        return self._replay(Split.TEST, before, after, ERROR_RATE)

    def check_must_pass(self, base: Advisor, candidate: Advisor, seed_key: str) -> MustPass:
        raise CairnError("Must-pass tasks need an agent to run them. Choose one, or unmark them.")

    def _replay(
        self, split: Split, base: Advisor, candidate: Advisor, error_rate: float
    ) -> Validation:
        project = self._project
        mark, labelled = project.settings().success_mark, 0

        def counted(run: Run) -> Run:
            nonlocal labelled
            labelled += run.model_labelled
            return run

        with project.read() as session:
            runs = samples.scored(session, project.id, split, MOST_RUNS, MOST_RUNS_OF_A_TASK)
            found = replay(map(counted, runs), base, candidate, mark, error_rate)
        return found.model_copy(update={"model_labelled": labelled})


def _lack(by_split: dict[Split, SplitCounts], needs: str) -> str:
    counts, tasks = by_split.values(), {split: c.replayable for split, c in by_split.items()}
    total, scored = sum(c.runs for c in counts), sum(c.scored for c in counts)
    short = max(fewest - tasks[split] for split, fewest in FEWEST_TASKS.items())
    if not total:
        return f"{needs} runs with outcomes, and this project has no runs. Import some."
    if not scored:
        return (
            f"{needs} outcomes, and none of this project's {count(total, 'run')} has one. "
            "Import runs that have a score from 0 to 1. A graph can be learned without them."
        )
    if short > 0:
        return (
            f"{needs} at least {FEWEST_TASKS[Split.VALIDATION]} validation tasks and "
            f"{FEWEST_TASKS[Split.TEST]} test tasks with a successful run or a failed call, and "
            f"this project has {tasks[Split.VALIDATION]} and {tasks[Split.TEST]}. Import scored "
            f"runs of about {5 * short} more tasks. A graph can be learned without them."
        )
    return ""

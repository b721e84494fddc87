"""Shares an evolution's agent runs among the workers, through a DBOS queue for each."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable

from dbos import DBOS, SetWorkflowID, WorkflowStatus

from cairn.agents.agent import Attempt, Task
from cairn.agents.runner import RunJob, Runner
from cairn.errors import CairnError
from cairn.evolution.plan import AgentSettings
from cairn.guidance.release import LoadedRelease, Release
from cairn.models.choice import Role
from cairn.records.evolutions import EvolutionSummary
from cairn.store.job_queue import RUN_WORKFLOW
from cairn.values import Value
from cairn.workspace.evolution import agents
from cairn.workspace.jobs.registry import SHARED_QUEUE, WorkerRegistry
from cairn.workspace.jobs.worker_process import WorkerProcess
from cairn.workspace.project import Project

POLL_SECONDS = 0.1
_UNFINISHED = ("ENQUEUED", "PENDING")


def queue_of(executor_id: str) -> str:
    return f"runs-{executor_id}"


class _RunRequest(Value):
    """All that another machine needs, besides the agent's code and the keys."""

    project_id: int
    setup: AgentSettings
    release: Release
    key: str
    task: Task
    seed: int


class QueueDispatcher:
    def __init__(
        self, project: Project, evolution: EvolutionSummary, registry: WorkerRegistry
    ) -> None:
        self._project = project
        self._evolution = evolution
        self._registry = registry
        self._guidance = project.settings().models.get(Role.GUIDANCE)
        self._sent: dict[str, str] = {}  # the queue of each run under way
        self._choosing = threading.Lock()

    @property
    def size(self) -> int:
        return len(self._queues())

    def attempt(
        self, job: RunJob, here: Callable[[], Attempt], abandoned: threading.Event
    ) -> Attempt:
        """A run that was sent before this process took the evolution over is not sent again."""
        name = self._name(job.key)
        try:
            while not abandoned.is_set():
                status = _status(name)
                if status is None and self.size == 1:
                    return here()
                if status is not None and status.status == "SUCCESS":
                    return Attempt.model_validate_json(str(status.output))
                if status is not None and status.status not in _UNFINISHED:
                    return Attempt(error=f"A worker could not do the run: {status.status.lower()}")
                if status is None:
                    with SetWorkflowID(name):
                        DBOS.enqueue_workflow(self._seat(name), _run_request, self._request(job))
                elif status.queue_name not in self._queues():
                    DBOS.resume_workflow(name, queue_name=self._seat(name))
                abandoned.wait(POLL_SECONDS / 2)
            return Attempt(error="Abandoned")
        except Exception as error:  # or the run would be waited for until its time-out
            return Attempt(error=f"The workers' queue failed: {type(error).__name__}")
        finally:
            with self._choosing:
                self._sent.pop(name, None)

    def forget(self, keys: Iterable[str]) -> None:
        """Once saved, so that no copy of a run's text stays in the queue's tables."""
        DBOS.delete_workflows([*map(self._name, keys)])

    def _name(self, key: str) -> str:
        return f"{self._evolution.job_id}-run-{key}"

    def _queues(self) -> list[str]:
        others = (w.executor_id for w in self._registry.present if w.queue == SHARED_QUEUE)
        return [*map(queue_of, dict.fromkeys([self._registry.own_id, *others]))]

    def _seat(self, name: str) -> str:
        with self._choosing:
            self._sent[name] = min(self._queues(), key=Counter(self._sent.values()).__getitem__)
            return self._sent[name]

    def _request(self, job: RunJob) -> str:
        advisor = job.live.advisor
        release = Release(
            version_id=job.live.version_id,
            snapshot_id=job.live.snapshot_id,
            graph=advisor.graph,
            snapshot=advisor.snapshot,
            settings=advisor.settings,
            model=self._guidance if advisor.model else None,
            goals=advisor.goals,
        )
        return _RunRequest(
            project_id=self._project.id,
            setup=self._evolution.plan.setup,
            release=release,
            key=job.key,
            task=job.task,
            seed=job.seed,
        ).model_dump_json()


def clear_away(evolution: EvolutionSummary) -> None:
    """The runs that were under way when it ended."""
    prefix = f"{evolution.job_id}-run-"
    left = DBOS.list_workflows(workflow_id_prefix=prefix, load_input=False, load_output=False)
    DBOS.delete_workflows([status.workflow_id for status in left])


def _status(name: str) -> WorkflowStatus | None:
    return next(iter(DBOS.list_workflows(workflow_ids=[name], load_input=False)), None)


@DBOS.workflow(name=RUN_WORKFLOW)
def _run_request(content: str) -> str:
    request = _RunRequest.model_validate_json(content)
    try:
        project = WorkerProcess.current.user_context.by_id(request.project_id)
        agent = agents.build(project, request.setup)
        job = RunJob(request.key, LoadedRelease(request.release).live, request.task, request.seed)
    except CairnError as error:
        return Attempt(error=f"On a worker: {error}").model_dump_json()
    (attempt,) = Runner(agent, timeout=request.setup.timeout).play([job])
    return attempt.model_dump_json()

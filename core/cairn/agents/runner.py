"""Runs an agent on many tasks at once, and hands back the attempts in the order asked for."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import Protocol

from cairn.agents.agent import Agent, Attempt, AttemptContext, Task
from cairn.agents.trial_guide import TrialGuide
from cairn.errors import CairnError
from cairn.graph.model import Graph
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import LoadedVersion
from cairn.guidance.settings import Arm
from cairn.text import shorten

MOST_FAILURES_IN_A_ROW = 10
_POLL_SECONDS = 0.5
_LOOK_AHEAD = 2  # times the seats: the most runs wasted when a reader stops early


class OverBudgetError(CairnError):
    """The next run could cost more than is left."""


@dataclass(frozen=True)
class RunJob:
    key: str  # a job with the key of a saved attempt is not run again
    live: LoadedVersion
    task: Task
    seed: int


class Ledger(Protocol):
    def find(self, key: str) -> Attempt | None: ...

    def save(self, attempts: Mapping[str, Attempt]) -> None: ...

    def affords(self, runs: int) -> bool:
        """Whether the budget covers that many more runs, at their dearest."""

    def check(self) -> None:
        """Raises if the work is no longer wanted."""


class Dispatcher(Protocol):
    """The processes that can take a share of the runs."""

    @property
    def size(self) -> int: ...

    def attempt(
        self, job: RunJob, here: Callable[[], Attempt], abandoned: threading.Event
    ) -> Attempt:
        """Waits for the job to be done by one of them. `here` does it in this one."""

    def forget(self, keys: Iterable[str]) -> None:
        """These attempts are saved."""


class LocalDispatcher:
    size = 1

    def attempt(
        self, job: RunJob, here: Callable[[], Attempt], abandoned: threading.Event
    ) -> Attempt:
        return here()

    def forget(self, keys: Iterable[str]) -> None:
        return


@dataclass
class MemoryLedger:
    """Keeps nothing past the process, and has no budget."""

    attempts: dict[str, Attempt] = field(default_factory=dict)

    def find(self, key: str) -> Attempt | None:
        return self.attempts.get(key)

    def save(self, attempts: Mapping[str, Attempt]) -> None:
        self.attempts.update(attempts)

    def affords(self, runs: int) -> bool:
        return True

    def check(self) -> None:
        return


@dataclass(frozen=True)
class Runner:
    agent: Agent
    ledger: Ledger = field(default_factory=MemoryLedger)
    concurrency: int = 4  # in each process
    timeout: float = 600  # seconds for one run
    dispatcher: Dispatcher = field(default_factory=LocalDispatcher)
    inline: bool = False  # for an agent that cannot wait or hang, which threads only slow down

    @property
    def seats(self) -> int:
        return self.concurrency * self.dispatcher.size

    def play(self, jobs: Iterable[RunJob]) -> Generator[Attempt]:
        """Lazily. Closing it early waits for the runs under way, which are paid for."""
        waiting, asked = deque(jobs), deque[str]()
        pool = _Pool(self)
        try:
            while waiting or asked:
                self.ledger.check()
                while waiting and len(asked) < _LOOK_AHEAD * self.seats:
                    if not pool.take(waiting[0]):
                        break
                    asked.append(waiting.popleft().key)
                if not asked:
                    raise OverBudgetError("The budget is spent. Raise it to go further.")
                if self.ledger.find(asked[0]) is None:
                    pool.collect()
                while asked and (attempt := self.ledger.find(asked[0])):
                    asked.popleft()
                    yield attempt
        except GeneratorExit:
            while pool.under_way:
                self.ledger.check()
                pool.collect()
        finally:
            for context, _ in pool.under_way.values():
                context.abandoned.set()


class _Pool:
    """A thread cannot be killed, so one that hangs is left behind, and its answer is ignored."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._ended: SimpleQueue[tuple[str, Attempt]] = SimpleQueue()
        self._failures_in_a_row = 0
        self.under_way: dict[str, tuple[AttemptContext, float]] = {}

    def take(self, job: RunJob) -> bool:
        """Starts the job unless it is done already. False if there is no room or money for it."""
        runner, busy = self._runner, len(self.under_way)
        if job.key in self.under_way or runner.ledger.find(job.key):
            return True
        if busy >= runner.seats or not runner.ledger.affords(busy + 1):
            return False
        guide = TrialGuide(job.live)
        context = AttemptContext(job.task, guide, job.seed)
        guide.charge_to(context)
        self.under_way[job.key] = context, time.monotonic() + runner.timeout

        def attend() -> None:
            here = partial(_attempt, runner.agent, job, context, guide)
            self._ended.put((job.key, runner.dispatcher.attempt(job, here, context.abandoned)))

        if runner.inline:
            attend()
        else:
            threading.Thread(target=attend, daemon=True).start()
        return True

    def collect(self) -> None:
        """Waits a moment for runs to end, and saves all that have."""
        arrived = []
        with suppress(Empty):
            arrived.append(self._ended.get(timeout=min(_POLL_SECONDS, self._runner.timeout)))
            while True:
                arrived.append(self._ended.get_nowait())
        ended = {key: attempt for key, attempt in arrived if self.under_way.pop(key, None)}
        for key, (context, deadline) in list(self.under_way.items()):
            if time.monotonic() > deadline:
                del self.under_way[key]
                context.abandoned.set()
                ended[key] = _failure(context, f"Timed out after {self._runner.timeout:g} seconds")
        if ended:
            self._runner.ledger.save(ended)
            self._runner.dispatcher.forget(ended)
        for attempt in ended.values():
            self._failures_in_a_row = self._failures_in_a_row + 1 if attempt.error else 0
            if self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
                raise CairnError(
                    f"The agent failed {MOST_FAILURES_IN_A_ROW} times in a row, the last with "
                    f"“{attempt.error}”. Fix that and start again."
                )


def _attempt(agent: Agent, job: RunJob, context: AttemptContext, guide: TrialGuide) -> Attempt:
    task = job.task
    try:
        score = agent.play(context)
        run = guide.last_run()
        score = run.score if score is None else score
        if score is None or not 0 <= score <= 1:
            raise CairnError(f"The agent must give a score from 0 to 1, and gave {score}")
    except BaseException as error:  # an agent may even call sys.exit
        if (
            isinstance(error, KeyboardInterrupt)
            and threading.current_thread() is threading.main_thread()
        ):
            raise
        kind = "" if isinstance(error, CairnError) else f"{type(error).__name__}: "
        return _failure(context, shorten(f"{kind}{error}", 300))
    about = {"task": task.text, "task_id": task.id, "task_type": task.type, "split": task.split}
    run = run.model_copy(update=about | {"id": job.key, "score": score, "model": agent.name})
    return Attempt(
        score=score,
        run=run,
        steps=len(run.steps),
        model_calls=context.model_calls,
        tokens=context.tokens,
    )


def _failure(context: AttemptContext, error: str) -> Attempt:
    return Attempt(error=error, model_calls=context.model_calls, tokens=context.tokens)


def unguided() -> LoadedVersion:
    return LoadedVersion(Advisor(Graph(), settings=Arm.NONE.settings))

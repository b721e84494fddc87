"""Stores and finds the conversations of the proxy, whose runs are still growing."""

import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from functools import cache

from cairn.formats.runs.dropping import Dropper
from cairn.records.conversations import Conversation, Delivery, FoundTurn, Turn, thread_of
from cairn.runs.model import Run
from cairn.store import outcome_changes, projects, run_search, runs, turns
from cairn.store.columns import now
from cairn.store.database import Session
from cairn.store.runs import NewRun, RunRow
from cairn.store.turns import Change, GrowingRun
from cairn.workspace.project import Project, RestoredError
from cairn.workspace.runs.delivery import through_restore, without_lost_ids
from cairn.workspace.runs.intake import ImportReport, Intake
from cairn.workspace.runs.run_sources import RunSource
from cairn.workspace.team.rights import Bearer, Right, require

__all__ = ["Change"]

DAYS_COUNTED = 7
OPEN_MINUTES = 30  # for which a conversation that waits for an answer is taken to go on
_TURNS_RECENT = 100


def access_stamp(project: Project) -> object:
    """While this stays the same, so do the project's settings and its caller's role."""
    digest = project.caller.digest if isinstance(project.caller, Bearer) else ""
    return turns.access_stamp(project.database, project.name, digest)


def deletion_stamp(project: Project) -> int:
    with project.read() as session:
        return projects.get(session, project.id).deletion_stamp


def find(project: Project, keys: Collection[str], histories: Collection[str]) -> list[FoundTurn]:
    """The caller's role was checked for this very request, and so is not checked again."""
    return turns.find(project.database, project.id, keys, histories)


def load(
    project: Project, thread: str, run_id: str | None = None, newer_than: float = -1.0
) -> Conversation | None:
    """A run of release 0.1 has no turns, and a first request that got no reply has no run."""
    if turns.time_of(project.database, project.id, thread) <= newer_than:
        return None
    with project.database.read() as session:
        found = turns.of_thread(session, project.id, thread)
        named = RunRow.source_id == run_id if run_id else RunRow.thread == thread
        run = next(runs.read(session, project.id, named, RunRow.thread != ""), None)
    if run:
        return Conversation(run.model_copy(update={"stored_task_key": None, "split": None}), found)
    if found and not found[-1].is_answered:
        return Conversation(Run(id=run_id or thread, steps=()), found)
    return None


def claim(project: Project, found: FoundTurn) -> bool:
    with project.write(Right.REPORT) as session:
        return turns.claim(session, project.id, found)


def recent_turns(project: Project) -> list[Turn]:
    with project.database.read() as session:
        return turns.latest(session, project.id, _TURNS_RECENT, time.time() - DAYS_COUNTED * 86_400)


def request_counts(project: Project) -> dict[Delivery, int]:
    """Of the last days' requests that the upstream answered."""
    with project.read() as session:
        first = now().date() - timedelta(days=DAYS_COUNTED - 1)
        return turns.requests_since(session, project.id, first)


class OpenRuns:
    """Those whose agent has just called a tool or asked a question, and so has not finished."""

    def __init__(self, session: Session, project_id: int) -> None:
        self._last = turns.last_since(session, project_id, time.time() - 60 * OPEN_MINUTES)

    def __contains__(self, run: Run) -> bool:
        turn = self._last.get(thread_of(run.id)) if self._last and run.id else None
        is_question = any(step.text.rstrip().endswith(("?", "？")) for step in run.steps[-1:])
        return turn is not None and bool(turn.tools or is_question)


def save(project: Project, changes: Sequence[Change], counts: Mapping[Delivery, int]) -> None:
    """In one write, which checks what `Project.write` does at a fraction of its cost."""

    def write(current: Project) -> None:
        answered = [each.conversation for each in changes if each.conversation.has_reply]
        checked = {each.thread: without_lost_ids(current, each.run) for each in answered}
        with current.database.write() as session:
            locked = turns.lock(session, current.id, current.epoch, bool(answered))
            if locked is None:
                raise RestoredError("The database was restored meanwhile.")
            require(current.caller.role_in(session, current.id), Right.REPORT)
            saved = (each.thread for each in turns.save(session, current.id, changes, locked))
            grown = [(checked[thread], thread) for thread in saved if thread in checked]
            _store_runs(session, current.id, Dropper(locked.settings.dropped_fields), grown)
            turns.add_requests(session, current.id, now().date(), counts)

    try:
        write(project)
    except RestoredError:
        through_restore(project, write)


def _store_runs(
    session: Session, project_id: int, dropper: Dropper, threaded: Sequence[tuple[Run, str]]
) -> None:
    """Over their earlier selves."""
    intake = cache(lambda: Intake(session, project_id, ImportReport(), dropper))
    batch = [RunSource(dropper).arrival(run, thread) for run, thread in threaded]
    stored = turns.growing_runs(session, project_id, [str(each.name) for each in batch])
    if new := [each for each in batch if each.name not in stored]:
        intake().take(new, {})
    plain, calls = [], Counter[str]()
    for old, run in ((stored[each.name], each.run) for each in batch if each.name in stored):
        calls.update(run.tools)
        calls.subtract(old.tools)
        if _changes_no_tally(old, run):
            plain.append((old, run))
        else:
            _withdraw_failure(session, project_id, old)
            intake().grow(session.get_one(RunRow, old.number), run)
            calls.subtract(Counter(run.tools) - Counter(old.tools))  # which it has counted
    turns.grow_runs(session, plain)
    turns.recount_calls(session, project_id, calls)


def _changes_no_tally(old: GrowingRun, new: NewRun) -> bool:
    keys = new.task_keys
    return (
        old.score is None
        and not old.is_judged
        and (not keys.is_by_text or keys.key == old.text_key)
    )


def _withdraw_failure(session: Session, project_id: int, run: GrowingRun) -> None:
    """A rule that found that a run never reached a step was too early, if the run goes on."""
    if run.score == 0 and (change := outcome_changes.take_ruled_failure(session, run.number)):
        run_search.set_scores(session, project_id, {run.number: change.old})

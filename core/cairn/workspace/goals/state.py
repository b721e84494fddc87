"""Reads and stores a project's goals, which are appraised anew at every change."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from cairn.goals.appraisal import AFFECTS
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.model import MAX_DESCRIPTION, Experience, Goal, GoalGraph
from cairn.goals.prose import briefing
from cairn.goals.sleep import reappraise
from cairn.records.copying import record_of
from cairn.records.goals import Mood, SavedGoals
from cairn.runs.model import Split, succeeded
from cairn.store import goals, projects
from cairn.store.columns import now
from cairn.store.database import Session, save
from cairn.store.goals import GoalsRow, RunInBrief
from cairn.text import shorten
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right

MOST_REMEMBERED = 2_000  # posted texts, and as many runs
FRESH_FOR = timedelta(minutes=10)
MOST_BRIEFED = 5


def stored(project: Project) -> SavedGoals:
    with project.read() as session:
        return record_of(SavedGoals, goals.get(session, project.id))


def current(project: Project) -> SavedGoals:
    """Appraised first, if runs have come or time has passed."""
    saved = stored(project)
    is_fresh = saved.runs_stamp == project.state().runs_stamp and now() - saved.saved_at < FRESH_FOR
    if is_fresh or not saved.graph.goals:
        return saved
    with project.write(Right.ASK) as session:
        row = goals.get(session, project.id)
        save_reappraised(session, row, row.graph)
        return record_of(SavedGoals, row)


@contextmanager
def changing(session: Session, project: Project) -> Iterator[tuple[GoalsRow, GoalGraphEditor]]:
    row = goals.get(session, project.id)
    editor = GoalGraphEditor(row.graph, now())
    yield row, editor
    row.edited_at = editor.now
    save_reappraised(session, row, editor.graph())


def save_reappraised(session: Session, row: GoalsRow, graph: GoalGraph) -> None:
    time = now()
    save_graph(
        session,
        row,
        reappraise(graph, experiences_in(session, row.project_id), time, row.posted),
        time,
    )
    row.runs_stamp = projects.get(session, row.project_id).runs_stamp


def save_graph(session: Session, row: GoalsRow, graph: GoalGraph, time: datetime) -> None:
    moved = (g for g in graph.goals if _mood(g) != _mood(row.graph.by_id.get(g.id)))
    goals.add_moods(session, row.project_id, moved, time)
    editor = GoalGraphEditor(graph, time)
    known = editor.current_ids()
    row.posted = {goal_id: status for goal_id, status in row.posted.items() if goal_id in known}
    row.briefing = briefing(editor, graph.ranking[:MOST_BRIEFED]) if row.settings.in_advice else ""
    row.graph, row.saved_at, row.revision = graph, now(), row.revision + 1
    save(session, row)


def _mood(goal: Goal | None) -> list[float] | None:
    return [round(getattr(goal, name), 2) for name in AFFECTS] if goal else None


def moods(project: Project, goal_id: str) -> list[Mood]:
    with project.read() as session:
        return [record_of(Mood, row) for row in goals.moods(session, project.id, goal_id)]


def experiences(project: Project) -> list[Experience]:
    with project.read() as session:
        return experiences_in(session, project.id)


def experiences_in(session: Session, project_id: int) -> list[Experience]:
    """Posted texts and finished runs, oldest first. Runs are read where they are stored."""
    rows = goals.latest_experiences(session, project_id, MOST_REMEMBERED)
    links = {r.run_number: {"goals": r.goals, "related": r.related} for r in rows if r.run_number}
    mark = projects.get(session, project_id).settings.success_mark
    found = [
        Experience(
            id=r.key, text=r.text, time=r.time, outcome=r.outcome, goals=r.goals, related=r.related
        )
        for r in rows
        if r.text
    ]
    for run in goals.runs_in_brief(session, project_id, MOST_REMEMBERED, list(links)):
        if 1900 <= run.time.year < 3000:
            found.append(_of_run(run, mark, links.get(run.number, {})))
    return sorted(found, key=lambda each: each.time)


def _of_run(run: RunInBrief, success_mark: float, links: dict[str, Any]) -> Experience:
    """A run that fell short is a setback, and a milder one the higher it scored."""
    short = None if run.score is None else run.score / success_mark / 2
    return Experience(
        id=goals.run_key(run.number),
        text=shorten(run.task, MAX_DESCRIPTION) or f"Run {run.number}",
        time=run.time,
        outcome=1 if succeeded(run.score, success_mark) else short,
        is_run=True,
        private=run.split is not Split.TRAIN,
        **links,
    )

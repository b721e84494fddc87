"""Changes to goals by people and agents. Each is one transaction."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from cairn.goals import editing
from cairn.goals.board import Board
from cairn.goals.editing import Patch
from cairn.goals.model import GoalGraph, Status
from cairn.store import goals
from cairn.store.columns import now
from cairn.store.database import Session, save
from cairn.store.goals import GoalsRow
from cairn.store.history import Action
from cairn.text import listed
from cairn.workspace.goals.state import keep_settled
from cairn.workspace.project import Project
from cairn.workspace.rights import Right

_MOST_UNDONE = 50
_IDS_REMEMBERED = 200
Work = Callable[[Board], object]


@contextmanager
def changing(session: Session, project: Project) -> Iterator[tuple[GoalsRow, Board]]:
    row = goals.get(session, project.id)
    board = Board(row.graph, now())
    yield row, board
    row.edited_at = board.now
    keep_settled(session, row, board.graph())


def edit(project: Project, work: Work, gesture: str = "") -> None:
    """Can be undone. A gesture counts once, however often it is sent."""
    with project.write() as session:
        edits = goals.edits_of(session, project.id, project.person)
        if gesture not in edits.gestures:
            with changing(session, project) as (row, board):
                work(board)
                remember(session, project, row.graph, board, gesture)


def remember(
    session: Session, project: Project, before: GoalGraph, board: Board, gesture: str = ""
) -> None:
    edits = goals.edits_of(session, project.id, project.person)
    if patch := Patch.between(before, board.graph()):
        edits.undo, edits.redo = (*edits.undo, patch)[-_MOST_UNDONE:], ()
        project.log_change(session, "Goals")
    edits.gestures = _with(edits.gestures, gesture)
    save(session, edits)


def undo(project: Project, gesture: str = "", redo: bool = False) -> None:
    """The person's own latest edit. What others and sleep did since then stays."""
    with project.write() as session:
        edits = goals.edits_of(session, project.id, project.person)
        back, forth = (edits.redo, edits.undo) if redo else (edits.undo, edits.redo)
        if not back or gesture in edits.gestures:
            return
        with changing(session, project) as (row, board):
            back[-1].revert(board)
            back, forth = back[:-1], (*forth, Patch.between(row.graph, board.graph()))
        project.log_change(session, "Goals")
        edits.undo, edits.redo = (forth, back) if redo else (back, forth)
        edits.gestures = _with(edits.gestures, gesture)


def _with(gestures: tuple[str, ...], gesture: str) -> tuple[str, ...]:
    return (*gestures, gesture)[-_IDS_REMEMBERED:] if gesture else gestures


def forget_edits(project: Project) -> None:
    with project.write() as session:
        edits = goals.edits_of(session, project.id, project.person)
        edits.undo, edits.redo = (), ()


def can_undo_and_redo(project: Project) -> tuple[bool, bool]:
    with project.read() as session:
        edits = goals.edits_of(session, project.id, project.person)
    return bool(edits.undo), bool(edits.redo)


def write(project: Project, goal_id: str, **fields: object) -> None:
    edit(project, lambda board: editing.write(board, goal_id, **fields))


def post_statuses(project: Project, statuses: Mapping[str, Status | None]) -> None:
    """Each holds until it is posted again. None hands the status back to Cairn."""
    with project.write(Right.REPORT) as session, changing(session, project) as (row, board):
        current = board.current_ids()
        given = {board.get(current.get(name, name)).id: new for name, new in statuses.items()}
        older = {name: old for name, old in row.posted.items() if current.get(name) not in given}
        row.posted = older | {goal_id: status for goal_id, status in given.items() if status}


def configure(project: Project, **settings: bool) -> None:
    with project.write(Right.ADMINISTER) as session, changing(session, project) as (row, _):
        row.settings = row.settings.model_copy(update=settings)
        what = listed(f"{name.replace('_', ' ')}: {value}" for name, value in settings.items())
        project.log(session, Action.CONFIGURED, "Goals", what)

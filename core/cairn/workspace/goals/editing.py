"""Changes to goals by people and agents. Each is one transaction."""

from collections.abc import Callable, Mapping

from cairn.goals import editing
from cairn.goals.editor import GoalGraphEditor
from cairn.goals.model import GoalStatus
from cairn.goals.undo import Patch
from cairn.records.history import Action
from cairn.store import goals
from cairn.store.database import Session, save
from cairn.store.goals import GoalEditsRow, GoalsRow
from cairn.text import listed
from cairn.workspace.goals import experiences
from cairn.workspace.goals.state import changing
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right

_MOST_UNDONE = 50
_IDS_REMEMBERED = 200
GoalEdit = Callable[[GoalGraphEditor], object]
Decompositions = Mapping[str, tuple[str, ...] | None]


def edit(project: Project, work: GoalEdit, gesture: str = "") -> None:
    """Can be undone. A gesture counts once, however often it is sent."""
    with project.write() as session:
        edits = goals.edits_of(session, project.id, project.person)
        if gesture not in edits.gestures:
            with changing(session, project) as (row, editor):
                work(editor)
                if patch := Patch.between(row.graph, editor.graph()):
                    push_undo(session, edits, patch)
                    project.log_change(session, "Goals")
            edits.gestures = _with(edits.gestures, gesture)
            save(session, edits)


def push_undo(session: Session, edits: GoalEditsRow, patch: Patch) -> None:
    edits.undo, edits.redo = (*edits.undo, patch)[-_MOST_UNDONE:], ()
    save(session, edits)


def undo(project: Project, gesture: str = "", redo: bool = False) -> None:
    """The person's own latest edit or import. What others and sleep did since then stays."""
    with project.write() as session:
        edits = goals.edits_of(session, project.id, project.person)
        back, forth = (edits.redo, edits.undo) if redo else (edits.undo, edits.redo)
        if not back or gesture in edits.gestures:
            return
        with changing(session, project) as (row, editor):
            (patch := back[-1]).revert(editor)
            beside = {
                "experiences": experiences.replace(session, project, patch.experiences),
                "decompositions": replace_decompositions(row, patch.decompositions),
                "file": patch.file,
            }
            inverse = Patch.between(row.graph, editor.graph()).model_copy(update=beside)
            back, forth = back[:-1], (*forth, inverse)
        project.log_change(session, "Goals")
        edits.undo, edits.redo = (forth, back) if redo else (back, forth)
        edits.gestures = _with(edits.gestures, gesture)


def replace_decompositions(row: GoalsRow, given: Decompositions) -> Decompositions:
    """None removes one. Gives those that changed, as they were."""
    old = row.settings.decompositions
    library = {whole: parts for whole, parts in {**old, **given}.items() if parts is not None}
    row.settings = row.settings.model_copy(update={"decompositions": library})
    return {whole: old.get(whole) for whole, parts in given.items() if old.get(whole) != parts}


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
    edit(project, lambda editor: editing.write(editor, goal_id, **fields))


def post_statuses(project: Project, statuses: Mapping[str, GoalStatus | None]) -> None:
    """Each holds until it is posted again. None hands the status back to Cairn."""
    with project.write(Right.REPORT) as session, changing(session, project) as (row, editor):
        current = editor.current_ids()
        given = {editor.get(current.get(name, name)).id: new for name, new in statuses.items()}
        older = {name: old for name, old in row.posted.items() if current.get(name) not in given}
        row.posted = older | {goal_id: status for goal_id, status in given.items() if status}


def configure(project: Project, **settings: bool) -> None:
    with project.write(Right.ADMINISTER) as session, changing(session, project) as (row, _):
        row.settings = row.settings.model_copy(update=settings)
        what = listed(f"{name.replace('_', ' ')}: {value}" for name, value in settings.items())
        project.log(session, Action.CONFIGURED, "Goals", what)

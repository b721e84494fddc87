"""Goals in and out of files."""

from collections import Counter
from dataclasses import dataclass

from cairn.errors import CairnError
from cairn.formats import goal_pictures
from cairn.formats import goals as goal_files
from cairn.formats.goals import GoalsFile
from cairn.goals import importing
from cairn.goals.undo import Patch
from cairn.store import goals
from cairn.text import count, listed
from cairn.values import digest
from cairn.workspace.goals import editing, experiences, state
from cairn.workspace.project import Project, UserContext


@dataclass(frozen=True)
class GoalsImported:
    project: Project
    file: GoalsFile
    added: Counter[str]  # by noun
    updated: Counter[str]

    @property
    def text(self) -> str:
        sentences = [
            f"{verb} {listed(count(number, noun) for noun, number in counts.items())}."
            for verb, counts in (("Added", self.added), ("Updated", self.updated))
            if counts
        ]
        return " ".join(sentences) or "The project has all of this already."

    @property
    def summary(self) -> dict[str, object]:
        read = {name: len(getattr(self.file, name)) for name in ("goals", "links", "experiences")}
        changed = {"added": self.added, "updated": self.updated}
        plural = {k: {f"{noun}s": n for noun, n in counts.items()} for k, counts in changed.items()}
        return {**read, **plural, "warnings": self.file.warnings}


def import_goals(user_context: UserContext, name: str, file: GoalsFile) -> GoalsImported:
    """All or nothing, and one step of Undo. It adds what is new, and updates what is known."""
    with user_context.database.write() as session:
        project = user_context.find_or_create(session, name)
        with state.changing(session, project) as (row, editor):
            before = row.graph
            importing.take(editor, file.goals, file.links, file.merges, file.dismissed_keys)
            beside = {
                "experiences": experiences.take(session, project, editor, file.experiences),
                "decompositions": editing.replace_decompositions(row, file.decompositions),
            }
        taken = Patch.between(before, editor.graph()).model_copy(update=beside)
        edits = goals.edits_of(session, project.id, project.person)
        mark = digest(file.model_dump(mode="json"))
        # Even one that changed nothing is a step, or Undo would take back an earlier edit.
        if taken or not edits.undo or edits.undo[-1].file != mark:
            # To the appraised graph, since the file's experiences may have woken other goals.
            patch = Patch.between(before, row.graph).model_copy(update={**beside, "file": mark})
            editing.push_undo(session, edits, patch)
        if taken:
            project.log_change(session, "Goals")
    return GoalsImported(project, file, *_counts(taken))


def _counts(patch: Patch) -> tuple[Counter[str], Counter[str]]:
    """What was added, and what was updated."""
    were_there = {
        "goal": [before is not None for before, _ in patch.goals],
        "link": [False for _ in patch.linked],
        "experience": [old is not None for old in patch.experiences.values()],
        "decomposition": [old is not None for old in patch.decompositions.values()],
        "merge": [old is not None for old in patch.merges.values()],
        "dismissal": list(patch.dismissed.values()),
    }
    added = Counter(noun for noun, found in were_there.items() for was in found if not was)
    updated = Counter(noun for noun, found in were_there.items() for was in found if was)
    return added, updated


def export(project: Project, format_name: str = "json") -> str:
    row = state.current(project)
    match format_name.lower():
        case "json":
            return goal_files.write(row.graph, row.settings.decompositions)
        case "html":
            return goal_pictures.page(row.graph)
    raise CairnError(f"Goals have no format “{format_name}”. Choose json or html.")

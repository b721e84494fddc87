"""Makes runs ready to store, each with the marks by which a second import will know it."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from cairn.formats.files import File
from cairn.formats.runs.dropping import Dropper
from cairn.formats.runs.import_context import Column, ImportContext, QuestionError
from cairn.runs.model import Run
from cairn.runs.task_keys import TaskKeys
from cairn.store import run_updates
from cairn.store.runs import NewRun, identity_of, key_of_name
from cairn.text import count, slug
from cairn.values import digest
from cairn.workspace.project import Project

# A run's source is hexadecimal: its file, the column that told the cases apart, and its place.
FILE_DIGITS, CASE_DIGITS = 20, 4
FROM_AGENT = ""


class Arrival(NamedTuple):
    run: NewRun
    name: str | None  # its id, even if that is dropped
    name_key: str | None  # which stands for a dropped id
    older_identity: str | None  # as it is for a run that was stored with no source
    is_trace: bool = False
    continues: int | None = None  # the number of the run that has its trace's other spans
    is_longer: bool = False  # by spans that that run lacks

    def packed(self) -> tuple[Any, ...]:
        """Plain tuples are pickled several times as fast."""
        return self.run[:-1], self.run.task_keys[:], self[1:]

    @classmethod
    def unpacked(cls, packed: tuple[Any, ...]) -> "Arrival":
        columns, task_keys, rest = packed
        return cls(NewRun._make((*columns, TaskKeys(*task_keys))), *rest)


class Sightings(Counter[str]):
    def __call__(self, mark: str) -> int:
        self[mark] += 1
        return self[mark]


class RunSource:
    """One file or, with none, what an agent sends."""

    def __init__(
        self,
        dropper: Dropper,
        file: File | None = None,
        context: ImportContext | None = None,
        sighting: Callable[[str], int] | None = None,
        file_keys: Collection[str] = (),
    ) -> None:
        """`file_keys` stand for a file where several hold the runs together."""
        self._dropper, self._context = dropper, context
        self._sighting = sighting or Sightings()
        self.file_key = _key_of(file) if file else _joint_key(file_keys)
        self._name = file.name if file else ""
        self._prefix, self._nameless = "", 0

    @property
    def prefix(self) -> str:
        """Known once a run has been read."""
        if not self._prefix and self._context:
            case = slug(self._context.columns.get(Column.CASE, ""))
            self._prefix = self.file_key + digest(case)[:CASE_DIGITS]
        return self._prefix

    def require_same_cases(self, project: Project | None) -> None:
        """Grouped by another column, the same events would be stored again under other ids."""
        if project is None:
            return
        with project.read() as session:
            earlier = [
                *run_updates.numbers_from(session, project.id, self.file_key, self.prefix),
                *run_updates.numbers_from(
                    session, project.id, f"{self.prefix}f", f"{self.file_key}{'f' * 9}"
                ),
            ]
        if earlier:
            raise QuestionError(
                f"{self._name} was imported before with another column as the case, and gave "
                f"{count(len(earlier), 'run')} numbered from {min(earlier)} to {max(earlier)}. "
                "Choose that column again (--case), or delete those runs first."
            )

    def cleaned(self, run: Run) -> Run:
        clean = self._dropper.clean(run)
        if clean.id != run.id and not self.file_key:  # the agent will send an outcome by it
            return clean.model_copy(update={"id": run.id})
        return clean

    def arrival(self, run: Run, thread: str | None = None) -> Arrival:
        """A run with no id is known also by how many like it came before it."""
        whole = NewRun.of(run, thread, self._source(run))
        new, older, name = whole, None, whole.source_id
        name_key = key_of_name(name) if name else None
        if (clean := self.cleaned(run)) is not run:
            new = NewRun.of(clean, thread, whole.source)._replace(
                fingerprint=whole.fingerprint, task_keys=whole.task_keys
            )
            older = None if clean.id else self._counted("older", identity_of(new))
        if not run.id:
            identity = self._counted("content", identity_of(whole))
            new = new._replace(fingerprint=self._counted("", new.fingerprint), identity=identity)
        elif not clean.id:
            new = new._replace(identity=name_key)
        return Arrival(new, name, name_key, older)

    def _counted(self, kind: str, mark: str) -> str:
        return f"{mark}-{self._sighting(kind + mark)}"

    def _source(self, run: Run) -> str:
        if not self.file_key:
            return FROM_AGENT
        if run.id:
            return f"{self.prefix}0{self._sighting(f'id {run.id}'):x}"
        self._nameless += 1
        return f"{self.prefix}1{self._nameless:x}"


def _joint_key(keys: Collection[str]) -> str:
    return digest(sorted(keys))[:FILE_DIGITS] if len(keys) > 1 else next(iter(keys), FROM_AGENT)


def _key_of(file: File) -> str:
    file.stream.seek(0)
    content = hashlib.sha256()
    while chunk := file.stream.read(1 << 20):
        content.update(chunk)
    return content.hexdigest()[:FILE_DIGITS]

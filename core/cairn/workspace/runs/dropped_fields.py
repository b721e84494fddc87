"""A field that was dropped once stays dropped for the project."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice

from cairn.formats.files import File
from cairn.formats.runs.catalog import read_runs, read_traces
from cairn.formats.runs.dropping import DROPPED, Dropper, field_names
from cairn.formats.runs.import_context import ImportContext, ImportOptions
from cairn.formats.runs.sameness import is_same_run
from cairn.formats.runs.spans import Trace, Traces
from cairn.records.history import Action
from cairn.runs.model import Run, Step
from cairn.store import projects, run_updates
from cairn.store.database import Session
from cairn.text import listed, slug
from cairn.workspace.project import Project

_RUNS_COMPARED = 500  # of each file
_NAMELESS_COMPARED = 2_000
_ALIKE_COMPARED = 10


class DroppedFields:
    """Those of one import: the project's and the chosen ones, less those to keep."""

    def __init__(self, project: Project | None, choices: ImportOptions) -> None:
        self._project, self._choices = project, choices
        self._kept = {*map(slug, choices.keep)} - {*map(slug, choices.drop)}
        known = project.settings().dropped_fields if project else ()
        self._remembered = [name for name in known if slug(name) not in self._kept]
        self._inferred: list[str] = []
        self.dropper = Dropper([*self._remembered, *choices.drop])

    def prepare(self, file: File, context: ImportContext) -> None:
        """Before each file is read."""
        if self._project:
            unsaid = {slug(name): name for name in _dropped_unsaid(self._project, file, context)}
            known = self._kept | self.dropper.names.keys()
            self._inferred += [name for key, name in unsaid.items() if key not in known]
            self.dropper.add(self._inferred)
        drop = tuple(self.dropper.names.values())
        context.choices = self._choices.model_copy(update={"drop": drop})

    def meet(self, runs: Iterable[Run]) -> None:
        """Those that are cleaned only later, so that `notes` knows which fields they have."""
        for run in runs:
            if not self.dropper.never_met:
                return
            self.dropper.secrets(run)

    def remember(self, session: Session, project: Project) -> None:
        row = projects.get(session, project.id)
        old = row.settings.dropped_fields
        names = {slug(name): name for name in old if slug(name) not in self._kept}
        new = tuple((self.dropper.names | names).values())
        if {*new} != {*old}:
            row.settings = row.settings.model_copy(update={"dropped_fields": new})
            project.log(session, Action.CONFIGURED, "Dropped fields", listed(new) or "None")

    def notes(self) -> Iterator[str]:
        chosen, remembered = {*map(slug, self._choices.drop)}, {*map(slug, self._remembered)}
        if names := [name for name in self._remembered if slug(name) not in chosen]:
            yield f"The project drops {_quoted(names)}, unless you say otherwise (--keep)."
        if self._inferred:
            yield (
                f"The stored runs lack {_quoted(self._inferred)}, so the project goes on dropping "
                "that, unless you say otherwise (--keep)."
            )
        if names := [n for n in self.dropper.never_met if slug(n) in chosen - remembered]:
            yield f"No run has a field {_quoted(names, 'or')} to drop. Check the spelling."
        if self._project and chosen - remembered and self._project.state().runs_stamp:
            yield "Runs that were stored before, and are not in this import, keep all their fields."


def _quoted(names: list[str], joint: str = "and") -> str:
    return listed((f"“{name}”" for name in names), joint)


def _dropped_unsaid(project: Project, file: File, context: ImportContext) -> list[str]:
    """Release 0.1 did not note what was dropped. Its runs show it, beside the log's."""
    with project.read() as session:
        if not run_updates.has_unknown_sources(session, project.id):
            return []
    context, traces = ImportContext(context.choices), Traces()
    with closing(read_runs(file, context, traces)) as items:
        head = islice(chain(items, read_traces(file.name, traces, context)), _RUNS_COMPARED)
        logged = [each for each in head if isinstance(each, Run)]
    with project.read() as session:
        found = [
            *run_updates.find(session, project.id, "source_id", {r.id for r in logged if r.id}),
            *run_updates.nameless_of_unknown_source(session, project.id, _NAMELESS_COMPARED),
        ]
    by_outline = defaultdict(list)
    for run in logged:
        by_outline[_outline(run)].append(run)
    had: set[str] = set()
    has: dict[str, None] = {}
    for _, each in found:
        old = each.as_run()
        is_imported = each.source is None and not (each.thread or each.version_id)
        if is_imported and (old.id or old.task or old.time):
            for new in by_outline[_outline(old)][:_ALIKE_COMPARED]:
                if is_same_run(old, new):
                    had.update(map(slug, field_names(old)))
                    has |= dict.fromkeys(_fields_beside(old, new, traces.by_id.get(new.id or "")))
    return [name for name in has if slug(name) not in had]


def _outline(run: Run) -> object:
    return run.id or (run.time, *(step.tool for step in run.steps))


def _fields_beside(old: Run, new: Run, trace: Trace | None) -> Iterator[str]:
    """Those that the new run has, as far as the old one goes and release 0.1 could read them."""
    later = iter(new.calls)
    matched = ((call, next((c for c in later if c.tool == call.tool), None)) for call in old.calls)
    pairs = [(before, call) for before, call in matched if call]
    calls = [_as_read_before(call, trace) if trace else call for _, call in pairs]
    if pairs and not pairs[-1][0].result:  # it may not have come back yet
        calls[-1] = calls[-1].model_copy(update={"result": ""})
    yield from field_names(Run(steps=tuple(calls)))
    if new.task and not old.task and old.task_id:
        yield "task"
    if {step.text for step in old.steps} - {""} == {DROPPED}:
        yield "text"


def _as_read_before(call: Step, trace: Trace) -> Step:
    blanks = {"arguments": None, "result": ""}
    unread = {
        part: blanks[part] for part in blanks if (call.tool, part) not in trace.standard_parts
    }
    return call.model_copy(update=unread)

"""Imports logs, after a preview and any questions that the files raise."""

import re
from collections.abc import Sequence

import streamlit as st

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.runs.catalog import FORMATS
from cairn.formats.runs.dropping import WHOLE_FIELDS
from cairn.formats.runs.import_context import (
    Column,
    DateOrder,
    ImportContext,
    ImportOptions,
    QuestionError,
)
from cairn.formats.runs.report import Skipped
from cairn.text import humanize, shorten
from cairn.ui import session
from cairn.ui.runs.links import arrows
from cairn.ui.widgets import literal, refusals
from cairn.workspace.project import Project
from cairn.workspace.runs import import_preview, importing
from cairn.workspace.runs.import_preview import ImportPreview
from cairn.workspace.team.rights import Right

_FLAGS = re.compile(r" \(--[^)]*\)")  # the same choices are fields here
_MAIN_COLUMNS = list(Column)[:6]
_DATES = {DateOrder.DAY_FIRST: "3 April", DateOrder.MONTH_FIRST: "4 March"}


def import_form(project: Project) -> None:
    imports = st.session_state.get("imports", 0)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        uploads = st.file_uploader(
            f"Logs of your agent's runs: {FORMATS}",
            accept_multiple_files=True,
            key=f"logs-{imports}",
        )
        clicked = st.button(
            "Import runs", type="primary", disabled=not uploads or not project.may(Right.EDIT)
        )
    if not uploads:
        _last_report(project)
        return
    files = [File(upload.name, upload) for upload in uploads]
    form = Form("-".join(u.file_id for u in uploads), project.settings().dropped_fields)
    if clicked:
        bar = st.progress(0.0)
        with refusals():
            report = importing.import_runs(
                session.user_context(),
                project.name,
                files,
                lambda share, text: bar.progress(share, literal(text)),
                form.choices,
            )
            st.session_state.update(imports=imports + 1, import_report=report, previewed=None)
            st.rerun()
        bar.empty()
    with st.container(border=True):
        _preview(project, files, form, was_refused=clicked)


class Form:
    """The choices for one upload. They are read before their widgets are drawn."""

    def __init__(self, key: str, dropped: Sequence[str] = ()) -> None:
        self.key = key
        offered = st.session_state.setdefault(f"dropped-{key}", dropped)
        chosen = st.session_state.setdefault(f"drop-{key}", list(offered))
        self.choices = ImportOptions(
            columns={c: name for c in Column if (name := self._value(f"column-{c}")) is not None},
            dates=self._value("dates"),
            with_deleted=bool(self._value("deleted")),
            keep=tuple(name for name in offered if name not in chosen),
            **{name: self._value(name) or () for name in ("success", "failure", "agents", "drop")},
        )

    def _value(self, name: str) -> str | None:
        return st.session_state.get(f"{name}-{self.key}")

    def column(self, column: Column, names: Sequence[str], found: str | None) -> None:
        st.selectbox(
            humanize(column),
            [*dict.fromkeys(names), ""],
            None,
            lambda name: name or "None",
            key=f"column-{column}-{self.key}",
            placeholder=found or "None found",
            width=190,
        )

    def several(self, name: str, label: str, options: Sequence[str]) -> None:
        known = [*options, *getattr(self.choices, name)]
        st.multiselect(
            label,
            list(dict.fromkeys(known)),
            key=f"{name}-{self.key}",
            accept_new_options=name == "drop",
            width=390,
        )

    def outcome_words(self, context: ImportContext) -> None:
        if context.outcome_words or self.choices.success or self.choices.failure:
            self.several("success", "Outcomes that mean success", [*context.outcome_words])
            self.several("failure", "Outcomes that mean failure", [*context.outcome_words])


def show_problem(problem: CairnError) -> None:
    say = st.warning if isinstance(problem, QuestionError) else st.error
    say(literal(_FLAGS.sub("", str(problem))))


def show_skipped(skipped: Sequence[Skipped]) -> None:
    if skipped:
        st.dataframe([{"Skipped": each.where, "Why": each.why} for each in skipped])


def _preview(project: Project, files: list[File], form: Form, *, was_refused: bool) -> None:
    context, result = _read(project, files, form)
    if isinstance(result, ImportPreview):
        st.text(str(result))
        _notes(result.notes)
    elif not was_refused:
        show_problem(result)
    with st.container(horizontal=True):
        for column in _MAIN_COLUMNS if context.header else ():
            form.column(column, context.header, context.columns.get(column))
        if not context.header and context.outcome_names:
            form.column(Column.OUTCOME, [*context.outcome_names], "Choose a score")
        if context.has_unclear_dates:
            key = f"dates-{form.key}"
            st.radio("03/04 means", list(_DATES), None, _DATES.__getitem__, key, horizontal=True)
        if context.speakers:
            form.several("agents", "Speakers who are the agent", context.speakers)
        form.outcome_words(context)
        if isinstance(result, ImportPreview) or form.choices.drop:
            fields = result.fields if isinstance(result, ImportPreview) else []
            form.several(
                "drop", "Fields to drop, such as customers' data", [*WHOLE_FIELDS, *fields]
            )
    if form.choices.with_deleted or (isinstance(result, ImportPreview) and result.deleted):
        st.checkbox("Bring the deleted runs back", key=f"deleted-{form.key}")
    if context.header:
        with st.expander("More columns"), st.container(horizontal=True):
            for column in list(Column)[len(_MAIN_COLUMNS) :]:
                form.column(column, context.header, context.columns.get(column))
    if isinstance(result, ImportPreview):
        st.dataframe(
            [
                {
                    "Run": shorten(run.id or "", 24),
                    "Task": shorten(run.task, 80),
                    "Score": "unknown" if run.score is None else f"{run.score:g}",
                    "Steps": shorten(arrows([s.tool or f"({s.actor})" for s in run.steps]), 200),
                }
                for run in result.first_runs
            ]
        )
        show_skipped(result.skipped)


def _read(
    project: Project, files: list[File], form: Form
) -> tuple[ImportContext, ImportPreview | CairnError]:
    """Once for each set of choices, not at every click on the page."""
    asked = (project.id, form.key, form.choices)
    if (st.session_state.get("previewed") or [None])[0] != asked:
        context = ImportContext(form.choices)
        try:
            seen = import_preview.preview(session.user_context(), project.name, files, context)
            st.session_state["previewed"] = asked, context, seen
        except CairnError as problem:
            st.session_state["previewed"] = asked, context, problem
    _, context, result = st.session_state["previewed"]
    return context, result


def _notes(notes: Sequence[str]) -> None:
    for note in notes:
        st.info(literal(_FLAGS.sub("", note)))


def _last_report(project: Project) -> None:
    if report := st.session_state.pop("import_report", None):
        st.success(str(report), icon=":material/check:")
        _notes(report.notes)
        show_skipped(report.skipped)
        with st.container(horizontal=True):
            session.link("editor", project, "Draw or learn a graph", ":material/arrow_forward:")
            session.link("evolution", project, "Start an evolution", ":material/arrow_forward:")

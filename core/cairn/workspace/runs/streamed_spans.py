"""Stores the spans that an exporter sends. One trace is one run, which grows as they come."""

from collections import Counter

from cairn.formats.runs.dropping import Dropper
from cairn.formats.runs.import_context import ImportContext
from cairn.formats.runs.scores import named_score
from cairn.formats.runs.spans import Traces
from cairn.store import projects
from cairn.workspace.project import Project
from cairn.workspace.runs import trace_joining
from cairn.workspace.runs.delivery import through_restore
from cairn.workspace.runs.intake import ImportReport, Intake
from cairn.workspace.runs.run_sources import RunSource
from cairn.workspace.team.rights import Right


def store_spans(project: Project, traces: Traces) -> Counter[str]:
    """In one write, so that what is acknowledged is stored. Counts the refused spans by reason."""
    scored = [(each, named_score(each.scores, ImportContext())) for each in traces.by_id.values()]

    def write(now: Project) -> Counter[str]:
        with now.write(Right.REPORT) as session:
            dropper = Dropper(projects.get(session, now.id).settings.dropped_fields)
            joined = trace_joining.join(session, now.id, scored, RunSource(dropper), dropper)
            Intake(session, now.id, ImportReport(), dropper).take(joined.arrivals, {})
            joined.save_outlines(session, now.id)
        refused: Counter[str] = Counter()
        for trace_id, skipped in joined.refused.items():
            refused[skipped.why] += len(traces.by_id[trace_id].spans)
        return refused

    return through_restore(project, write) if scored else Counter()

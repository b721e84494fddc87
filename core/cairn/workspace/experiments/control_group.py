"""A small lasting share of runs with no advice, which shows what the advice is worth."""

from dataclasses import dataclass, replace

import numpy as np

from cairn.gate import verdict_text
from cairn.gate.randomized import Reading
from cairn.gate.statistics import Comparison
from cairn.guidance.assignment import RunArm
from cairn.records.history import Action
from cairn.store import assignments, experiments, projects
from cairn.store.columns import now
from cairn.store.experiments import ControlGroupRow
from cairn.text import count
from cairn.workspace.experiments.forecast import checked_limits, checked_share, traffic
from cairn.workspace.experiments.results import ArmResult, randomized
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right

LARGEST_SHARE = 0.2
_MOST_RUNS = 20_000  # the latest, since the advice changes


@dataclass(frozen=True)
class ControlGroup:
    share: float
    wait_hours: float
    with_advice: ArmResult
    without: ArmResult
    gain: Comparison | None  # in success

    @property
    def sentence(self) -> str:
        if self.gain is None:
            return "It needs runs with outcomes, both with advice and without."
        low, high = self.gain.interval
        lead = "Advice helps" if low > 0 else "Advice hurts" if high < 0 else "Not clear yet"
        labelled = self.with_advice.model_labelled + self.without.model_labelled
        basis = f"production, {count(self.gain.n, 'run')}{verdict_text.of_which(labelled)}"
        return f"{lead}: {verdict_text.gain(self.gain)} ({basis})."


def set_share(project: Project, share: float, wait_hours: float | None = None) -> None:
    """0 ends it. One that is turned on again starts a new comparison."""
    if share:
        checked_share(share, LARGEST_SHARE)
    usual, limits = traffic(project).usual_score, checked_limits(wait_hours=wait_hours)
    with project.write(Right.DECIDE) as session:
        row = experiments.control_group(session, project.id)
        hours = wait_hours or (row or limits).wait_hours
        if (row.share, row.wait_hours) == (share, hours) if row else not share:
            return
        if row is None:
            row = ControlGroupRow(
                project_id=project.id, shares=(), usual_score=usual, wait_hours=hours
            )
            session.add(row)
        if share:
            row.shares, row.wait_hours = (*row.shares, share), hours
        else:
            row.ended_at = now()
        how = f"{share * 100:g}% of the runs get no advice" if share else "Off"
        project.log(session, Action.CONFIGURED, "Control group", how)


def get(project: Project) -> ControlGroup | None:
    with project.read() as session:
        if (row := experiments.control_group(session, project.id)) is None:
            return None
        assigned = assignments.since_control_group(session, row.id, _MOST_RUNS)
        mark = projects.get(session, project.id).settings.success_mark
    runs = randomized(assigned, RunArm.CONTROL, row).swapped()
    successes = np.where(np.isnan(runs.scores), np.nan, runs.scores >= mark)
    gain = Reading(replace(runs, scores=successes)).latest
    read = assigned[: gain.n] if gain else assigned
    return ControlGroup(
        share=row.share,
        wait_hours=row.wait_hours,
        with_advice=ArmResult.of([run for run in read if run.arm is not RunArm.CONTROL], mark),
        without=ArmResult.of([run for run in read if run.arm is RunArm.CONTROL], mark),
        gain=gain,
    )

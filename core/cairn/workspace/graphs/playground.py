"""Tries any version's advice, in any arm. Nothing is stored."""

from dataclasses import dataclass
from functools import lru_cache

from cairn.graph.model import Graph
from cairn.guidance.advice import Advice, NextStep
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.guidance.routes import FINISH, Option
from cairn.guidance.run_state import RunState
from cairn.guidance.settings import GuideSettings
from cairn.guidance.snapshot import Reliability
from cairn.models.chat import Usage
from cairn.models.choice import Role
from cairn.runs.model import Step
from cairn.store import versions as stored_versions
from cairn.workspace.goals import agent_goals
from cairn.workspace.graphs import versions
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import Project
from cairn.workspace.team import models


@dataclass(frozen=True)
class AdvicePreview:
    advisor: Advisor
    advice: Advice
    plan: tuple[NextStep, ...]  # whether or not the advice tells it
    run_state: RunState
    done: frozenset[str]
    offered: dict[str, Option]
    refusals: dict[str | None, str]  # by tool: why `run.check` would say no
    usage: Usage

    @property
    def graph(self) -> Graph:
        return self.advisor.graph

    def unclear_effects(self, step: NextStep) -> list[str]:
        """The best supported comparison of this step with another on offer that settled nothing."""
        key, name = step.node or FINISH, self.advisor.routes.quoted_name
        return [
            effect.sentence(key, name)
            for effect in self.advisor.learned.effects or ()
            if effect.position == self.advice.node
            and key in (steps := {effect.better, effect.worse})
            and steps <= self.offered.keys()
            and not (effect.is_clear or effect.when)
        ][:1]

    def record_of(self, step: NextStep) -> Reliability | None:
        option = self.offered.get(step.node or "") if step.node or not step.tool else None
        return self.advisor.records.get(option.path[-1].key) if option and option.path else None


def try_advice(
    project: Project, number: int, settings: GuideSettings, task: str, steps: list[Step]
) -> AdvicePreview:
    """What an agent on this version would be told after these steps."""
    with project.read() as session:
        entry = stored_versions.live(session, project.id)
    fitted = _advisor(project, number, entry and entry.id, project.state().runs_stamp)
    model = models.chat_model(project, Role.GUIDANCE) if settings.use_model else None
    advisor = fitted.under(settings, model, agent_goals.for_advice(project))
    advice_session = AdviceSession(advisor, task, steps)
    advice = advice_session.advise()
    checks = {step.tool: advice_session.check(step.tool) for step in advice.next if step.tool}
    return AdvicePreview(
        advisor=advisor,
        advice=advice,
        plan=advice.plan or AdviceSession(fitted, task).plan,
        run_state=advice_session.run_state,
        done=frozenset(advice_session.run_state.done),
        offered=advice_session.run_state.offered(),
        refusals={tool: answer.reason for tool, answer in checks.items() if not answer},
        usage=model.usage if model else Usage(),
    )


@lru_cache(maxsize=4)
def _advisor(project: Project, number: int, _live_entry: int | None, _runs_stamp: int) -> Advisor:
    """The live version ranks as agents get it; any other, as it would if it went live now."""
    version = versions.get(project, number)
    with project.read() as session:
        entry = stored_versions.live(session, project.id)
        if entry and entry.version_id == version.id:
            return Advisor(
                version.graph, stored_versions.snapshot(session, entry.snapshot_id).content
            )
    return SnapshotFitter(project).fit_version(version).advisor

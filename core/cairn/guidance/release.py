"""All that a guide needs to advise, as plain JSON that a client can keep."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Self

from pydantic import Field

from cairn.graph.model import Graph
from cairn.guidance.advisor import Advisor
from cairn.guidance.assignment import Assignment, Draw, RunArm
from cairn.guidance.guide import LoadedVersion
from cairn.guidance.quotations import masked
from cairn.guidance.settings import GuideSettings, Scope
from cairn.guidance.snapshot import Snapshot
from cairn.models import keys
from cairn.models.chat import OpenAIChat
from cairn.models.choice import ModelChoice, Role
from cairn.values import Value


class FittedVersion(Value):
    version_id: int | None = None
    snapshot_id: int | None = None
    graph: Graph = Field(default_factory=Graph)
    snapshot: Snapshot = Field(default_factory=Snapshot)

    def trimmed_for(self, settings: GuideSettings) -> Self:
        graph = masked(self.graph, self.snapshot.quotations)
        return self.model_copy(update={"graph": graph, "snapshot": self.snapshot.used_by(settings)})


class Candidate(FittedVersion):
    draw: Draw
    until: datetime  # a client that hears no more from its server stops trying it by itself


class Release(FittedVersion):
    """Its own version is the live one, which is all that clients of release 0.1 read."""

    tag: str = ""  # changes whenever anything else does
    settings: GuideSettings = GuideSettings()
    model: ModelChoice | None = None  # for wording; its key is found where the guide runs
    goals: str = ""  # prose for the end of every advice, if the project wants that
    candidate: Candidate | None = None
    control: Draw | None = None

    def for_agents(self) -> "Release":
        """With only what its settings use, and no quotation that may be a customer's."""
        candidate = self.candidate and self.candidate.trimmed_for(self.settings)
        return self.trimmed_for(self.settings).model_copy(update={"candidate": candidate})

    def assignment(self) -> Assignment | None:
        """For a run that begins now."""
        tried = self.candidate
        draw = tried.draw if tried and datetime.now(UTC) < tried.until else None
        return Assignment(control=self.control, experiment=draw) if draw or self.control else None


class LoadedRelease:
    def __init__(self, release: Release) -> None:
        self._release = release
        choice = release.model
        self._model = (
            OpenAIChat(choice, keys.find(Role.GUIDANCE, choice.url)[0]) if choice else None
        )
        self.live = self._load(release)
        # The boundary protects, and is no advice, so the control group keeps it.
        silent = GuideSettings(scope=Scope.NOTHING, approved_only=release.settings.approved_only)
        guarded = release.graph if silent.approved_only else Graph()
        self.control = LoadedVersion(Advisor(guarded, settings=silent))
        self._arms = {RunArm.LIVE: self.live, RunArm.CONTROL: self.control}
        if release.candidate:
            self._arms[RunArm.CANDIDATE] = self._load(release.candidate)

    def for_run(self, run_id: str) -> LoadedVersion:
        if (assignment := self._release.assignment()) is None:
            return self.live
        return replace(self._arms[assignment.arm_of(run_id)], assignment=assignment)

    def _load(self, version: FittedVersion) -> LoadedVersion:
        settings, goals = self._release.settings, self._release.goals
        advisor = Advisor(
            version.graph, version.snapshot, settings=settings, model=self._model, goals=goals
        )
        return LoadedVersion(advisor, version.version_id, version.snapshot_id)

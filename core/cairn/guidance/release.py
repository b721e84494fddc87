"""All that a guide needs to advise, as plain JSON that a client can keep."""

from pydantic import Field

from cairn.graph.model import Graph
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import LoadedVersion
from cairn.guidance.quotations import masked
from cairn.guidance.settings import GuideSettings
from cairn.guidance.snapshot import Snapshot
from cairn.models import keys
from cairn.models.chat import OpenAIChat
from cairn.models.choice import ModelChoice, Role
from cairn.values import Value


class Release(Value):
    tag: str = ""  # changes whenever anything below does
    version_id: int | None = None
    snapshot_id: int | None = None
    graph: Graph = Field(default_factory=Graph)
    snapshot: Snapshot = Field(default_factory=Snapshot)
    settings: GuideSettings = GuideSettings()
    model: ModelChoice | None = None  # for wording; its key is found where the guide runs
    goals: str = ""  # prose for the end of every advice, if the project wants that

    def for_agents(self) -> "Release":
        """With only what its settings use, and no quotation that may be a customer's."""
        graph = masked(self.graph, self.snapshot.quotations)
        snapshot = self.snapshot.used_by(self.settings)
        return self.model_copy(update={"graph": graph, "snapshot": snapshot})

    def load(self) -> LoadedVersion:
        choice = self.model
        model = OpenAIChat(choice, keys.find(Role.GUIDANCE, choice.url)[0]) if choice else None
        advisor = Advisor(
            self.graph, self.snapshot, settings=self.settings, model=model, goals=self.goals
        )
        return LoadedVersion(advisor, self.version_id, self.snapshot_id)

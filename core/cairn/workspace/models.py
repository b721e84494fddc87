"""The models that a project has chosen."""

from cairn.models import keys
from cairn.models.chat import ChatModel, OpenAIChat
from cairn.models.choice import ModelChoice, Role
from cairn.workspace.project import Project, configure


def chat_model(project: Project, role: Role) -> ChatModel | None:
    """A new one at every call, so that its token counts are the caller's own."""
    choice = project.row().settings.models.get(role)
    return OpenAIChat(choice, keys.find(role, choice.url)[0]) if choice else None


def choose(project: Project, role: Role, choice: ModelChoice | None) -> None:
    """None leaves the role with no model."""
    settings = project.row().settings
    models = {each: chosen for each, chosen in (settings.models | {role: choice}).items() if chosen}
    configure(project, settings.model_copy(update={"models": models}))

"""The models that a project has chosen."""

import shlex

from cairn.errors import CairnError
from cairn.models import keys
from cairn.models.chat import ChatModel, OpenAIChat
from cairn.models.choice import ModelChoice, Role
from cairn.models.connection import Connection
from cairn.models.embedders import ServerEmbedder
from cairn.models.probe import probe
from cairn.store import model_servers
from cairn.text import count
from cairn.workspace.project import Project, configure
from cairn.workspace.team.rights import ForbiddenError, Right


def chat_model(project: Project, role: Role, name: str = "") -> ChatModel | None:
    """A new one at every call, so that its token counts are the caller's own.

    `name` asks the role's server for another of its models.
    """
    if (choice := project.settings().models.get(role)) is None:
        return None
    choice = choice.model_copy(update={"name": name or choice.name})
    return OpenAIChat(choice, keys.find(role, choice.url)[0])


def required_model(project: Project, role: Role, name: str = "") -> ChatModel:
    if model := chat_model(project, role, name):
        return model
    raise CairnError(f"This project has no {role} model. Choose one in Settings.")


def choose(project: Project, role: Role, choice: ModelChoice | None) -> None:
    """None leaves the role with no model."""
    if choice and not choice.name and role is not Role.UPSTREAM:
        raise CairnError("Give the model's name, as its server knows it.")
    if choice and role is Role.UPSTREAM and "/api/projects/" in choice.url:
        raise CairnError("That is the proxy's own address. Give the model server's.")
    if choice:
        _require_may_send_key(project, role, choice.url)
    settings = project.settings()
    held = {each: c for each, c in settings.unconfirmed_models.items() if each is not role}
    models = {each: chosen for each, chosen in (settings.models | {role: choice}).items() if chosen}
    configure(project, settings.model_copy(update={"models": models, "unconfirmed_models": held}))


def _require_may_send_key(project: Project, role: Role, url: str) -> None:
    """The server's keys are not a project's own, so its admin cannot have them sent elsewhere."""
    key, source = keys.find(role, url)
    if project.caller.owns_all or not source.startswith("CAIRN_"):
        return
    with project.read() as session:
        servers = model_servers.in_use(session)
    if not any(known == url and keys.find(each, url)[0] == key for each, known in servers):
        raise ForbiddenError(
            f"That would send {source} to a new server, {url}. Only those who run this Cairn "
            "may do that. Ask one of them to choose it."
        )


def unconfirmed(project: Project) -> list[str]:
    """A sentence for each model server that came in a file."""
    held = project.settings().unconfirmed_models
    name = shlex.quote(project.name)
    return [
        f"The {role} server {choice.url} came in a file, and is not called. If you trust it: "
        f"cairn projects model {name} {role} --url {shlex.quote(choice.url)}"
        for role, choice in held.items()
    ]


def blank(role: Role) -> ModelChoice:
    """A model may reason for minutes. An agent's own client does its retrying."""
    if role is Role.UPSTREAM:
        return ModelChoice(timeout=600, retries=0)
    keeps_agent_waiting = role in (Role.GUIDANCE, Role.EMBEDDER)
    return ModelChoice() if keeps_agent_waiting else ModelChoice(timeout=300)


def try_out(project: Project, role: Role, choice: ModelChoice) -> tuple[ModelChoice, str]:
    """The choice with what the test found out, and a report. Raises ModelError if it fails."""
    project.require(Right.ADMINISTER)
    _require_may_send_key(project, role, choice.url)
    key = keys.find(role, choice.url)[0]
    if role is Role.UPSTREAM:
        asks_for_key = Connection(choice, key).asks_for_key()
        return choice, "It answers" + (", and agents must bring a key." if asks_for_key else ".")
    if role is Role.EMBEDDER:
        size = ServerEmbedder(choice, key).embed(["A short test."]).shape[1]
        return choice, f"It answers with vectors of {count(size, 'number')}."
    found = probe(choice, key)
    report = (
        f"It answered in {found.seconds:.1f} s; the test used {count(found.usage.tokens, 'token')}."
    )
    if found.structure is None:
        return choice, f"{report} It gave no valid JSON, so it can word advice but not refine."
    tested = choice.model_copy(update={"structure": found.structure})
    return tested, f"{report} It gives valid JSON."

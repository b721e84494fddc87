"""The agents and environments that a project can choose. Only whoever runs Cairn adds to them."""

import pkgutil
from collections.abc import Callable
from enum import StrEnum
from typing import Any

from pydantic_settings import BaseSettings, SettingsConfigDict

from cairn.agents.agent import Agent
from cairn.agents.environment import Environment, SolverAgent
from cairn.agents.model_solver import ModelSolver
from cairn.agents.own import FunctionAgent, HttpAgent
from cairn.agents.sandboxes.refund_desk import RefundDesk
from cairn.agents.sandboxes.treasury import Treasury
from cairn.agents.simulated import SimulatedSolver
from cairn.agents.textworld import TextWorld
from cairn.errors import CairnError
from cairn.models.chat import ChatModel
from cairn.text import listed

_BUILT_IN: dict[str, Environment] = {
    "refund-desk": RefundDesk(),
    "treasury": Treasury(),
    "textworld": TextWorld(),
}


class SolverKind(StrEnum):
    SIMULATED = "simulated"
    TOOL_CALLS = "tool-calls"
    CONSTRAINED = "constrained"


class _Plugs(BaseSettings):
    """Lists of NAME=TARGET, parted by spaces. Code paths and URLs never come from the database."""

    model_config = SettingsConfigDict(env_prefix="CAIRN_")

    agents: str = ""
    environments: str = ""
    agent_token: str = ""


def own_agents() -> dict[str, str]:
    return _entries(_Plugs().agents, "CAIRN_AGENTS")


def environments() -> list[str]:
    return [*(_BUILT_IN | _own_environments())]


def build(name: str, solver: SolverKind, connect: Callable[[], ChatModel], timeout: float) -> Agent:
    """`solver` and its model matter only if the name is an environment's."""
    if target := own_agents().get(name):
        if target.startswith(("http://", "https://")):
            return HttpAgent(name, target, timeout, _Plugs().agent_token)
        return FunctionAgent(name, _load(target))
    if target := _own_environments().get(name):
        loaded = _load(target)
        environment = loaded() if isinstance(loaded, type) else loaded
    elif (environment := _BUILT_IN.get(name)) is None:
        raise CairnError(
            f"There is no agent or environment “{name}” here. Choose "
            f"{listed([*own_agents(), *environments()], 'or')}, or start Cairn with "
            f"CAIRN_AGENTS={name}=module:function."
        )
    if solver is SolverKind.SIMULATED:
        return SolverAgent(environment, SimulatedSolver())
    return SolverAgent(environment, ModelSolver(connect, solver is SolverKind.CONSTRAINED))


def is_instant(agent: Agent) -> bool:
    """Whether it is the simulated agent in a shipped sandbox, which never waits for anything."""
    simulated_in = (
        agent.environment if isinstance(agent, SolverAgent) and agent.is_simulated else None
    )
    return isinstance(simulated_in, RefundDesk | Treasury)


def _own_environments() -> dict[str, str]:
    return _entries(_Plugs().environments, "CAIRN_ENVIRONMENTS")


def _entries(text: str, variable: str) -> dict[str, str]:
    entries = [entry.partition("=") for entry in text.split()]
    if not all(name and target for name, _, target in entries):
        raise CairnError(f"{variable} must list NAME=TARGET, parted by spaces. Fix it and restart.")
    return {name: target for name, _, target in entries}


def _load(target: str) -> Any:
    try:
        return pkgutil.resolve_name(target)
    except Exception as error:  # importing runs the team's code
        raise CairnError(
            f"{target} cannot be loaded: {error}. Write it as module:name, "
            "and put the module's folder on PYTHONPATH."
        ) from error

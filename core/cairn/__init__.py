"""Cairn keeps an agent's know-how as a graph that suggests the next step.

The names in `__all__` are the public interface, with those of `integrations.langchain` and
`integrations.openai_agents`. The other modules under this package are not.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cairn.agents.environment import Tool
    from cairn.client.client import Client
    from cairn.errors import CairnError
    from cairn.gate.statistics import compare
    from cairn.workspace.workspace import Workspace

__all__ = ["CairnError", "Client", "Tool", "Workspace", "compare"]

# Loaded on first use, so that an agent pays only for what it calls.
_HOMES = {
    "CairnError": "cairn.errors",
    "Client": "cairn.client.client",
    "Tool": "cairn.agents.environment",
    "Workspace": "cairn.workspace.workspace",
    "compare": "cairn.gate.statistics",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cairn' has no attribute {name!r}")
    if find_spec(_HOMES[name].rpartition(".")[0]) is None:
        raise ImportError(
            f"cairn.{name} is not in cairn-graphs-client. Install cairn-graphs for it, "
            "or reach a server with cairn.Client."
        )
    return getattr(import_module(_HOMES[name]), name)

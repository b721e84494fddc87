"""Routes for evolutions, which the server's job runner plays."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from cairn.api.backends import PROJECT, Opened
from cairn.api.runs import LARGEST_ID, Number
from cairn.evolution.plan import Plan, RefinerKind
from cairn.values import Value
from cairn.workspace import reports
from cairn.workspace.evolution import agents, evolutions

router = APIRouter(prefix=PROJECT, tags=["Evolutions"])


class NewEvolution(Value, extra="forbid"):
    """As the options of `cairn evolve`."""

    rounds: int = 5
    auto_approve: bool = False
    refiner: RefinerKind = RefinerKind.STATISTICAL
    replay: bool = False
    max_runs: int | None = Field(default=None, ge=1, le=LARGEST_ID)
    max_model_calls: int | None = Field(default=None, ge=1, le=LARGEST_ID)
    seed: int = 0


_DEFAULTS = NewEvolution()


@router.post("/evolutions")
def evolve(project: Opened, new: NewEvolution = _DEFAULTS) -> dict[str, Any]:
    """Starts an evolution. Ask for it by its `id` until its `status` is no longer running."""
    changes = new.model_dump(include={"max_runs", "max_model_calls"}, exclude_none=True)
    setup = agents.changed(agents.setup(project), **changes | ({"agent": ""} if new.replay else {}))
    plan = Plan(refiner=new.refiner, setup=setup, seed=new.seed)
    return get_evolution(project, evolutions.start(project, new.rounds, new.auto_approve, plan).id)


@router.get("/evolutions/{number}")
def get_evolution(project: Opened, number: Number) -> dict[str, Any]:
    """With the same keys as `cairn evolve --json`."""
    return reports.of_evolution(evolutions.get(project, number))


@router.post("/evolutions/{number}/cancel")
def cancel(project: Opened, number: Number) -> dict[str, Any]:
    """Its finished rounds stay."""
    evolutions.cancel(project, number)
    return get_evolution(project, number)

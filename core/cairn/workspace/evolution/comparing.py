"""Compares versions, guidance arms and solver models with the project's agent."""

import random
from collections.abc import Callable, Sequence
from itertools import product

from cairn.agents.agent import Agent, Attempt, most_model_calls
from cairn.agents.catalog import SolverKind, environments
from cairn.errors import CairnError
from cairn.gate.agent import evidence_of, job_for
from cairn.gate.source import Cost
from cairn.gate.variants import ComparisonPlan, Variant, variant_results
from cairn.guidance.guide import LoadedVersion
from cairn.guidance.settings import Arm
from cairn.models.choice import Role
from cairn.records.copying import record_of
from cairn.records.evolutions import ComparisonRecord
from cairn.records.versions import Version
from cairn.runs.model import Split
from cairn.store import agents as stored
from cairn.store import projects, versions
from cairn.store.agents import ComparisonRow
from cairn.store.database import save
from cairn.text import count
from cairn.workspace.evolution import agents
from cairn.workspace.evolution.agent_runs import AgentRuns, BudgetScope
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import Project
from cairn.workspace.team.models import required_model
from cairn.workspace.team.rights import Right

MAX_VARIANTS = 24


def every(project: Project) -> list[ComparisonRecord]:
    """Newest first. One that was interrupted has no results."""
    with project.read() as session:
        return [*map(_record, stored.comparisons(session, project.id))]


def all_versions(project: Project) -> dict[int, Version]:
    with project.read() as session:
        return {row.number: row for row in versions.every(session, project.id)}


def arrange(
    project: Project,
    numbers: Sequence[int] = (),
    arms: Sequence[Arm] = (),
    models: Sequence[str] = (),
    split: Split = Split.VALIDATION,
    tasks: int = 100,
) -> ComparisonPlan:
    """Every combination. By default, the live version's advice against none."""
    setup = agents.setup(project)
    available = agents.by_split(agents.tasks(project))[split]
    if not setup.agent:
        raise CairnError("A comparison needs an agent. Choose one with `cairn agent set`.")
    if split is Split.TRAIN or min(tasks, available) < 2:
        raise CairnError("Compare on at least 2 validation or test tasks. Import tasks if need be.")
    if models and setup.agent not in environments():
        raise CairnError("Your own agent chooses its own model. Compare it without solver models.")
    if unknown := set(numbers) - all_versions(project).keys():
        raise CairnError(f"The project “{project.name}” has no version {min(unknown)}.")
    usual = [Arm.LOCAL_TEMPLATE] if numbers[1:] else [Arm.NONE, Arm.LOCAL_TEMPLATE]
    numbers = numbers or [live.required_version(project).number]
    variants = {
        str(variant): variant
        for model, arm, number in product(models or [""], arms or usual, numbers)
        if (variant := Variant(version=number, arm=arm, model=model))
    }
    if not 2 <= len(variants) <= MAX_VARIANTS:
        raise CairnError(f"Choose from 2 to {MAX_VARIANTS} combinations, not {len(variants)}.")
    plan = ComparisonPlan(
        entrants=tuple(variants.values()), split=split, tasks=min(tasks, available)
    )
    _require_budget(project, plan)
    return plan


def _require_budget(project: Project, plan: ComparisonPlan) -> None:
    """One that stopped halfway would show nothing for what it spent."""
    setup, most = agents.setup(project), cost(project, plan)
    shares = [
        budget / needed
        for budget, needed in (
            (setup.max_runs, most.runs),
            (setup.max_model_calls, most.model_calls),
        )
        if budget and needed and needed > budget
    ]
    if shares:
        fits = int(plan.tasks * min(shares) + 1e-9)
        offer = f"Compare on {count(fits, 'task')}" if fits >= 2 else "Choose fewer combinations"
        raise CairnError(
            f"The budget cannot finish this comparison. {most} Nothing was spent. "
            f"{offer}, or raise the agent's budget."
        )


def cost(project: Project, plan: ComparisonPlan) -> Cost:
    calls = [
        most_model_calls(_agent(project, variant), variant.arm.settings.use_model)
        for variant in plan.entrants
    ]
    known = None if None in calls else plan.tasks * sum(filter(None, calls))
    return Cost(runs=plan.tasks * len(calls), model_calls=known)


def compare(
    project: Project,
    plan: ComparisonPlan,
    on_progress: Callable[[int, int], object] = lambda *_: None,
) -> ComparisonRecord:
    """Asking again for one that was interrupted continues it."""
    project.require(Right.EDIT)
    _require_budget(project, plan)
    fitter, by_number = SnapshotFitter(project), all_versions(project)
    numbers = {variant.version for variant in plan.entrants}
    fitted = {number: fitter.fit_version(by_number[number]).advisor for number in numbers}
    sides = []
    for variant in plan.entrants:
        settings = variant.arm.settings
        model = required_model(project, Role.GUIDANCE) if settings.use_model else None
        sides.append(
            (
                _agent(project, variant),
                LoadedVersion(fitted[variant.version].under(settings, model)),
            )
        )

    row = _open(project, plan)
    agent_runs = AgentRuns(project, agents.setup(project), BudgetScope(f"comparison-{row.id}"))
    agent_runs.most_calls = max(most_model_calls(a, bool(on.advisor.model)) or 0 for a, on in sides)
    held_out = [task for task in agent_runs.tasks if task.split is plan.split]
    tasks = random.Random(0).sample(held_out, plan.tasks)
    rows: list[list[Attempt]] = [[] for _ in tasks]
    for side, (agent, advised) in enumerate(sides):
        jobs = [job_for(task, advised, [side, agent.name], "comparison") for task in tasks]
        for n, attempt in enumerate(agent_runs.runner(agent).play(jobs)):
            rows[n].append(attempt)
            on_progress(side * len(tasks) + n + 1, len(sides) * len(tasks))
    named = [(str(e), evidence_of(a)) for e, (a, _) in zip(plan.entrants, sides, strict=True)]
    with project.write() as session:
        row.standings = variant_results(
            named, rows, projects.get(session, project.id).settings.success_mark
        )
        return _record(session.merge(row))


def _record(row: ComparisonRow) -> ComparisonRecord:
    return record_of(ComparisonRecord, row, plan=row.contest, results=row.standings)


def _open(project: Project, plan: ComparisonPlan) -> ComparisonRow:
    with project.write() as session:
        for row in stored.comparisons(session, project.id):
            if row.standings is None and row.contest == plan:
                return row
        counted = projects.get(session, project.id)
        counted.test_looks += plan.split is Split.TEST
        counted.validation_uses += plan.split is Split.VALIDATION
        return save(
            session, ComparisonRow(project_id=project.id, author=project.person, contest=plan)
        )


def _agent(project: Project, variant: Variant) -> Agent:
    setup = agents.setup(project)
    if variant.model and setup.solver is SolverKind.SIMULATED:
        setup = agents.changed(setup, solver=SolverKind.TOOL_CALLS)
    return agents.build(project, setup, variant.model)

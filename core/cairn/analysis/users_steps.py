"""Learns which steps are the user's, and how the talk around each sounds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from cairn.analysis.paths import RunPath
from cairn.analysis.weights import ObservedChoice, fit_weights
from cairn.graph.model import Graph
from cairn.guidance.users_steps import NO_STEP, ReportReader, UsersSteps, exchange_cues
from cairn.runs.actors import AGENT, USER
from cairn.runs.customers import Customers
from cairn.runs.model import Run, Step

_MOST_EXCHANGES = 5_000


def fit_users_steps(
    graph: Graph, laid: Sequence[RunPath], tools: dict[str, str], customers: Customers
) -> UsersSteps:
    """`tools` has each node's tool, as runs spell it."""
    with_calls = [path.run for path in laid if any(map(_is_users_call, path.run.steps))]
    if not with_calls:
        return UsersSteps()
    lead: Counter[str] = Counter()  # of the user over the agent, where both are there
    alone: set[str] = set()
    for run, visits in laid:
        has_user = any(step.actor == USER for step in run.steps)
        for visit in visits[:-1]:
            if (step := run.steps[visit.at]).tool and has_user:
                lead[visit.target] += 1 if step.actor == USER else -1
            elif step.tool:
                alone.add(visit.target)
    theirs = sorted(node for node, calls in lead.items() if calls > 0)
    learned = UsersSteps(nodes=tuple(theirs), agents_alone=not alone.isdisjoint(theirs))
    reader = ReportReader(graph, learned, tools)
    exchanges = (each for run in with_calls for each in _exchanges(run, reader, customers))
    fitted = fit_weights(list(islice(exchanges, _MOST_EXCHANGES)), customers.fewest_sharing)
    return learned.model_copy(update=fitted._asdict())


def _is_users_call(step: Step) -> bool:
    return bool(step.tool) and step.actor == USER


def _exchanges(run: Run, reader: ReportReader, customers: Customers) -> Iterator[ObservedChoice]:
    offered, asked, called = (NO_STEP, *reader.nodes), "", NO_STEP
    for step in run.steps:
        if _is_users_call(step):
            called = step.tool if step.tool in reader.nodes else called
        elif not step.tool and step.actor == AGENT:
            asked = step.text
        elif step.actor == USER:
            if asked:
                cues = exchange_cues(asked, step.text, customers.names)
                mentions = reader.mentions(asked, step.text)
                yield ObservedChoice(
                    run.task_key, customers.of(run), cues, offered, called, mentions
                )
            asked, called = "", NO_STEP

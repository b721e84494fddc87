"""How the project's runs follow its live graph."""

from functools import lru_cache

from cairn.analysis.conformance.departures import Conformance, Departure, conformance
from cairn.errors import CairnError
from cairn.text import count, listed, shorten
from cairn.workspace.runs.run_analysis import Exploration

_MOST_NAMED = 3


@lru_cache(maxsize=2)
def check(seen: Exploration) -> Conformance:
    if seen.version is None:
        raise CairnError("There is no live graph to compare the runs with. Publish one first.")
    if not seen.stage_paths:
        raise CairnError("There are no runs to compare with the graph.")
    runs = [each.run for each in seen.stage_paths]
    found = conformance(seen.version.graph, runs, seen.project.settings().success_mark)
    if len(found.unseen) == sum(node.is_step for node in seen.version.graph.nodes):
        raise CairnError("No step of the live graph has a tool that these runs call. Bind them.")
    return found


def summary(found: Conformance) -> list[str]:
    lines = [f"Runs that follow the procedure from start to finish: {found.following}."]
    if found.following_known_tools != found.following:
        lines.append(f"Leaving aside tools that no step has: {found.following_known_tools}.")
    lines.append(f"Steps taken where the procedure has them: {found.in_place}.")
    if found.success_following.of and found.success_departing.of:
        lines.append(
            f"Of those that follow it, {found.success_following} succeeded, against "
            f"{found.success_departing} of the others."
        )
    return lines


def evidence(departure: Departure) -> str:
    runs = count(len(departure.examples), "run")
    if not departure.success.of:
        return f"{runs}, with no outcome."
    others = f", against {departure.otherwise} of the others" * bool(departure.otherwise.of)
    return f"{runs}. {departure.success} succeeded{others}."


def limits(found: Conformance) -> str:
    """What was not checked."""
    text = "Only the order of steps is checked, not conditions or rules."
    if not found.unseen:
        return text
    names = [*dict.fromkeys(f"“{shorten(node.name, 50)}”" for node in found.unseen)]
    some = listed([*names[:_MOST_NAMED], *["others"] * bool(names[_MOST_NAMED:])])
    steps = count(len(found.unseen), "step")
    return f"{text} Taken as done, since the logs cannot show it: {steps} ({some})."

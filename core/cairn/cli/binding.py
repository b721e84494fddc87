"""`cairn graph bind`"""

from typing import Annotated

import typer

from cairn.analysis.binding.suggestions import Suggestion
from cairn.cli.shared import Json, ProjectName, show, user_context
from cairn.errors import CairnError
from cairn.text import count, listed, slug
from cairn.workspace.graphs import binding
from cairn.workspace.graphs.binding import Bindings, Choice

Corrections = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="STEP=TOOL", help="Bind a step, by id or name. With no tool, leave it."
    ),
]


def bind(
    project: ProjectName,
    accept: Annotated[bool, typer.Option("--accept", help="Propose every good match.")] = False,
    corrections: Corrections = None,
    json: Json = False,
) -> None:
    """List the live graph's unbound steps with their best tools, or propose to bind them."""
    found = user_context().open(project)
    shown = binding.of_live(found)
    steps, spare = [*map(_record, shown.suggestions)], [tool.name for tool in shown.spare_tools]
    report = {"steps": steps, "tools_without_step": spare, "proposal": None}
    if accept or corrections:
        own = [each for text in corrections or () for each in _corrected(text, shown)]
        named = {node for node, _ in own}
        choices = [choice for choice in shown.preselected if accept and choice.node not in named]
        choices += [Choice(node, tool) for node, tool in own if tool]
        submitted = binding.propose(found, shown, choices)
        show(report | {"proposal": submitted.proposal_id}, json, str(submitted))
        return
    lines = [
        f"{s['match']:<8}{s['name']} [{s['step']}]"
        + (f" -> {s['tool']}" if s["tool"] else "")
        + (f" ({s['actor']})" if s["tool"] and s["actor"] else "")
        for s in steps
    ]
    lines += [f"Tools that no step has: {listed(spare)}."] * bool(spare)
    good = len(shown.preselected)
    ending = f"--accept proposes {good:,} of {count(len(steps), 'step')}; --set corrects one."
    show(report, json, [*lines, ending if steps else "Every step has a tool."])


def _record(each: Suggestion) -> dict[str, str | None]:
    match = "good" if each.is_sure else "weak" if each.tool else "none"
    return {
        "step": each.node.id,
        "name": each.node.name,
        "tool": each.tool.name if each.tool and not each.is_heading else None,
        "actor": each.actor,
        "match": "heading" if each.is_heading else match,
    }


def _corrected(text: str, shown: Bindings) -> list[tuple[str, str]]:
    """A name stands for every step that has it."""
    step, sign, tool = (part.strip() for part in text.rpartition("="))
    if not sign:
        raise CairnError(f"Write --set as STEP=TOOL, not “{text}”.")
    nodes = [node for node in shown.bindable if node.id == step]
    if not (nodes := nodes or [node for node in shown.bindable if slug(node.name) == slug(step)]):
        raise CairnError(f"The graph has no step “{step}”. Without options, this lists them.")
    spelled = next((each.name for each in shown.tools if slug(each.name) == slug(tool)), "")
    if tool and not spelled:
        raise CairnError(f"No run calls a tool “{tool}”. Check its spelling.")
    return [(node.id, spelled) for node in nodes]

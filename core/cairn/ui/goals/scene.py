"""Goals as the canvas draws them."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count

from cairn.formats.goal_pictures import DASHED, LINK_TONES, STATUS_TONES, arrange, drawing
from cairn.goals.editor import GoalGraphEditor, reachable
from cairn.goals.model import Goal, GoalGraph, GoalLink, GoalStatus, LinkType
from cairn.graph.layout import Layout, Point, edge_id
from cairn.graph.model import Graph
from cairn.graph.window import window
from cairn.palette import Tone
from cairn.ui.canvas.scene import Mark, Scene
from cairn.ui.goals.state import GoalsTabState

_BADGES = {GoalStatus.COMPLETED: "✓ done"}
_WIDTHS = {LinkType.DECOMPOSES_INTO: 1.6, LinkType.REQUIRES: 2, LinkType.BLOCKS: 3}
_CYCLE = Mark(Tone.BAD, width=3.5)
_BOX = (180, 100)  # room for a goal and its badge


def goal_scene(
    tab: GoalsTabState, goals: GoalGraph, editor: GoalGraphEditor
) -> tuple[Scene, dict[str, GoalLink]]:
    """With the link behind each edge that is stored."""
    in_cycle = {end for link in tab.cycle for end in (link.source, link.target)}
    hidden = folded_away(editor, tab.folded) - in_cycle
    shown = [goal for goal in goals.goals if goal.id not in hidden]
    first = (*in_cycle, *tab.selection, *(goal.id for goal in goals.ranking[:1]))
    around = tuple(each for each in first if each in editor.goals and each not in hidden)
    in_view = window(drawing(shown, goals.links)[0], around).node_by_id
    shown = [goal for goal in shown if goal.id in in_view]
    stored, links = drawing(shown, goals.links)
    tab.layout = _layout(stored, links, shown, tab.layout)

    refused = [link for link in tab.cycle if link not in editor.links]
    graph, drawn = drawing(shown, (*goals.links, *refused))
    # A refused link's badge names its type, so it needs no label.
    edges = (
        edge.model_copy(update={"condition": ""}) if drawn[edge_id(edge)] in refused else edge
        for edge in graph.edges
    )
    graph = Graph(nodes=graph.nodes, edges=tuple(edges))
    ranks = {goal.id: rank for rank, goal in enumerate(goals.ranking, 1)}
    marks = {key: _link_mark(editor, link, tab.cycle) for key, link in drawn.items()}
    for goal in shown:
        mark = _goal_mark(goal, ranks, len(hidden & editor.parts(goal.id).keys()))
        marks[goal.id] = replace(mark, tone=Tone.BAD) if goal.id in in_cycle else mark
    return Scene(graph, marks, layout=tab.layout, around=around), links


def folded_away(editor: GoalGraphEditor, folded: Collection[str]) -> set[str]:
    """A sub-goal stays in view while any of its parents is in view and unfolded."""
    tops = (goal.id for goal in editor if not editor.parents(goal.id))
    return editor.goals.keys() - reachable(tops, lambda g: () if g in folded else editor.parts(g))


def _goal_mark(goal: Goal, ranks: dict[str, int], folded: int) -> Mark:
    tone, badge = STATUS_TONES[goal.status], _BADGES.get(goal.status, goal.status)
    mark = Mark(tone, badge, dashed=goal.derived, faded=goal.status is GoalStatus.ABANDONED)
    if goal.id in ranks:
        badge = f"#{ranks[goal.id]} · {goal.priority:.2f}"
        mark = replace(mark, badge=badge, width=round(1 + 4 * goal.priority**2, 1))
    return replace(
        mark, badge=mark.badge + " · avoided" * goal.avoided + f" · +{folded}" * bool(folded)
    )


def _link_mark(editor: GoalGraphEditor, link: GoalLink, cycle: list[GoalLink]) -> Mark:
    if link in cycle:
        return _CYCLE if link in editor.links else _refused_mark(link)
    awaited = {LinkType.REQUIRES: link.target, LinkType.BLOCKS: link.source}.get(link.type)
    is_spent = bool(awaited and not editor.goals[awaited].is_open)
    width, dashed = _WIDTHS.get(link.type, 0), link.type in DASHED
    return Mark(LINK_TONES[link.type], width=width, dashed=dashed, faded=is_spent)


def _refused_mark(link: GoalLink) -> Mark:
    return replace(_CYCLE, badge=f"✕ {link.type.phrase}", dashed=True, arched=True)


def _layout(graph: Graph, links: dict[str, GoalLink], shown: list[Goal], last: Layout) -> Layout:
    """Graphviz's until someone draws. From then on, newcomers go below a goal that they link to."""
    centres = {goal.id: goal.place for goal in shown if goal.place}
    if not centres:
        return arrange(graph, links)
    neighbours = {e.source: e.target for e in graph.edges} | {
        e.target: e.source for e in graph.edges
    }
    lowest = max(centres.values(), key=lambda point: point[1])
    for goal in shown:
        if goal.id not in centres:
            near = centres.get(neighbours.get(goal.id, ""), lowest)
            centres[goal.id] = _free_spot(near, centres.values())
    names = {edge_id(edge) for edge in graph.edges}
    return Layout(centres=centres, routes={k: r for k, r in last.routes.items() if k in names})


def _free_spot(near: Point, taken: Collection[Point]) -> Point:
    width, height = _BOX
    spots = (
        (near[0] + column * width, near[1] + 30 + row * height)
        for row in count(1)
        for column in (0, 1, -1, 2, -2)
    )
    return next(
        (x, y)
        for x, y in spots
        if all(abs(x - a) >= width or abs(y - b) >= height for a, b in taken)
    )

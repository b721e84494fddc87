from itertools import combinations

from cairn.graph.draft import Draft, DraftState
from cairn.graph.edits import apply, update
from cairn.graph.geometry import bounds
from cairn.graph.gestures import Add, Command, Group, Move, Rename, make_once
from cairn.graph.groups import group_id, groups_of, overview
from cairn.graph.layout import edge_id, lay_out
from tests.builders import graph


def grouped(*paths):
    """A node such as a1 is in the group A."""
    plain = graph(*paths)
    edits = [update(n, group=n.id[0].upper()) for n in plain.nodes if n.id[-1].isdigit()]
    return apply(plain, edits)


def draft_of(base):
    draft = Draft(base, DraftState())
    draft.place_new_nodes()
    return draft


def members(draft):
    return {name: [n.id for n in nodes] for name, nodes in groups_of(draft.graph).items()}


def test_groups_are_made_renamed_joined_and_dissolved_each_in_one_step():
    draft = draft_of(graph("start>a>b>c"))
    make_once(draft, Group(elements=("a", "b", "gone"), name=" Checks  first "))
    make_once(draft, Add(node="d", name="d", after="b"))
    make_once(draft, Rename(element=group_id("Checks first"), name='"退款"'))
    make_once(draft, Rename(element=group_id('"退款"'), name=" "))
    assert members(draft) == {'"退款"': ["a", "b", "d"]}
    make_once(draft, Group(elements=(group_id('"退款"'), "c"), name="All"))
    make_once(draft, Group(elements=(group_id("All"),), name=""))
    assert members(draft) == {}
    make_once(draft, Command(kind="undo"))
    assert members(draft) == {"All": ["a", "b", "c", "d"]}


def test_a_layout_keeps_each_group_apart_from_the_rest():
    drawn = grouped("start>a1>b1>a2>b2>x>a3", "start>b2", "x>b3")
    centres = lay_out(drawn).centres
    boxes = [bounds(centres[n.id] for n in nodes) for nodes in groups_of(drawn).values()]
    boxes += [bounds([centres[name]]) for name in ("start", "x")]
    assert not any(a.grown(20).overlaps(b) for a, b in combinations(boxes, 2))


def test_the_overview_has_a_card_a_group_and_one_route_for_edges_that_fold_together():
    drawn = grouped("start>a1>a2>b1", "a1>b2")
    folded = overview(drawn)
    assert set(folded.centres) == {"start", group_id("A"), group_id("B")}
    assert set(folded.routes) == {edge_id(drawn.edges[0]), edge_id(drawn.edges[2])}


def test_twenty_groups_are_legible_at_once_whether_joined_or_not():
    letters = "abcdefghijklmnopqrst"
    for first in ("start>", ""):
        assert overview(grouped(*(f"{first}{x}1>{x}2" for x in letters))).screenfuls <= 1


def test_a_new_group_is_laid_out_beside_what_was_placed_by_hand():
    draft = draft_of(graph("start>a>b>c>d"))
    make_once(draft, Move(to={"a": (400, 40)}))
    draft.replace_graph(grouped("start>a>b>c>d", "b>x1>x2>x3"))
    layout = draft.state.layout
    assert layout.centres["a"] == (400, 40)
    assert all(layout.centres[name][0] > 600 for name in ("x1", "x2", "x3"))
    assert layout.route_of(draft.graph.edges_from("x1")[0])

from hypothesis import given
from hypothesis import strategies as st

from cairn.graph.draft import Draft, DraftState
from cairn.graph.edits import apply
from cairn.graph.gestures import Add, Command, Connect, Delete, Move, Rename, SetFields, make_once
from cairn.graph.layout import Layout, edge_id
from cairn.graph.model import Edge
from tests.builders import graph
from tests.graph.strategies import IDS, texts

BASE = graph("start>a>b")
PLACED = DraftState(
    layout=Layout(centres={"start": (0, 0), "a": (0, 100), "b": (0, 200)}), placed_by_hand=True
)
nodes = st.sampled_from(IDS)
elements = nodes | st.builds(lambda a, b: edge_id(Edge(source=a, target=b)), nodes, nodes)
points = st.tuples(st.integers(0, 500), st.integers(0, 500))
gestures = st.lists(
    st.one_of(
        st.builds(
            lambda n, at, after: Add(node=n, name=n, at=at, after=after),
            nodes,
            points,
            st.none() | nodes,
        ),
        st.builds(lambda a, b: Connect(source=a, target=b), nodes, nodes),
        st.builds(lambda e, name: Rename(element=e, name=name), elements, texts),
        st.builds(lambda n, at: Move(to={n: at}), nodes, points),
        st.builds(lambda chosen: Delete(elements=chosen), st.lists(elements, max_size=3)),
        st.builds(lambda kind: Command(kind=kind), st.sampled_from(["undo", "redo"])),
    ),
    max_size=15,
)


def seen(draft):
    return draft.graph, {node.id: draft.state.layout.centres[node.id] for node in draft.graph.nodes}


def draft_after(made, base=BASE):
    draft = Draft(base, PLACED)
    for gesture in made:
        make_once(draft, gesture)
    return draft


@given(gestures)
def test_undoing_everything_gives_the_base_and_redoing_gives_the_work_back(made):
    draft = draft_after(made)
    work, steps = seen(draft), len(draft.state.undo)
    assert apply(BASE, draft.state.edits) == draft.graph
    for _ in range(steps):
        draft.undo()
    assert seen(draft) == seen(Draft(BASE, PLACED))
    for _ in range(steps):
        draft.redo()
    assert seen(draft) == work


@given(gestures)
def test_gestures_sent_twice_count_once_and_leave_no_loose_edge(made):
    once = draft_after(made)
    assert draft_after(made + made).state == once.state
    assert all({e.source, e.target} <= once.graph.node_by_id.keys() for e in once.graph.edges)


def test_rewiring_an_edge_onto_another_keeps_both():
    base = graph("start>a>b", "start>b")
    draft = draft_after([SetFields(element=edge_id(base.edges[0]), fields={"target": "b"})], base)
    assert [edge.twin for edge in draft.graph.edges_from("start")] == [0, 1]


def test_a_new_base_keeps_the_positions_given_by_hand():
    draft = draft_after([Move(to={"a": (300, 40)})])
    draft.move_onto(graph("start>a>b", "a>c"))
    centres = draft.state.layout.centres
    assert centres["a"] == (300, 40)
    assert centres["c"][1] > 40

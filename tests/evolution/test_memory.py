import pytest

from cairn.evolution.memory import Rejection, RejectionMemory, fingerprints_of
from cairn.graph.edits import add, remove, update
from cairn.graph.model import Edge, Node
from tests.builders import graph

BASE = graph("start>a>b")


def memory_of(edits, now=BASE, by_gate=True):
    return RejectionMemory(
        now, [Rejection(edits=edits, traces=fingerprints_of(edits, BASE), by_gate=by_gate)]
    )


def new_step(node_id, tool="check"):
    return [add(Node(id=node_id, tools=[tool])), add(Edge(source="a", target=node_id))]


def test_a_repeat_is_known_in_any_order_and_under_fresh_ids():
    memory, again = memory_of(new_step("x1")), new_step("x2")[::-1]
    other = add(Edge(source="start", target="b"))
    assert memory.repeats([other, *again], BASE) == again
    assert memory.repeats(new_step("x1", tool="another"), BASE) == []


@pytest.mark.parametrize(
    ("wording", "is_repeat"),
    [
        ("always check the order's status first!", True),
        ("Always check the status of the order first.", True),
        ("Never check the order status first.", False),
        ("Ask the customer for a receipt.", False),
    ],
)
def test_a_rewording_is_a_repeat_unless_it_says_something_else(wording, is_repeat):
    memory = memory_of([update(BASE.edges[0], guidance="Always check the order status first.")])
    assert bool(memory.repeats([update(BASE.edges[0], guidance=wording)], BASE)) == is_repeat


def test_the_gate_bans_a_bundle_and_a_reviewer_each_of_its_edits():
    bundle = [add(Edge(source="start", target="b")), add(Edge(source="b", target="a"))]
    assert memory_of(bundle).repeats(bundle[::-1], BASE) == bundle[::-1]
    assert memory_of(bundle).repeats(bundle[:1], BASE) == []
    assert memory_of(bundle, by_gate=False).repeats(bundle[:1], BASE) == bundle[:1]


def test_a_rejected_bundle_is_known_with_other_words_on_what_it_adds():
    def shortcut(words):
        return [add(Edge(source="start", target="b", guidance=words)), remove(BASE.edges[0])]

    assert len(memory_of(shortcut("Save a step")).repeats(shortcut("Be quick"), BASE)) == 2


def test_only_the_gates_rejection_lapses_and_only_where_the_graph_changed():
    edits = [add(Edge(source="a", target="start"))]
    here, elsewhere = graph("start>a>b", "a>c"), graph("start>a>b>c")
    assert not memory_of(edits, here).repeats(edits, here)
    assert memory_of(edits, elsewhere).repeats(edits, elsewhere)
    assert memory_of(edits, here, by_gate=False).repeats(edits, here)

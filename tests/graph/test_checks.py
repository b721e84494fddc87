import pytest

from cairn.graph.checks import check
from cairn.graph.model import Graph
from tests.builders import graph


def test_a_retry_loop_is_legal():
    assert check(graph("start>pay>pay>check?>pay", "check?>end"), ["Pay"]) == []


@pytest.mark.parametrize(
    ("flawed", "words", "nodes", "blocking"),
    [
        (Graph(), "empty", (), True),
        (
            Graph(nodes=graph("start").nodes, edges=graph("start>a").edges),
            "no node",
            ("start",),
            True,
        ),
        (graph("start>a>b", "a needs b", "b needs a"), "circle", ("a", "b"), True),
        (graph("a>b"), "named Start", (), False),
        (graph("START>a", "b>a"), "No path", ("b",), False),
        (graph("start>a>b>a"), "no way out", ("a", "b"), False),
        (graph("start>a>typo"), "No run calls", ("typo",), False),
    ],
)
def test_each_flaw_is_found_at_its_place(flawed, words, nodes, blocking):
    (finding,) = check(flawed, ["a", "b"])
    assert words in finding.message
    assert (finding.nodes, finding.blocking) == (nodes, blocking)


def test_a_decision_that_asks_whether_it_is_done_is_no_end():
    (finding,) = check(graph("start>a>done?>a"))
    assert "no way out" in finding.message

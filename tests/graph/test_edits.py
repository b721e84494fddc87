import pytest
from hypothesis import given
from pydantic import TypeAdapter

from cairn.graph.edits import (
    Edit,
    StaleEditError,
    add,
    apply,
    diff,
    invert,
    remove,
    remove_nodes,
    update,
)
from cairn.graph.model import Edge, Graph, Node
from cairn.graph.rebase import rebase
from cairn.graph.sentences import describe, summarize
from tests.builders import graph
from tests.graph.strategies import graphs


@given(graphs(), graphs())
def test_a_diff_gives_the_target_and_undoing_it_gives_the_source(source, target):
    edits = diff(source, target)
    assert apply(source, edits) == target
    assert apply(target, invert(edits)) == source
    assert (edits == []) == (source == target)


@given(graphs(), graphs())
def test_edits_survive_json(source, target):
    edits, adapter = diff(source, target), TypeAdapter(list[Edit])
    assert adapter.validate_json(adapter.dump_json(edits)) == edits


def test_order_is_no_part_of_a_graph_but_text_is():
    first = graph("a>b>c")
    assert first == Graph(nodes=first.nodes[::-1], edges=first.edges[::-1])
    assert first != apply(first, [update(first.edges[0], guidance="new")])


def test_undoing_a_removed_node_restores_its_edges():
    whole = graph("start>a>b", "b>a")
    edits = remove_nodes(whole, ["a"])
    assert apply(whole, edits).edges == ()
    assert apply(apply(whole, edits), invert(edits)) == whole


@pytest.mark.parametrize(
    "edit",
    [add(Node(id="a")), remove(Node(id="z")), update(Node(id="a", label="old"), label="new")],
)
def test_an_edit_that_does_not_fit_is_refused(edit):
    with pytest.raises(StaleEditError):
        apply(graph("a>b"), [edit])


@given(graphs(), graphs(), graphs())
def test_a_rebase_keeps_every_edit_or_reports_it_and_leaves_no_loose_edge(base, mine, theirs):
    edits = diff(base, mine)
    rebased = rebase(edits, theirs)
    result = apply(theirs, rebased.edits)
    assert all({edge.source, edge.target} <= result.node_by_id.keys() for edge in result.edges)
    reported = [conflict.mine for conflict in rebased.conflicts]
    for edit in (edit for edit in edits if edit not in reported):
        now = result.find(edit.element)
        assert (now is None) == (edit.after is None)
        assert all(getattr(now, name) == getattr(edit.after, name) for name in edit.changed_fields)


@given(graphs(), graphs())
def test_a_rebase_onto_the_same_base_changes_nothing(base, mine):
    rebased = rebase(diff(base, mine), base)
    assert (apply(base, rebased.edits), rebased.conflicts) == (mine, ())


def test_a_rebase_merges_fields_and_keeps_the_losing_text():
    base = graph("a>b")
    theirs = apply(base, [update(base.edges[0], guidance="theirs", condition="when")])
    rebased = rebase([update(base.edges[0], guidance="mine", pitfalls="careful")], theirs)
    merged = apply(theirs, rebased.edits)
    assert merged.edges == (
        Edge(source="a", target="b", condition="when", guidance="theirs", pitfalls="careful"),
    )
    (conflict,) = rebased.conflicts
    insisted = apply(merged, conflict.insisting(merged)).edges[0]
    assert (insisted.guidance, insisted.condition) == ("mine", "when")


def test_edits_read_as_sentences():
    before = graph("start>pay>old")
    after = graph("start>pay", "pay needs check")
    after = apply(after, [update(after.edges[0], condition="card is valid")])
    edits = diff(before, after)
    assert [describe(edit, before, after) for edit in edits] == [
        "Remove the step “old”.",
        "Add the step “check”.",
        "On the edge from “start” to “pay”, change its condition from nothing to “card is valid”.",
        "Remove the edge from “pay” to “old”.",
        "Add the prerequisite that “check” comes before “pay”.",
    ]
    assert summarize(edits) == "Adds 1 node and 1 edge, changes 1 edge, removes 1 node and 1 edge"

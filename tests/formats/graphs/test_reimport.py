"""Importing an export changes nothing, and what a file cannot hold is left as it is."""

import pytest
from hypothesis import given

from cairn.formats.graphs.catalog import write_graph
from cairn.formats.graphs.combining import Part, combined
from cairn.formats.graphs.reimport import laid_over
from cairn.graph.edits import diff
from cairn.graph.model import START, Edge, Graph, Node
from cairn.graph.rules import Confirmation, Policy, Rule
from tests.formats.graphs.support import arrows, graphs, read

PAY = Node(
    id="p1",
    label="Pay",
    description="By card",
    tools=["pay", "refund"],
    patterns=["a, b*"],
    phrases=["yes / no", "ok"],
    actor="user",
    group="Money",
    locked=True,
    high_risk=True,
)
GRAPH = Graph(
    nodes=[START, Node(id="ask", label="Ask"), PAY],
    edges=[
        Edge(source="start", target="ask"),
        Edge(source="ask", target="p1", condition="If due", guidance="Be quick", locked=True),
        Edge(source="p1", target="ask", relation="DEPENDS_ON", condition="new", pitfalls="Late"),
    ],
)
RULED = Graph(nodes=GRAPH.nodes, edges=GRAPH.edges, rules=[Rule.of(Confirmation(), "pay")])


def over(current, content):
    return combined(current, [Part("file", read(content), completes=False)], adds=False)


@pytest.mark.parametrize("name", ["csv", "markdown"])
@given(graph=graphs().filter(lambda graph: all(n.id == n.id.strip() for n in graph.nodes)))
def test_an_unchanged_export_changes_nothing(name, graph):
    result = read(write_graph(graph, name))
    assert diff(graph, laid_over(graph, result.graph, result.holds)) == []


@pytest.mark.parametrize("name", ["json", "mermaid", "dot", "csv", "markdown"])
def test_an_export_brings_its_fields_to_a_new_project(name):
    assert over(None, write_graph(RULED, name)) == (GRAPH if name == "csv" else RULED)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("csv", '"yes","By card"', '"",""'), ("markdown", "   - About: By card\n", "")],
)
def test_what_is_cleared_in_the_file_is_cleared(name, old, new):
    pay = over(RULED, write_graph(RULED, name).replace(old, new)).node_by_id["p1"]
    assert (pay.description, pay.locked, pay.high_risk) == ("", name != "csv", True)


@pytest.mark.parametrize(
    "content",
    [
        "From,To,Condition\nStart,Ask,\nAsk,Pay,If due\nPay,Ship,",
        "graph TD\nA([Start]) --> p1[Ask] -->|If due| C[Pay] --> ask[Ship]",
    ],
    ids=["table", "ids swapped"],
)
def test_a_plain_diagram_leaves_what_it_cannot_say(content):
    graph = over(RULED, content)
    assert [edit.action for edit in diff(RULED, graph)] == ["add", "add"]
    assert "Pay -> Ship" in arrows(graph)


def test_an_export_of_the_first_version_leaves_the_later_fields():
    bare = Graph(nodes=[Node(id="p1", label="Pay", tools=["pay"])])
    older = write_graph(bare, "mermaid").replace('"version": 2', '"version": 1')
    graph = over(RULED, older)
    pay = graph.node_by_id["p1"]
    assert (pay.group, pay.actor, pay.locked, graph.rules) == ("Money", "user", False, RULED.rules)


def test_another_diagram_with_the_same_ids_inherits_nothing():
    (first, _) = over(RULED, "graph TD\np1[Sing] --> ask[Dance]").nodes
    assert first == Node(id="p1", label="Sing")


def test_markdown_may_be_edited_by_hand():
    text = write_graph(RULED, "markdown").replace("3. **Pay**", "3. Wait\n4. **Pay**")
    result = read(text.replace("## Rules\n", "## Rules\n- Be kind"))
    assert {"Wait -> Pay", "Ask -If due-> Pay"} <= arrows(result.graph)
    assert [rule.check for rule in result.graph.rules] == [Policy(text="Be kind"), Confirmation()]


def test_a_new_edition_of_a_document_replaces_only_its_own_policies():
    first = over(RULED, "Never refund over 5.\n\n1. Ask\n2. Pay")
    second = over(first, "Never refund over 9.\n\n1. Ask\n2. Pay")
    assert [rule.sentence for rule in second.rules][1:] == ["Never refund over 9."]
    assert second.rules[0] == RULED.rules[0]


def test_markdown_of_the_first_version_keeps_its_marks_and_prerequisites():
    older = (
        "# Procedure\n\n1. **Start** (state)\n   - Go to step 2 (Ask).\n2. **Ask**\n"
        "   - If due: go to step 3 (Pay).\n3. **Pay**\n   - Caution: This step is high risk.\n"
        "   - Needs first: step 2 (Ask), if new.\n   - Stop here.\n"
    )
    fresh, pay = over(None, older), over(RULED, older).node_by_id["p1"]
    assert (fresh.node_by_id["pay"].high_risk, fresh.edges[-1].relation) == (True, "DEPENDS_ON")
    assert (pay.locked, pay.group, pay.actor) == (True, "Money", "user")

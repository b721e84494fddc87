import pytest

from cairn.errors import CairnError
from tests.formats.graphs.support import arrows, kinds, offered, read


def chart(body):
    return read(f"flowchart TD\n{body}")


@pytest.mark.parametrize(
    "link",
    ["-->", "--->", "---", "-.->", "-..-", "==>", "===", "~~~", " --o ", " x--x ", " e1@--> "],
)
def test_every_kind_of_link_is_an_edge(link):
    assert arrows(chart(f"first-step{link}b").graph) == {"first-step -> b"}


@pytest.mark.parametrize(
    "link",
    [
        "-->|a-b. c|",
        '--> | "a-b. c" |',
        "-- a-b. c -->",
        '-- "a-b. c" ---',
        "== a-b. c ==>",
        "-. &nbsp;a-b. c&nbsp; .->",
        "-. a-b. c -.->",
        "-->|a-b.<br/>c|",
        "-- a-b.\n c -->",
    ],
)
def test_text_on_a_link_is_its_condition(link):
    assert arrows(chart(f"a {link} b").graph) == {"a -a-b. c-> b"}


@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        *(
            (f, "action")
            for f in [
                "[T]",
                "(T)",
                "[[T]]",
                "[(T)]",
                ">T]",
                "{{T}}",
                "[/T/]",
                "[\\T/]",
                "[T]:::big",
            ]
        ),
        *((f, "state") for f in ("([T])", "((T))", "(((T)))", '@{ shape: stop, label: "T" }')),
        *((f, "reasoning") for f in ("{T}", ' { "T" }', '@{\n label: "T"\n shape: diam }')),
    ],
)
def test_shapes_give_the_type(shape, kind):
    assert kinds(chart(f"a --> b{shape}").graph) == {"a": "action", "T": kind}


@pytest.mark.parametrize(
    ("written", "label"),
    [
        ('["a [b] (c); d --> e"]', "a [b] (c); d --> e"),
        ('["#quot;x#quot; #9829; &lt;y&gt;"]', '"x" ♥ <y>'),
        ('["`**Bold** get_order\n next`"]', "Bold get_order next"),
        ("[fa:fa-car <b>List<Order></b>]", "List<Order>"),
        ('["`*Pay* 2 * 3`"]', "Pay 2 * 3"),
        ("[\"<img src='card.png'/>Pay\"]", "Pay"),
        (r'@{ label: "Say \"no\"" }', 'Say "no"'),
        ("@{ label: 'It''s paid, ship' }", "It's paid, ship"),
        ('@{ "label": "Pay" }', "Pay"),
        ("@{\n label: Pay, then ship\n shape: rect\n}", "Pay, then ship"),
        ("[/api/orders]", "/api/orders"),
        ("[100%% 完成 🙂]", "100%% 完成 🙂"),
    ],
)
def test_labels_are_read_as_mermaid_shows_them(written, label):
    assert chart(f"a{written}").graph.nodes[0].label == label


def test_chains_fans_and_parallel_edges():
    graph = read("graph LR; a & b --> c --> d & e; a --> c %% again").graph
    assert arrows(graph) == {"a -> c", "b -> c", "c -> d", "c -> e"}
    assert len(graph.edges) == 5


def test_appearance_makes_no_nodes():
    result = read(
        '---\ntitle: x\n---\n%%{init: {\n"theme": "dark"}}%%\nflowchart\n accTitle: T\n'
        "accDescr {\n long\n}\n classDef big fill:#f9f,stroke:#333;\n class a,b big\n"
        'style a fill:#fff;stroke:#000\n linkStyle 0 color:red\n click a "x;y" _blank\n'
        "a e1@--> class_b\n e1@{ animate: true }\n style e1 color:red\n class_b --> ending"
    )
    assert list(kinds(result.graph)) == ["a", "class_b", "ending"]
    assert result.warnings == ("Left out, the click actions of: “a”.",)


def test_an_arrow_at_a_subgraph_joins_its_first_and_last_steps():
    result = chart("x --> s --> y\nsubgraph s [Checks]\n a --> b\n c --> b\nend")
    assert arrows(result.graph) == {"x -> a", "a -> b", "c -> b", "b -> y"}
    assert result.graph.node_by_id["a"].group == "Checks"
    assert offered(result.completed, "x") == ["a", "c"]
    assert result.warnings[0].startswith("Arrows at a subgraph now join a step inside it")


def test_nodes_are_those_that_mermaid_draws():
    text = "subgraph s [Later]\nend\nsubgraph t\nend\na --> s\nstyle t fill:red\nstyle c fill:red"
    assert list(kinds(chart(text).graph)) == ["a", "Later", "c"]


def test_a_two_headed_arrow_implies_the_way_back():
    result = chart("start --> a <--> b")
    assert arrows(result.completed) - arrows(result.graph) == {"b -> a"}


def test_a_line_without_a_head_is_listed():
    result = chart("start --- a <--- b")  # Mermaid draws no head for a lone "<"
    assert (arrows(result.graph), result.implied) == ({"start -> a", "a -> b"}, ())
    assert result.warnings == (
        "Lines with no arrowhead run as they are written: “start” → “a” and “a” → “b”.",
    )


def test_only_the_outer_markers_of_langgraph_start_and_end_the_run():
    graph = chart(
        r"""subgraph sub
        sub\3a__start__(<p>__start__</p>) --> sub\3await(wait<hr/><em>__interrupt = before</em>)
        sub\3await --> sub\3a__end__(<p>__end__</p>)
        end
        __start__([<p>__start__</p>]):::first --> plan(plan) --> sub\3a__start__;
        sub\3a__end__ --> answer --> __end__([<p>__end__</p>])"""
    ).graph
    assert [offered(graph, at) for at in (None, "plan", "wait", "answer")] == [
        ["plan"],
        ["wait"],
        ["answer"],
        [None],
    ]


def test_round_shapes_start_and_end_whatever_they_are_called():
    graph = chart("a([Call comes in]) --> b[Greet] --> c([Solved])").graph
    assert graph.start.name == "Call comes in"
    assert (offered(graph), offered(graph, "Greet")) == (["Greet"], [None])
    assert set(kinds(chart("a([x]) --> b([y])").graph).values()) == {"action"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("%% note\nsequenceDiagram\n A->>B: hi", "Mermaid sequence diagram"),
        ("stateDiagram-v2\n [*] --> A", "Mermaid state diagram"),
        ("```mermaid\nerDiagram\n```", "entity relationship diagram"),
        ("graph TD\n a --> b\n c[open --> d[x]", "line 3: expected a label in matching brackets"),
        ("Look:\n\n```mermaid\ngraph TD\n a -> b\n```", "line 5: expected an arrow"),
        ("graph TD\n a -->", "expected the name of a node"),
        ("graph TD\n subgraph s\n a", "expected “end” for the subgraph “s”"),
        ("graph TD\n", "no steps"),
    ],
)
def test_a_refusal_names_the_cause(text, cause):
    with pytest.raises(CairnError, match=cause):
        read(text)

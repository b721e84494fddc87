from hypothesis import strategies as st

from cairn.graph.model import Edge, Graph, Node, NodeType, Relation
from cairn.graph.rules import Duty, Policy, Rule, Shape, State

CHECKS = [
    State(argument="id", field="status", values=["open"]),
    Shape(argument="amount", test="at_most", limit=0),
    Duty(then=["c"]),
    Policy(text='Never say "<b>no</b>".'),
]
IDS = list("abcde")
texts = st.sampled_from(["", "x", "y", '"<b>退款</b>" 🙂'])


@st.composite
def graphs(draw, with_rules=True):
    """Drawn from few names, so that any two have much in common."""
    ids = draw(st.lists(st.sampled_from(IDS), min_size=1, unique=True))
    kinds = st.sampled_from(NodeType)
    nodes = [Node(id=i, label=draw(texts), description=draw(texts), type=draw(kinds)) for i in ids]
    ends = st.sampled_from(ids)
    edge = st.builds(
        Edge,
        source=ends,
        target=ends,
        relation=st.sampled_from([Relation.LEADS_TO, Relation.DEPENDS_ON]),
        condition=texts,
        guidance=texts,
        twin=st.integers(0, 1),
        test=st.none(),
        metadata=st.just({}),
    )
    rule = st.builds(
        Rule,
        id=st.sampled_from(IDS),  # as the nodes', which must not confuse anything
        tools=st.sampled_from([("a",), ("a", "b")]),
        check=st.sampled_from(CHECKS),
        guidance=texts,
        metadata=st.just({}),
    )
    return Graph(
        nodes=nodes,
        edges=draw(st.lists(edge, max_size=8, unique_by=lambda e: e.key)),
        rules=draw(st.lists(rule, max_size=3, unique_by=lambda r: r.id)) if with_rules else (),
    )

from hypothesis import strategies as st

from cairn.graph.model import Edge, Graph, Node, NodeType, Relation

IDS = list("abcde")
texts = st.sampled_from(["", "x", "y", '"<b>退款</b>" 🙂'])


@st.composite
def graphs(draw):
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
        metadata=st.just({}),
    )
    return Graph(nodes=nodes, edges=draw(st.lists(edge, max_size=8, unique_by=lambda e: e.key)))

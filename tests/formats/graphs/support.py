"""Short ways to read a graph and to say what is in it."""

import io
import zipfile

from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from cairn.formats.files import File
from cairn.formats.graphs.catalog import read_graph
from cairn.graph.model import Edge, Graph, Node, NodeType, Relation, number_twins
from cairn.graph.rules import Confirmation, Policy, Rule, State
from cairn.guidance.routes import Routes

AWKWARD = [
    'Say "no" & <b>mean</b> it',
    "</script><img src=x onerror=alert(1)>",
    "**bold** _x_ `code` [link](http://example.com) $$x$$",
    "退款 🙂",
    "=SUM(A1:A2)",
    "'=quoted",
    "back\\slash \\n \\N\\",
    "a --> b | c; %%{init}%% #35; &amp; {{ 7 * 7 }}",
    "end",
    "1. direction TB fa:fa-car",
]


def read(content, name="pasted"):
    return read_graph(File.of(name, content))


def arrows(graph):
    """Such as "Paid? -yes-> Ship"."""
    return {
        f"{graph.name_of(e.source)} {f'-{e.condition}' * bool(e.condition)}-> "
        f"{graph.name_of(e.target)}"
        for e in graph.edges
    }


def kinds(graph):
    return {node.name: node.type.lower() for node in graph.nodes}


def offered(graph, after=None):
    """What advice can suggest after a node, or at the start. None is to finish."""
    routes = Routes(graph)
    position = next((node.id for node in graph.nodes if node.name == after), routes.origin)
    return [option.node and option.node.name for option in routes.options(position).values()]


def awkward_graph():
    nodes = [Node(id=f"n{n}", label=text, description=text) for n, text in enumerate(AWKWARD)]
    edges = [
        Edge(source=f"n{n - 1}", target=f"n{n}", condition=text, guidance=text)
        for n, text in enumerate(AWKWARD)
        if n
    ]
    return Graph(nodes=nodes, edges=edges)


def zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def pdf(*contents):
    """One page for each content stream."""
    writer, saved = PdfWriter(), io.BytesIO()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(name): NameObject(value) for name, value in font.items()})
    fonts = DictionaryObject({NameObject("/F"): font})
    for content in contents:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        stream.set_data(content.encode())
        page.replace_contents(stream.flate_encode())
    writer.write(saved)
    return saved.getvalue()


texts = st.sampled_from(AWKWARD) | st.text(max_size=8) | st.text('a "\\<>#;&%|\n_-{}`', max_size=8)


@st.composite
def graphs(draw, texts=texts):
    ids = draw(st.lists(texts.filter(bool), min_size=1, max_size=4, unique=True))
    shared = {"locked": st.booleans(), "metadata": st.dictionaries(texts, texts, max_size=1)}
    node = {"type": st.sampled_from(NodeType), "label": texts, "description": texts}
    node |= shared | {"tools": st.lists(texts, max_size=2), "high_risk": st.booleans()}
    node |= {"group": texts, "actor": st.sampled_from([None, "agent", "user"])}
    node |= {"patterns": st.lists(texts, max_size=2), "phrases": st.lists(texts, max_size=2)}
    edge = {"source": st.sampled_from(ids), "target": st.sampled_from(ids), "condition": texts}
    edge |= shared | {"relation": st.sampled_from(Relation), "guidance": texts, "pitfalls": texts}
    edge |= {"test": st.sampled_from([None, Confirmation(), State(field="a", values=["-->"])])}
    policies = texts.filter(str.strip).map(lambda text: Policy(text=text))
    checks = policies | st.just(State(argument="id", field="status", values=["sent"]))
    rule = st.builds(Rule.of, checks, st.just("ls"), guidance=texts, **shared)
    return Graph(
        nodes=[Node(id=each, **draw(st.fixed_dictionaries(node))) for each in ids],
        edges=number_twins(draw(st.lists(st.builds(Edge, **edge), max_size=4))),
        rules=draw(st.lists(rule, max_size=2, unique_by=lambda each: each.id)),
    )

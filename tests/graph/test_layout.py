from itertools import combinations

import pytest

from cairn.formats.files import File
from cairn.formats.graphs.catalog import read_graph
from cairn.graph import layout as layouts
from cairn.graph.edits import apply, update
from cairn.graph.labels import edge_label, node_label
from cairn.graph.layout import lay_out
from cairn.graph.window import WINDOW_SIZE, window
from tests.builders import graph


def assert_legible(drawn):
    layout = lay_out(drawn)
    boxes = {node.id: (*layout.centres[node.id], node_label(node)) for node in drawn.nodes}
    labels = [(*layout.route_of(e).label_at, edge_label(e)) for e in drawn.edges if edge_label(e)]
    for (x1, y1, a), (x2, y2, b) in combinations([*boxes.values(), *labels], 2):
        apart = abs(x1 - x2) >= (a.width + b.width) / 2 or abs(y1 - y2) >= (a.height + b.height) / 2
        assert apart, f"{a.lines} is printed over {b.lines}"
    for edge in drawn.edges:
        others = [box for name, box in boxes.items() if name not in (edge.source, edge.target)]
        for px, py in _along(layout.route_of(edge).points):
            for x, y, box in others:
                assert abs(px - x) >= box.width / 2 or abs(py - y) >= box.height / 2, box.lines


def _along(points):
    for first in range(0, len(points) - 1, 3):
        for t in (n / 10 for n in range(11)):
            weights = ((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3)
            yield [
                sum(w * p[i] for w, p in zip(weights, points[first:], strict=False)) for i in (0, 1)
            ]


def test_a_graph_with_loops_and_awkward_labels_is_legible():
    drawn = graph("start>a>b>c>a", "b>b", "start>c>end", "c needs a")
    texts = ['"]; x -> y <b>', "支付成功以后再核对一次订单的全部金额", "W" * 300, "🙂 fine"]
    drawn = apply(drawn, [update(e, condition=t) for e, t in zip(drawn.edges, texts, strict=False)])
    assert_legible(
        apply(drawn, [update(n, label=t) for n, t in zip(drawn.nodes[1:], texts, strict=True)])
    )


@pytest.mark.parametrize("name", ["path1_no_service", "path2_mobile_data", "path3_mms"])
def test_the_telecom_diagrams_are_legible(corpus, name):
    path = corpus / "graphs" / "dot" / f"tau2-{name}.dot"
    assert_legible(read_graph(File.of(path.name, path.read_bytes())).graph)


def test_the_main_path_runs_down_and_arrows_end_at_their_targets():
    drawn = graph("start>a>b>c>end", "c>a", "c needs a")
    layout = lay_out(drawn)
    heights = [layout.centres[node.id][1] for node in drawn.nodes]
    assert heights == sorted(heights)
    for edge in drawn.edges:
        assert abs(layout.route_of(edge).tip[1] - layout.centres[edge.target][1]) < 25


def test_a_layout_that_takes_too_long_gives_way_to_rows(monkeypatch):
    monkeypatch.setattr(layouts, "_SECONDS_ALLOWED", 0)
    layout = lay_out(graph("start>too>slow", "start>for>graphviz"))
    assert (len(set(layout.centres.values())), layout.routes) == (5, {})


def test_a_big_graph_is_shown_by_neighbourhood():
    shown = window(graph(">".join(f"n{n}" for n in range(5_000))), ("n2500",))
    assert len(shown.nodes) == WINDOW_SIZE
    assert {"n2470", "n2500", "n2530"} <= shown.node_by_id.keys()

import random
from itertools import combinations

import pytest

from cairn.graph import routing
from cairn.graph.geometry import Box, flattened
from cairn.graph.labels import Label, edge_label, node_label
from cairn.graph.layout import lay_out
from cairn.graph.routing import Link, route_all
from tests.builders import graph

LABEL = Label(lines=("depends on",), width=70, height=16)
COLUMN = {name: Box(0, 85 * n, 80 + 30 * (n % 3), 35) for n, name in enumerate("abcdefg")}
CHAIN = [Link(a, b, None, None) for a, b in zip("abcdef", "bcdefg", strict=True)]


def assert_clear(nodes, links, routes):
    for link, route in zip(links, routes, strict=True):
        line = [*flattened(route.points), route.tip]
        behind = {name for name, box in nodes.items() if box.grown(-1).is_crossed_by(line)}
        assert behind <= {link.source, link.target}
        assert nodes[link.target].grown(2).holds(route.tip)


def test_long_edges_go_round_a_column_and_their_labels_hide_nothing():
    links = [*CHAIN, Link("f", "b", LABEL, None), Link("e", "a", LABEL, None)]
    links.append(Link("e", "b", None, None))
    routes = route_all(COLUMN, links)
    assert_clear(COLUMN, links, routes)
    labels = {route: Box(*route.label_at, 70, 16) for route in routes if route.label_at}
    assert len(labels) == 2
    assert not any(a.overlaps(b) for a, b in combinations([*labels.values(), *COLUMN.values()], 2))
    for own, box in labels.items():
        assert not any(box.is_crossed_by(flattened(r.points)) for r in routes if r != own)


@pytest.mark.parametrize("seed", range(5))
def test_no_edge_runs_behind_scattered_nodes(seed):
    chance = random.Random(seed)
    cells = chance.sample([(x, y) for x in range(5) for y in range(6)], 20)
    nodes = {
        str(n): Box(190 * x + chance.randrange(20), 90 * y + chance.randrange(15), 140, 40)
        for n, (x, y) in enumerate(cells)
    }
    links = [
        Link(*chance.sample([*nodes], 2), chance.choice([None, LABEL]), None) for _ in range(15)
    ]
    assert_clear(nodes, links, route_all(nodes, links))


def test_a_laid_out_route_is_kept_until_a_node_is_put_on_it():
    drawn = graph("start>a>b>c", "c needs start")
    layout = lay_out(drawn)
    sizes = {node.id: node_label(node) for node in drawn.nodes}
    nodes = {key: Box(*layout.centres[key], s.width, s.height) for key, s in sizes.items()}
    links = [Link(e.source, e.target, edge_label(e), layout.route_of(e)) for e in drawn.edges]
    assert route_all(nodes, links) == [link.route for link in links]
    line = flattened(links[-1].route.points)
    nodes["new"] = Box(*line[len(line) // 2], 30, 20)
    assert_clear(nodes, links, route_all(nodes, links))


def test_past_its_budget_it_draws_direct_edges(monkeypatch):
    monkeypatch.setattr(routing, "_MOST_TESTS", 0)
    (route,) = route_all(COLUMN, [Link("g", "a", LABEL, None)])
    assert {round(x) for x, _ in (*route.points, route.label_at)} == {0}

from graphlib import CycleError, TopologicalSorter
from itertools import combinations, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories.definitions.folder import read_folder
from factories.definitions.lineage import Lineage
from studio.monitoring.drawing.layout import lay_out
from tests.support.needs import shared

WIDTH, HEIGHT = 100, 40
NODES = tuple("abcdefghijkl")


def check(nodes, edges):
    layout = lay_out(tuple(nodes), tuple(edges), WIDTH, HEIGHT)
    corners = layout.corners
    assert set(corners) == set(nodes)
    assert all(0 < x < layout.width - WIDTH for x, _ in corners.values())
    assert all(0 < y < layout.height - HEIGHT for _, y in corners.values())
    for (x0, y0), (x1, y1) in combinations(corners.values(), 2):
        assert abs(x0 - x1) > WIDTH or abs(y0 - y1) > HEIGHT

    def touched(x, y):
        return [n for n, (a, b) in corners.items() if a <= x <= a + WIDTH and b <= y <= b + HEIGHT]

    for source, target in edges:
        first, *between, last = layout.routes[source, target]
        assert (touched(*first), touched(*last)) == ([source], [target])
        assert not any(touched(*point) for point in between)
        assert all(0 < y < layout.height for _, y in between)
    return layout


def has_cycle(edges):
    try:
        TopologicalSorter({n: [a for a, b in edges if b == n] for n in NODES}).prepare()
    except CycleError:
        return True
    return False


@given(st.lists(st.tuples(st.sampled_from(NODES), st.sampled_from(NODES)), max_size=30))
def test_nothing_overlaps_and_edges_run_rightward_unless_they_close_a_cycle(edges):
    check(NODES, edges)
    forward = [(a, b) for a, b in edges if a < b]
    for each in (forward, *([] if has_cycle(edges) else [edges])):
        corners = check(NODES, each).corners
        assert all(corners[a][0] < corners[b][0] for a, b in each)


@given(st.lists(st.integers(0, 100), min_size=11, max_size=11))
def test_a_tree_has_no_crossings(choices):
    edges = [(NODES[choice % (n + 1)], NODES[n + 1]) for n, choice in enumerate(choices)]
    routes = check(NODES, edges).routes.values()
    steps = [step for route in routes for step in pairwise(route)]
    for (a, b), (c, d) in combinations(steps, 2):
        assert a[0] != c[0] or (a[1] - c[1]) * (b[1] - d[1]) >= 0


def test_a_chain_is_straight_however_long_and_a_late_source_stands_by_its_reader():
    nodes = [str(number) for number in range(2000)]
    layout = lay_out(tuple(nodes), tuple(pairwise(nodes)), WIDTH, HEIGHT)
    assert len({y for _, y in layout.corners.values()}) == 1
    corners = check("abcx", [("a", "b"), ("b", "c"), ("x", "c")]).corners
    assert corners["x"][0] == corners["b"][0]


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_every_real_factory_is_drawn(version):
    links = 0
    for folder in shared(f"corpus/{version}").glob("*/"):
        lineage = Lineage(read_folder(folder).definitions)
        check(lineage.resources, [(link.source, link.target) for link in lineage.links])
        links += len(lineage.links)
    assert links > 50

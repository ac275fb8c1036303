"""Laying out a directed graph in layers, from left to right. It is pure.

The steps are Sugiyama's: turn back the edges that close a cycle, put each node in a layer, give a
long edge a waypoint in each layer that it crosses, order the layers so that few edges cross, and
move each node as near to its neighbours as the order allows.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean, median

Point = tuple[float, float]
Edge = tuple[str, str]
Place = str | tuple[Edge, int]
"""A node, or an edge's waypoint in a layer."""

MARGIN = 24
COLUMN_GAP = 64
ROW_GAP = 18
WAYPOINT_HEIGHT = -6
"""Less than nothing, so that edges run closer to each other than nodes stand."""
SWEEPS = 4
LEAST_LOOSE_COLUMNS = 4


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    corners: dict[str, Point]
    """Each node's top left."""
    routes: dict[Edge, list[Point]]
    """From the side of an edge's source to the side of its target, clear of every other node."""


@lru_cache(maxsize=64)
def lay_out(nodes: tuple[str, ...], edges: tuple[Edge, ...], width: int, height: int) -> Layout:
    """Connected parts go one under the other, and nodes with no edge in rows below them."""
    corners: dict[str, Point] = {}
    routes: dict[Edge, list[Point]] = {}
    pitch, top, columns, loose = width + COLUMN_GAP, float(MARGIN), 1, []
    between = list(dict.fromkeys(edge for edge in edges if edge[0] != edge[1]))
    for members, inner in _parts(nodes, between):
        if not inner:
            loose += members
            continue
        part = _Part(members, inner, height)
        for node in members:
            corners[node] = MARGIN + part.layer[node] * pitch, top + part.middle[node] - height / 2
        for edge in inner:
            routes[edge] = [(MARGIN + x, top + y) for x, y in part.route(edge, pitch, width)]
        top, columns = top + part.height + 2 * ROW_GAP, max(columns, len(part.layers))
    columns = max(columns, LEAST_LOOSE_COLUMNS)
    for index, node in enumerate(loose):
        row, column = divmod(index, columns)
        corners[node] = MARGIN + column * pitch, top + row * (height + ROW_GAP)
    for node in (source for source, target in edges if source == target):
        x, y = corners[node]
        over, side = y - ROW_GAP / 2, y + height / 2
        routes[node, node] = [(x + width, side), (x + width, over), (x, over), (x, side)]
    points = [(x + width, y + height) for x, y in corners.values()]
    points += [point for route in routes.values() for point in route]
    right, bottom = (max((point[axis] for point in points), default=0) for axis in (0, 1))
    return Layout(right + MARGIN, bottom + MARGIN, corners, routes)


def curve(route: Sequence[Point]) -> str:
    """An SVG path along the route, which leaves and enters each point level."""
    path = ["M{:.0f} {:.0f}".format(*route[0])]
    for index, ((x0, y0), (x1, y1)) in enumerate(pairwise(route)):
        # Only a node's edge to itself goes straight up or down, and it bulges outward.
        bend = (x0 + x1) / 2 if x0 != x1 else x0 + (-MARGIN if index else MARGIN)
        path.append(f"C{bend:.0f} {y0:.0f} {bend:.0f} {y1:.0f} {x1:.0f} {y1:.0f}")
    return "".join(path)


class _Part:
    """One connected part."""

    def __init__(self, nodes: list[str], edges: list[Edge], node_height: int) -> None:
        self._node_height = node_height
        self._turned = _closing_edges(nodes, edges)
        self.layer = _layers(nodes, [self._forward(edge) for edge in edges])
        self._left: dict[Place, list[Place]] = defaultdict(list)
        self._right: dict[Place, list[Place]] = defaultdict(list)
        self.layers: list[list[Place]] = [[] for _ in range(max(self.layer.values()) + 1)]
        for node in nodes:
            self.layers[self.layer[node]].append(node)
        for edge in edges:
            chain = self._chain(edge)
            for waypoint in chain[1:-1]:
                self.layers[int(waypoint[1])].append(waypoint)
            for left, right in pairwise(chain):
                self._right[left].append(right)
                self._left[right].append(left)
        self._order()
        self.middle = self._place()
        self.height = max(y + self._size(each) / 2 for each, y in self.middle.items())

    def route(self, edge: Edge, pitch: int, width: int) -> list[Point]:
        chain, first = self._chain(edge), self.layer[self._forward(edge)[0]]
        # An edge that runs back keeps below the middle, apart from one that runs forward.
        drop = self._node_height / 4 if edge in self._turned else 0
        points: list[Point] = []
        for layer, place in enumerate(chain, first):
            y = self.middle[place] + (drop if isinstance(place, str) else 0)
            points += [(layer * pitch, y), (layer * pitch + width, y)]
        return points[-2:0:-1] if edge in self._turned else points[1:-1]

    def _forward(self, edge: Edge) -> Edge:
        return (edge[1], edge[0]) if edge in self._turned else edge

    def _chain(self, edge: Edge) -> list[Place]:
        left, right = self._forward(edge)
        return [left, *((edge, n) for n in range(self.layer[left] + 1, self.layer[right])), right]

    def _size(self, place: Place) -> int:
        return self._node_height if isinstance(place, str) else WAYPOINT_HEIGHT

    def _sweeps(self) -> Iterator[tuple[list[Place], dict[Place, list[Place]]]]:
        for _ in range(SWEEPS):
            yield from ((layer, self._right) for layer in self.layers[-2::-1])
            yield from ((layer, self._left) for layer in self.layers[1:])

    def _order(self) -> None:
        def ranked(layer: list[Place]) -> dict[Place, float]:
            return {place: (index + 0.5) / len(layer) for index, place in enumerate(layer)}

        rank = {place: at for layer in self.layers for place, at in ranked(layer).items()}
        for layer, side in self._sweeps():
            layer.sort(key=lambda p: _centre(fmean, rank, side[p] or [p]))
            rank |= ranked(layer)

    def _place(self) -> dict[Place, float]:
        middle: dict[Place, float] = {}
        for layer in self.layers:
            middle |= self._nearest(layer, [0.0] * len(layer))
        for layer, side in self._sweeps():
            wishes = [_centre(median, middle, side[p] or [p]) for p in layer]
            middle |= self._nearest(layer, wishes)
        top = min(y - max(0, self._size(place)) / 2 for place, y in middle.items())
        return {place: y - top for place, y in middle.items()}

    def _nearest(self, layer: list[Place], wishes: list[float]) -> dict[Place, float]:
        """As near to the wishes as order and spacing allow: those that collide move as a block."""
        offsets = [0.0]
        for above, below in pairwise(layer):
            offsets.append(offsets[-1] + (self._size(above) + self._size(below)) / 2 + ROW_GAP)
        blocks: list[tuple[float, int]] = []
        for wish, offset in zip(wishes, offsets, strict=True):
            total, count = wish - offset, 1
            while blocks and blocks[-1][0] / blocks[-1][1] > total / count:
                total, count = total + blocks[-1][0], count + blocks.pop()[1]
            blocks.append((total, count))
        shifts = (total / count for total, count in blocks for _ in range(count))
        return {p: at + shift for p, at, shift in zip(layer, offsets, shifts, strict=True)}


def _centre(
    average: Callable[[list[float]], float], values: dict[Place, float], places: list[Place]
) -> float:
    # Most places are waypoints, which have one neighbour.
    return values[places[0]] if len(places) == 1 else average([values[each] for each in places])


def _parts(nodes: Iterable[str], edges: list[Edge]) -> Iterator[tuple[list[str], list[Edge]]]:
    touching, seen = defaultdict(list), set()
    for edge in edges:
        for end in edge:
            touching[end].append(edge)
    for first in nodes:
        if first not in seen:
            seen.add(first)
            members = [first]
            for node in members:
                ends = (end for edge in touching[node] for end in edge if end not in seen)
                members += (found := list(dict.fromkeys(ends)))
                seen.update(found)
            yield members, [edge for node in members for edge in touching[node] if edge[0] == node]


def _closing_edges(nodes: list[str], edges: list[Edge]) -> set[Edge]:
    """Those that lead back to a node on the way, in a depth-first walk from the sources."""
    onward, targets = defaultdict(list), {target for _, target in edges}
    for source, target in edges:
        onward[source].append(target)
    closing, seen = set(), set()
    for first in sorted(nodes, key=targets.__contains__):
        way = {} if first in seen else {first: iter(onward[first])}
        seen.add(first)
        while way:
            node = next(reversed(way))
            if (ahead := next(way[node], None)) is None:
                way.popitem()
            elif ahead in way:
                closing.add((node, ahead))
            elif ahead not in seen:
                seen.add(ahead)
                way[ahead] = iter(onward[ahead])
    return closing


def _layers(nodes: list[str], edges: list[Edge]) -> dict[str, int]:
    before: dict[str, list[str]] = {node: [] for node in nodes}
    after: dict[str, list[str]] = {node: [] for node in nodes}
    for source, target in edges:
        before[target].append(source)
        after[source].append(target)
    order = list(TopologicalSorter(before).static_order())
    layer: dict[str, int] = {}
    for node in order:
        layer[node] = max((layer[each] + 1 for each in before[node]), default=0)
    # A node moves right, up to what it feeds, where that shortens more edges than it lengthens.
    for node in reversed(order):
        if len(after[node]) > len(before[node]):
            layer[node] = min(layer[each] for each in after[node]) - 1
    first = min(layer.values())
    return {node: at - first for node, at in layer.items()}

"""Boxes and arrows: a run's activities, or a factory's lineage."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Generic, TypeVar

from studio.monitoring.drawing.layout import curve, lay_out

T = TypeVar("T")

BOX_WIDTH, BOX_HEIGHT = 228, 66
PORT_GAP = 13
WIDEST_TO_SHRINK = 1560
"""A wider diagram scrolls, since its text would get too small."""
CONDITIONS = {
    "Succeeded": ("success", "succeeds"),
    "Failed": ("failure", "fails"),
    "Completed": ("completion", "completes"),
    "Skipped": ("skip", "is skipped"),
}
"""The kind of arrow for each condition of a dependency, and its verb."""


@dataclass(frozen=True)
class Connection:
    source: str
    target: str
    kind: str
    title: str
    is_faint: bool = False


@dataclass(frozen=True)
class Box(Generic[T]):
    key: str
    subject: T
    x: int
    y: int


@dataclass(frozen=True)
class Arrow:
    connection: Connection
    path: str


@dataclass(frozen=True)
class Diagram(Generic[T]):
    width: int
    height: int
    boxes: list[Box[T]]
    arrows: list[Arrow]
    box_width: int = BOX_WIDTH
    box_height: int = BOX_HEIGHT

    @property
    def kinds(self) -> list[str]:
        return sorted({arrow.connection.kind for arrow in self.arrows}, reverse=True)

    @property
    def is_wide(self) -> bool:
        return self.width > WIDEST_TO_SHRINK


def diagram_of(subjects: Mapping[str, T], connections: Iterable[Connection]) -> Diagram[T]:
    """Each kind of arrow leaves a box, and enters one, at a height of its own."""
    connections = list(connections)
    edges = tuple((each.source, each.target) for each in connections)
    layout = lay_out(tuple(subjects), edges, BOX_WIDTH, BOX_HEIGHT)
    routes = [layout.routes[edge] for edge in edges]
    leaving = _ports((c.source, c.kind, r[1][1]) for c, r in zip(connections, routes, strict=True))
    entering = _ports(
        (c.target, c.kind, r[-2][1]) for c, r in zip(connections, routes, strict=True)
    )
    arrows = []
    for each, ((x0, y0), *between, (x1, y1)) in zip(connections, routes, strict=True):
        start = x0, y0 + leaving[each.source, each.kind]
        end = x1, y1 + entering[each.target, each.kind]
        arrows.append(Arrow(each, curve([start, *between, end])))
    # The order of the boxes is the order of the Tab key.
    corners = sorted(layout.corners.items(), key=lambda pair: pair[1])
    boxes = [Box(key, subjects[key], round(x), round(y)) for key, (x, y) in corners]
    return Diagram(round(layout.width), round(layout.height), boxes, arrows)


def _ports(ends: Iterable[tuple[str, str, float]]) -> dict[tuple[str, str], float]:
    """How far from a box's middle each kind meets it, in the order in which their arrows lie."""
    heights: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for key, kind, y in ends:
        heights[key][kind].append(y)
    ports = {}
    for key, kinds in heights.items():
        for place, (_, kind) in enumerate(sorted((fmean(ys), kind) for kind, ys in kinds.items())):
            ports[key, kind] = (place - (len(kinds) - 1) / 2) * PORT_GAP
    return ports

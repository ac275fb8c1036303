"""Which faults a seed stands for."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import cycle, islice, product

from chaos import points
from chaos.points import Site
from chaos.rig import CLUSTER
from chaos.workloads import WORKLOADS


class Kind(StrEnum):
    KILL_AT_POINT = "kill at a commit point"
    KILL = "kill at random"
    FREEZE = "freeze past the lease"
    DROP = "drop a message"
    DOUBLE = "double a message"
    RESTART = "restart PostgreSQL or Redis"
    CUT = "cut a store's connection"
    FILL = "fill a disk"


CUTS = {
    "mid-load": ("postgres", b"PGCOPY", True, ("append", "replace", "upsert", "flow")),
    "mid-read": ("postgres", b"TO STDOUT", True, ("export", "slices")),
    "commit unsent": ("postgres", b"COMMIT\0", False, ("append", "replace", "loop")),
    "commit unanswered": ("postgres", b"COMMIT\0", True, ("append", "upsert", "slices", "flow")),
    "block unanswered": ("blob", b"comp=block&", True, ("blobs",)),
    "list unsent": ("blob", b"comp=blocklist", False, ("blobs",)),
    "list unanswered": ("blob", b"<BlockList>", True, ("blobs",)),
}
"""The proxy, the request at which it cuts, whether that is delivered, and what sends one."""

_SHARES = {
    Kind.KILL_AT_POINT: 9,
    Kind.KILL: 2,
    Kind.FREEZE: 2,
    Kind.DROP: 1,
    Kind.DOUBLE: 1,
    Kind.RESTART: 2,
    Kind.CUT: 2,
    Kind.FILL: 1,
}
_QUICK = tuple(each for each in WORKLOADS if each != "events")


@dataclass(frozen=True)
class Fault:
    kind: Kind
    workload: str
    point: str = ""
    target: str = ""
    """The server, cut or disk."""
    chance: float = 0
    """From 0 to 1. It picks the moment and the victim of a fault that has no point."""

    def __str__(self) -> str:
        place = f"at {self.point}" if self.point else ""
        return ", ".join(filter(None, [self.kind, self.target, place, f"in {self.workload}"]))


def plan(seed: int, rig: str, count: int) -> list[Fault]:
    """Each kind has its share, and repeats a fault only when it has used them all."""
    chance = random.Random(f"{seed} {rig}")
    decks = {kind: cycle(_dealt(chance, _choices(kind, rig))) for kind in Kind}
    turns = [kind for turn in range(max(_SHARES.values())) for kind in Kind if turn < _SHARES[kind]]
    faults = [replace(next(decks[k]), chance=chance.random()) for k in islice(cycle(turns), count)]
    return chance.sample(faults, len(faults))


def _dealt(chance: random.Random, choices: Iterable[Fault]) -> list[Fault]:
    """Shuffled, with every point and target once before any comes again."""
    faults, seen = list(choices), dict[tuple[str, str], int]()
    chance.shuffle(faults)

    def turn(fault: Fault) -> int:
        place = fault.point, fault.target
        seen[place] = seen.get(place, 0) + 1
        return seen[place]

    return sorted(faults, key=turn)


def _at(kind: Kind, *sites: Site, target: str = "") -> Iterator[Fault]:
    for site in sites:
        for moment, workload in product(site.moments, site.workloads):
            yield Fault(kind, workload, site.point(moment), target)


def _choices(kind: Kind, rig: str) -> Iterator[Fault]:
    at_commits = (points.INTENT, points.NAME_FILE, points.COMMIT_ROWS, points.RESULT)
    match kind:
        case Kind.KILL_AT_POINT:
            yield from _at(kind, *points.SITES)
        case Kind.FREEZE:
            yield from _at(kind, *(s for s in points.IN_A_WORKER if s not in points.AFTER_A_LOSS))
        case Kind.KILL:
            yield from (Fault(kind, each) for each in _QUICK)
        case Kind.DROP | Kind.DOUBLE:
            point = points.DROP if kind is Kind.DROP else points.DOUBLE
            yield from (Fault(kind, each, point) for each in _QUICK)
        case Kind.RESTART:
            yield from _at(kind, points.WRITE_ROWS, points.COMMIT_ROWS, target="store")
            if rig == CLUSTER:
                yield from _at(kind, *at_commits, target="state")
                yield from _at(kind, points.INTENT, points.RESULT, target="redis")
        case Kind.CUT:
            for name, (*_, workloads) in CUTS.items():
                yield from (Fault(kind, each, target=name) for each in workloads)
        case Kind.FILL:
            for each in points.WRITE_FILE.workloads:
                yield Fault(kind, each, points.WRITE_FILE.point(points.Moment.BEFORE), "sink")
            if rig != CLUSTER:
                yield from _at(kind, points.INTENT, points.COMMIT_STAND_IN, target="home")

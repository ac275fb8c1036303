"""What starts, calls, reads and writes what, among a factory's triggers, pipelines and datasets."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

from factories.definitions.errors import DefinitionError
from factories.definitions.references import references
from factories.definitions.resources import Definitions, Kind, Reference, Resource
from factories.definitions.slicing import ScheduledPipeline

_DRAWN = (Kind.TRIGGER, Kind.PIPELINE, Kind.DATASET)
_WRITING_KEYS = {"outputs", "sinks"}


@dataclass(frozen=True, order=True)
class Link:
    """Between resource keys, the way that data or control flows."""

    source: str
    target: str
    verb: str
    """`reads`, `writes`, `starts`, `calls` or `waits`."""


class Lineage:
    """A reference that is faulty or leads nowhere makes no link. Validate reports it."""

    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        is_sliced = definitions.adf_version == 1
        drawn = (each for kind in _DRAWN for each in definitions.of_kind(kind))
        self.resources = {each.key: each for each in drawn if not (is_sliced and is_one_time(each))}
        links = {link for each in self.resources.values() for link in self._links_of(each)}
        self.links = sorted(
            each for each in links if {each.source, each.target} <= self.resources.keys()
        )
        self._after: dict[str, list[str]] = defaultdict(list)
        self._before: dict[str, list[str]] = defaultdict(list)
        for link in self.links:
            self._after[link.source].append(link.target)
            self._before[link.target].append(link.source)

    @staticmethod
    @lru_cache(maxsize=8)
    def of(definitions: Definitions) -> "Lineage":
        return Lineage(definitions)

    def named(self, text: str) -> list[Resource]:
        """Those with that name or, if there are none, those with the text in their names."""
        wanted = text.casefold()
        holding = [each for each in self.resources.values() if wanted in each.name.casefold()]
        return [each for each in holding if each.name.casefold() == wanted] or holding

    def neighbours(self, key: str) -> set[str]:
        return {*self._before.get(key, []), *self._after.get(key, [])}

    def around(self, key: str, *, upstream: bool = True, downstream: bool = True) -> list[str]:
        """That resource, all that leads to it and all that follows from it, nearest first."""
        sides = [self._before] * upstream + [self._after] * downstream
        distances = {key: 0}
        for side in sides:
            for found, distance in _distances(key, side).items():
                distances[found] = min(distance, distances.get(found, distance))
        return sorted(distances, key=distances.__getitem__)

    def pages(self, size: int) -> list[list[str]]:
        """Every resource once. What is connected stays on one page, if it fits on one."""
        pages: list[list[str]] = []
        for group in self._groups:
            for start in range(0, len(group), size):
                part = group[start : start + size]
                if pages and len(pages[-1]) + len(part) <= size:
                    pages[-1] += part
                else:
                    pages.append(part)
        return pages

    @cached_property
    def _groups(self) -> list[list[str]]:
        """The largest first. Each is in depth-first order, so that any stretch hangs together."""
        groups, seen = [], set()
        for first in self.resources:
            group, pending = [], [first]
            while pending:
                if (key := pending.pop()) not in seen:
                    seen.add(key)
                    group.append(key)
                    # Leaves come off the stack first, next to what they hang from.
                    pending += sorted(self.neighbours(key) - seen, key=self._busiest_first)
            groups += [group] if group else []
        return sorted(groups, key=len, reverse=True)

    def _busiest_first(self, key: str) -> tuple[int, str]:
        return -len(self._before.get(key, [])) - len(self._after.get(key, [])), key

    def _links_of(self, resource: Resource) -> Iterator[Link]:
        for reference, target in self._targets(resource):
            if resource.kind is Kind.TRIGGER and target.kind is Kind.TRIGGER:
                yield Link(target.key, resource.key, "waits")
            elif target.kind is Kind.PIPELINE:
                verb = "starts" if resource.kind is Kind.TRIGGER else "calls"
                yield Link(resource.key, target.key, verb)
            elif resource.kind is Kind.PIPELINE:
                used = self._in_flow(target) if target.kind is Kind.DATA_FLOW else []
                for mention, dataset in [(reference, target), *used]:
                    if dataset.kind is Kind.DATASET and _is_written(mention):
                        yield Link(resource.key, dataset.key, "writes")
                    elif dataset.kind is Kind.DATASET:
                        yield Link(dataset.key, resource.key, "reads")

    def _in_flow(self, flow: Resource) -> list[tuple[Reference, Resource]]:
        """What a data flow refers to, and the flowlets in it."""
        found, flows = [], [flow]
        for each in flows:
            for reference, target in self._targets(each):
                found.append((reference, target))
                flows += [target] if target.kind is Kind.DATA_FLOW and target not in flows else []
        return found

    def _targets(self, resource: Resource) -> Iterable[tuple[Reference, Resource]]:
        found = []
        with suppress(DefinitionError):
            for reference in references(resource):
                with suppress(DefinitionError):
                    if target := self._definitions.find(reference.kind, reference.name):
                        found.append((reference, target))
        return found


def is_one_time(resource: Resource) -> bool:
    with suppress(DefinitionError):
        return ScheduledPipeline(resource.properties).is_one_time
    return False


def _is_written(reference: Reference) -> bool:
    steps = [str(step).casefold() for step in reference.node.place.path]
    return not _WRITING_KEYS.isdisjoint(steps[-3:])


def _distances(start: str, onward: dict[str, list[str]]) -> dict[str, int]:
    distances, pending = {start: 0}, deque([start])
    while pending:
        key = pending.popleft()
        for each in onward.get(key, []):
            if each not in distances:
                distances[each] = distances[key] + 1
                pending.append(each)
    return distances

"""ADF's activity windows: the slices of many activities in one list, a page at a time."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice

from factories import clock
from factories.calendars.grid import EARLIEST
from factories.calendars.windows import Window
from factories.definitions.production import Producer
from runner.models import SliceRun
from runner.scheduling.schedule import Schedule
from runner.scheduling.states import DatasetSlices
from runner.scheduling.timeline import SliceState

MOST_EXAMINED = 2000
"""For one page, which may so be short and still have a next."""

Position = tuple[datetime, int]
"""A window's start, and its activity's place in the list."""


@dataclass(frozen=True)
class WindowQuery:
    start: datetime | None = None
    end: datetime | None = None
    """With none, the list ends at the present."""
    state: str | None = None
    substate: str | None = None
    ran: Window | None = None
    newest_first: bool = True

    def admits(self, state: SliceState) -> bool:
        return self.state in (None, state.state) and self.substate in (None, state.substate)


def activity_windows(
    schedule: Schedule,
    producers: list[Producer],
    query: WindowQuery,
    size: int,
    after: Position | None,
) -> tuple[list[tuple[Producer, SliceState]], Position | None]:
    """A page, and where the next one goes on."""
    slices = [DatasetSlices(schedule, producer.outputs[0]) for producer in producers]

    def positions(place: int) -> Iterator[Position]:
        grid = producers[place].grid
        for index in _candidates(slices[place], producers[place], query, after):
            position = (grid.boundary(index), place)
            if not after or (position < after if query.newest_first else position > after):
                yield position

    merged = heapq.merge(*map(positions, range(len(producers))), reverse=query.newest_first)
    page: list[tuple[Producer, SliceState]] = []
    examined = 0
    while batch := list(islice(merged, size - len(page))):
        states: dict[Position, SliceState] = {}
        for place in {place for _, place in batch}:
            indexes = [slices[place].grid.index_at(start) for start, at in batch if at == place]
            states |= {(each.window.start, place): each for each in slices[place].states(indexes)}
        page += [(producers[at[1]], states[at]) for at in batch if query.admits(states[at])]
        examined += len(batch)
        if len(page) == size or examined >= MOST_EXAMINED:
            return page, batch[-1] if next(merged, None) else None
    return page, None


def _candidates(
    slices: DatasetSlices, producer: Producer, query: WindowQuery, after: Position | None
) -> Iterator[int]:
    grid, all_slices = producer.grid, producer.slices
    first = grid.index_at(query.start) if query.start else all_slices.start
    last = max(grid.index_at(clock.now()), first, all_slices.start)
    if query.end:
        last = grid.overlapping(Window(EARLIEST, query.end))[-1]
    if after and query.newest_first:
        last = min(last, grid.index_at(after[0]))
    elif after:
        first = max(first, grid.index_at(after[0]))
    indexes = range(max(first, all_slices.start), min(last + 1, all_slices.stop))
    stretches = slices.in_state(query.state, indexes)
    if query.ran and indexes:
        runs = slices.ledger.rows(SliceRun, grid.span(indexes))
        starts = runs.filter(run__started_at__range=query.ran).values_list("start", flat=True)
        stretches = [range(index, index + 1) for index in sorted(set(map(grid.index_at, starts)))]
    if query.newest_first:
        stretches = [each[::-1] for each in reversed(stretches)]
    return chain(*stretches)

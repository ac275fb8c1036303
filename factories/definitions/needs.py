"""Which slices of an input a version 1 activity's slice waits for."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache

from factories.calendars.grid import Grid
from factories.calendars.windows import Window, gaps, intersect, union
from factories.definitions.resources import Resource
from factories.definitions.slicing import SliceInput, grid_of

_BLOCK = 256


class Need:
    """An input's own range can jump back and forth, as `Date.DayOfWeek` makes it do.

    So it is worked out for each slice, and remembered for each block of slices. An input with no
    range needs no such work, however long the backlog.
    """

    def __init__(self, dataset: Resource, stated: SliceInput, output_grid: Grid) -> None:
        self.dataset = dataset
        self.grid = grid_of(dataset)
        self.has_range = stated.has_range
        self._stated = stated
        self._output = output_grid
        self._of_index = lru_cache(16 * _BLOCK)(lambda index: self.of(output_grid.slice(index)))
        self._of_block = lru_cache(16_384)(lambda block: union(map(self._of_index, block)))

    def of(self, window: Window) -> Window:
        """Whole input slices, for one output slice."""
        return self.grid.whole(self._stated.range_for(window))

    def of_all(self, stretches: Iterable[range]) -> Iterator[Window]:
        """For those output slices, in their order. Some may overlap."""
        for stretch in filter(None, stretches):
            if not self.has_range:
                yield self.grid.whole(self._output.span(stretch[:: stretch.step]))
                continue
            for block in _blocks(stretch):
                yield from self._of_block(block[:: block.step])[:: block.step]

    def extent(self, indexes: range) -> Window:
        """From what the first of those slices needs to what the last does."""
        edges: list[datetime] = []
        for window in self._output.slices((indexes[0], indexes[-1])):
            try:
                edges += self.of(window)
            except ValueError:
                # A period with no end stops near the end of the calendar.
                edges += window
        return Window(min(edges), max(edges))

    def met(self, stretches: Iterable[range], ready: list[Window]) -> Iterator[range]:
        """Those of the output slices that need nothing outside `ready`, in their order."""
        for stretch in stretches if ready else ():
            for block in _blocks(stretch):
                needed = self._of_block(block[:: block.step])
                if (there := intersect(needed, ready)) == needed:
                    yield block
                elif there:
                    for index in block:
                        if not gaps(self._of_index(index), there):
                            yield range(index, index + 1)


def _blocks(stretch: range) -> Iterator[range]:
    """Cut at fixed places, so that the same blocks come again as a backlog shrinks."""
    rising = stretch[:: stretch.step]
    starts = (
        range(rising.start - rising.start % _BLOCK, rising.stop, _BLOCK) if rising else range(0)
    )
    for start in starts[:: stretch.step]:
        yield range(max(start, rising.start), min(start + _BLOCK, rising.stop))[:: stretch.step]

"""Stretches of time, and set arithmetic on sorted lists of them."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple


class Window(NamedTuple):
    """It holds its start and not its end."""

    start: datetime
    end: datetime

    def clip(self, other: "Window") -> "Window | None":
        start, end = max(self.start, other.start), min(self.end, other.end)
        return Window(start, end) if start < end else None

    def covers(self, other: "Window") -> bool:
        return self.start <= other.start and other.end <= self.end


def gaps(whole: Window, taken: Iterable[Window]) -> list[Window]:
    """The parts of `whole` that are in none of the sorted windows `taken`."""
    found = []
    reached = whole.start
    for window in taken:
        if gap := Window(reached, window.start).clip(whole):
            found.append(gap)
        reached = max(reached, window.end)
    if reached < whole.end:
        found.append(Window(reached, whole.end))
    return found


def intersect(first: Sequence[Window], second: Sequence[Window]) -> list[Window]:
    """What two sorted lists of separate windows have in common."""
    found = []
    left = right = 0
    while left < len(first) and right < len(second):
        if common := first[left].clip(second[right]):
            found.append(common)
        if first[left].end <= second[right].end:
            left += 1
        else:
            right += 1
    return found


def union(windows: Iterable[Window]) -> list[Window]:
    """Sorted, with those that touch or overlap made one."""
    found: list[Window] = []
    for window in sorted(windows):
        if found and window.start <= found[-1].end:
            found[-1] = Window(found[-1].start, max(found[-1].end, window.end))
        else:
            found.append(window)
    return found

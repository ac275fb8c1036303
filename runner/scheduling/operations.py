"""What an operator can ask of slices and windows."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from factories import clock
from factories.calendars.grid import EARLIEST
from factories.calendars.windows import Window, gaps, intersect, union
from factories.changes import Renames
from factories.database import writing
from factories.definitions.production import Producer, Production
from factories.definitions.resources import Definitions, Resource
from factories.models import Factory
from runner.engine.nudges import wake_scheduler
from runner.models import SliceRange
from runner.scheduling.ledger import Mark
from runner.scheduling.schedule import Schedule, untaken_slices
from runner.scheduling.states import DatasetSlices
from runner.scheduling.timeline import Timeline


class SlicesRefused(Exception):
    pass


class SliceIsRunning(SlicesRefused):
    pass


@dataclass(frozen=True)
class Backlog:
    producer: Producer
    due: int
    extent: Window | None


def set_slices(
    schedule: Schedule,
    datasets: list[Resource],
    window: Window,
    mark: Mark | None = None,
    *,
    with_upstream: bool = False,
) -> None:
    """Mark the slices Ready or Skipped or, with no mark, put them back to Waiting to run again.

    Their earlier runs stay in the history. It changes all of them or none.
    """
    with writing():
        schedule.factory.lock()
        for dataset in datasets:
            slices = DatasetSlices(schedule, dataset)
            chosen = slices.grid.overlapping(window)
            if chosen[0] not in slices.indexes or chosen[-1] not in slices.indexes:
                raise SlicesRefused(f"The range is outside the active period of '{dataset.name}'.")
            change(slices, [slices.grid.span(chosen)], mark, with_upstream=with_upstream)


def change(
    timeline: Timeline, windows: list[Window], mark: Mark | None, *, with_upstream: bool = False
) -> None:
    """It needs the factory's lock."""
    changes = [(timeline, windows)]
    if with_upstream and isinstance(timeline, DatasetSlices):
        changes += upstream_of(timeline, windows)
    for each, its_windows in changes:
        if intersect(its_windows, each.busy()):
            raise SliceIsRunning(
                f"A {each.noun} of '{each.resource.name}' is running or being checked. "
                "Cancel its run first, or let it end."
            )
        each.put(mark, its_windows)
    wake_scheduler()


def upstream_of(
    slices: DatasetSlices, windows: list[Window]
) -> list[tuple[Timeline, list[Window]]]:
    """The slices that these depend on, as far back as the same pipeline produces them."""
    found: dict[str, tuple[Timeline, list[Window]]] = {}
    for each, needed in _needed(slices, windows, {slices.resource.key}):
        found[each.resource.key] = each, union(needed + found.get(each.resource.key, (0, []))[1])
    return list(found.values())


def _needed(
    slices: DatasetSlices, windows: list[Window], downstream: set[str]
) -> Iterator[tuple[DatasetSlices, list[Window]]]:
    for producer in slices.producers:
        own = intersect(windows, [producer.grid.span(producer.slices)])
        for need in producer.needs:
            source = DatasetSlices(slices.schedule, need.dataset)
            # A dataset that needs its own past would take all of it along.
            if producer.pipeline in source.pipelines and need.dataset.key not in downstream:
                needed = union(need.of_all(map(producer.grid.overlapping, own)))
                needed = intersect(needed, [source.grid.span(source.indexes)])
                yield source, needed
                yield from _needed(source, needed, downstream | {need.dataset.key})


def mark_done_until(timeline: Timeline, moment: datetime) -> int:
    """Those that are due, end by then and have not begun. Gives how many. It needs the lock."""
    grid, due = timeline.grid, timeline.due(clock.now())
    early = intersect(timeline.ledger.untaken(grid.span(due)), [Window(EARLIEST, moment)])
    stretches = list(filter(None, map(grid.within, early)))
    timeline.put(Mark.READY, list(map(grid.span, stretches)))
    return sum(map(len, stretches))


def backlogs(
    factory: Factory, environment: str, definitions: Definitions, renames: Renames | None = None
) -> list[Backlog]:
    """How many slices each activity would have to catch up on, if these were published now."""
    found = []
    renames = renames or {}
    known_as = dict.fromkeys(renames, "") | {new: old for old, new in renames.items()}
    taken: dict[str, list[Window]] = {}
    ranges = SliceRange.objects.filter(factory=factory, environment=environment, mark=Mark.TAKEN)
    for key, start, end in ranges.values_list("dataset_key", "start", "end"):
        taken.setdefault(key, []).append(Window(start, end))
    for producer in Production.of(definitions).producers:
        key = producer.outputs[0].key
        done = union(taken.get(known_as.get(key, key), []))
        due = producer.grid.span(producer.due_slices(clock.now()))
        stretches = untaken_slices(producer.grid, gaps(due, done))
        extent = Window(stretches[0].start, stretches[-1].end) if stretches else None
        found.append(
            Backlog(producer, sum(len(producer.grid.within(s)) for s in stretches), extent)
        )
    return found

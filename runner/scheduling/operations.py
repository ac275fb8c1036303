"""What an operator can ask of slices."""

from collections.abc import Iterator
from dataclasses import dataclass

from factories import clock
from factories.calendars.windows import Window, gaps
from factories.database import writing
from factories.definitions.production import Producer, Production, grid_of
from factories.definitions.resources import Definitions, Resource
from factories.models import Factory
from runner.engine.nudges import wake_scheduler
from runner.models import SliceCheck, SliceRun
from runner.scheduling.ledger import Ledger, Mark
from runner.scheduling.schedule import Schedule, untaken_slices
from runner.scheduling.states import DatasetSlices


class SlicesRefused(Exception):
    pass


class SliceIsRunning(SlicesRefused):
    pass


@dataclass(frozen=True)
class Backlog:
    producer: Producer
    due: int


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
            _set(slices, slices.grid.span(chosen), mark)
            if with_upstream:
                for upstream, needed in _upstream(schedule, dataset, slices.grid.span(chosen)):
                    _set(DatasetSlices(schedule, upstream), needed, mark)
        wake_scheduler()


def _set(slices: DatasetSlices, window: Window, mark: Mark | None) -> None:
    # An activity makes all its outputs at once.
    datasets = [slices.dataset, *(each for p in slices.producers for each in p.outputs)]
    for ledger in {slices.schedule.ledger(each) for each in datasets}:
        if ledger.rows(SliceRun, window).filter(is_active=True).exists():
            raise SliceIsRunning("A slice is running. Cancel its run first, or let it end.")
        _forget_checks(ledger, window)
        ledger.remove(list(Mark), window)
        if mark:
            ledger.add(Mark.TAKEN, window)
            ledger.add(mark, window)


def _upstream(
    schedule: Schedule, dataset: Resource, window: Window
) -> Iterator[tuple[Resource, Window]]:
    """The slices that these depend on, as far back as the same pipeline produces them."""
    production = schedule.production
    seen, pending = {dataset.key}, [(dataset, window)]
    while pending:
        dataset, window = pending.pop()
        for producer in production.of_dataset(dataset):
            for each in producer.inputs:
                pipelines = {earlier.pipeline for earlier in production.of_dataset(each)}
                if producer.pipeline in pipelines and each.key not in seen:
                    seen.add(each.key)
                    pending.append((each, grid_of(each).span(grid_of(each).overlapping(window))))
                    yield pending[-1]


def _forget_checks(ledger: Ledger, window: Window) -> None:
    for check in ledger.rows(SliceCheck, window):
        if check.run_id:
            raise SliceIsRunning("A slice is being checked. Try again in a moment.")
        check.delete()
        for rest in gaps(check.window, [window]):
            check.pk, (check.start, check.end) = None, rest
            check.save()


def backlogs(factory: Factory, environment: str, definitions: Definitions) -> list[Backlog]:
    """How many slices each activity would have to catch up on, if these were published now."""
    found = []
    for producer in Production.of(definitions).producers:
        ledger = Ledger(factory.pk, environment, producer.outputs[0].key)
        stretches = untaken_slices(ledger, producer, producer.due_slices(clock.now()))
        found.append(Backlog(producer, sum(len(producer.grid.within(s)) for s in stretches)))
    return found

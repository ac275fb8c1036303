"""What an operator can ask of slices."""

from dataclasses import dataclass

from factories import clock
from factories.calendars.windows import Window, gaps
from factories.database import writing
from factories.definitions.production import Producer, Production
from factories.definitions.resources import Definitions, Resource
from factories.models import Factory
from runner.engine.nudges import wake_scheduler
from runner.models import SliceCheck
from runner.scheduling.ledger import Ledger, Mark
from runner.scheduling.schedule import Schedule, untaken_slices
from runner.scheduling.states import DatasetSlices


class CannotRerun(Exception):
    pass


@dataclass(frozen=True)
class Backlog:
    producer: Producer
    due: int


def rerun_slices(schedule: Schedule, dataset: Resource, window: Window) -> None:
    """Put the slices back to Waiting. Their earlier runs stay in the history."""
    slices = DatasetSlices(schedule, dataset)
    chosen = slices.grid.overlapping(window)
    if chosen[0] not in slices.indexes or chosen[-1] not in slices.indexes:
        raise CannotRerun("Only slices in a pipeline's active period can be run again.")
    window = slices.grid.span(chosen)
    producers = schedule.production.of_dataset(dataset)
    outputs = [output for producer in producers for output in producer.outputs]
    with writing():
        schedule.factory.lock()
        if any(run.is_active for run in slices.runs(window)):
            raise CannotRerun("The slice is running. Cancel its run first, or let it end.")
        for ledger in {schedule.ledger(each) for each in [dataset, *outputs]}:
            _forget_checks(ledger, window)
            ledger.remove(list(Mark), window)
        wake_scheduler()


def _forget_checks(ledger: Ledger, window: Window) -> None:
    for check in ledger.rows(SliceCheck, window):
        if check.run_id:
            raise CannotRerun("The slice is being checked right now.")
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

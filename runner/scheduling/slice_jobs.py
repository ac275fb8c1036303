"""One version 1 pipeline's due slices, run to their end by a command."""

from collections import Counter

from factories import clock
from factories.calendars.windows import Window
from factories.database import writing
from factories.definitions.production import Producer
from factories.definitions.resources import Resource
from factories.definitions.times import format_time
from factories.models import Version
from runner.models import SliceRun
from runner.scheduling.one_time import one_time_states, start_one_time
from runner.scheduling.schedule import Schedule, Selection
from runner.scheduling.states import DatasetSlices
from runner.scheduling.timeline import SliceState

MOST_SLICES_UNASKED = 1000


class WrongRange(Exception):
    """Its text has `{range}` where the names of the two settings belong."""

    def naming(self, settings: str) -> str:
        return str(self).format(range=settings)


class NoSlices(Exception):
    def __str__(self) -> str:
        return "The pipeline has no slices: it needs an activity, 'start' and 'end'."


class SliceJob:
    def __init__(
        self, version: Version, environment: str, pipeline: Resource, window: Window | None
    ) -> None:
        self._pipeline, self._window = pipeline, window
        selection = Selection(pipeline.name, window)
        self.schedule = Schedule(version.factory, environment, version.pk, selection)
        production = self.schedule.production
        self._once = [
            each for each in production.one_time_activities if each.pipeline == pipeline.name
        ]
        self.producers = self._once or list(filter(self.schedule.is_running, production.producers))

    def begin(self) -> None:
        """Raises WrongRange or NoSlices. The scheduler's passes do the rest."""
        if not self._once:
            self._check_extent()
        elif self._window:
            raise WrongRange("A OneTime pipeline has no slices to choose with {range}.")
        else:
            with writing():
                start_one_time(self.schedule, self._pipeline, clock.now())

    def outcomes(self) -> list[SliceState]:
        """In the order in which they ran. Those that never ran come last."""
        schedule = self.schedule
        if self._once:
            return [state for _, state in one_time_states(schedule, self._once)]
        due = [(each, self._due(each)) for each in self.producers]
        if not any(indexes for _, indexes in due):
            # Nothing is due yet. The first slices say when they will be.
            due = [(each, schedule.slices_of(each)[:1]) for each in self.producers]
        states = [
            state
            for producer, indexes in due
            for state in DatasetSlices(schedule, producer.outputs[0]).states(indexes)
        ]
        ran = SliceRun.objects.filter(factory=schedule.factory, environment=schedule.environment)
        turns = {(row.dataset_key, row.start): row.pk for row in ran}
        never = max(turns.values(), default=0) + 1
        return sorted(states, key=lambda s: turns.get((s.resource.key, s.window.start), never))

    def _due(self, producer: Producer) -> range:
        return self.schedule.due_slices(producer, clock.now())

    def _check_extent(self) -> None:
        period = next((producer.period for producer in self.producers), None)
        if period is None:
            raise NoSlices
        start, end = map(format_time, period)
        extent = f"The active period is from {start} to {end}."
        if not any(map(self.schedule.slices_of, self.producers)):
            raise WrongRange(f"No slice lies between {{range}}. {extent}")
        due = sum(len(self._due(each)) for each in self.producers)
        if self._window is None and due > MOST_SLICES_UNASKED:
            raise WrongRange(f"{due:,} slices are due. Choose some with {{range}}. {extent}")


def overall_status(slices: list[SliceState]) -> str:
    counts = Counter(each.state for each in slices)
    if counts["Ready"] == len(slices):
        return "Succeeded"
    return "Failed" if counts["Failed"] else "Waiting"

"""One version of a version 1 factory, with its slices in one environment."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from factories.calendars.windows import Window, intersect
from factories.definitions.production import Producer, Production, grid_of
from factories.definitions.resources import Resource
from factories.definitions.slicing import SlicedDataset
from factories.models import Factory, Release
from factories.publishing import release_of
from factories.versions import definitions_of
from runner.readiness import errors_in_reach
from runner.scheduling.ledger import Ledger, Mark


@dataclass(frozen=True)
class Selection:
    """What `headrace run` asks for: one pipeline, paused or not, and maybe part of its period."""

    pipeline: str
    window: Window | None = None


@dataclass(frozen=True)
class Schedule:
    factory: Factory
    environment: str
    version_id: UUID
    selection: Selection | None = None

    @classmethod
    def of(cls, release: Release) -> "Schedule":
        return cls(release.factory, release.environment, release.version_id)

    @classmethod
    def released(cls, factory: Factory, environment: str) -> "Schedule | None":
        release = release_of(factory, environment) if factory.adf_version == 1 else None
        return cls(factory, environment, release.version_id) if release else None

    @property
    def production(self) -> Production:
        return Production.of(definitions_of(self.version_id))

    def ledger(self, dataset: Resource) -> Ledger:
        return Ledger(self.factory.pk, self.environment, dataset.key)

    def is_running(self, producer: Producer) -> bool:
        if self.selection:
            return producer.pipeline == self.selection.pipeline
        return not producer.is_paused and not self.errors(producer)

    def errors(self, producer: Producer) -> str:
        """The API changes one resource at a time, which can leave a pipeline out of step."""
        return errors_in_reach(self.version_id, producer.pipeline)

    def slices_of(self, producer: Producer) -> range:
        indexes = producer.slices
        if self.selection and self.selection.window:
            chosen = producer.grid.overlapping(self.selection.window)
            return range(max(indexes.start, chosen.start), min(indexes.stop, chosen.stop))
        return indexes

    def due_slices(self, producer: Producer, now: datetime) -> range:
        return producer.grid.due(self.slices_of(producer), now, producer.policy.delay)

    def backlog(self, producer: Producer, now: datetime) -> list[Window]:
        """The stretches of whole slices that are due and have not been started."""
        return untaken_slices(
            self.ledger(producer.outputs[0]), producer, self.due_slices(producer, now)
        )

    def runnable(self, producer: Producer, backlog: list[Window]) -> list[range]:
        """The slices of the backlog whose inputs are all Ready."""
        for dataset in producer.inputs:
            if backlog:
                hull = Window(backlog[0].start, backlog[-1].end)
                backlog = intersect(backlog, self.ledger(dataset).marked(Mark.READY, hull))
        return [producer.grid.within(stretch) for stretch in backlog]


def untaken_slices(ledger: Ledger, producer: Producer, indexes: range) -> list[Window]:
    grid = producer.grid
    untaken = ledger.untaken(grid.span(indexes)) if indexes else []
    # A slice that an earlier grid left half done is made whole.
    return [grid.span(grid.overlapping(gap)) for gap in untaken]


def external_delay(dataset: Resource) -> timedelta:
    return SlicedDataset(dataset.properties).policy.external_data.data_delay


def due_external_slices(dataset: Resource, window: Window, now: datetime) -> range:
    grid = grid_of(dataset)
    return grid.due(grid.overlapping(window), now, external_delay(dataset))

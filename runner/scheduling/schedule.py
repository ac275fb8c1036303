"""One version of a factory, with its slices or windows in one environment."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from factories.calendars.grid import ALL_TIME, Grid, common
from factories.calendars.windows import Window, intersect, union
from factories.definitions.production import Producer, Production
from factories.definitions.resources import Definitions, Resource
from factories.definitions.slicing import SlicedDataset
from factories.models import Factory, Release
from factories.publishing import release_of
from factories.versions import definitions_of
from runner.reach import errors_in_reach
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
        release = release_of(factory, environment)
        return cls(factory, environment, release.version_id) if release else None

    @property
    def definitions(self) -> Definitions:
        return definitions_of(self.version_id)

    @property
    def production(self) -> Production:
        return Production.of(self.definitions)

    def ledger(self, resource: Resource) -> Ledger:
        return Ledger(self.factory.pk, self.environment, resource.key)

    def is_running(self, producer: Producer) -> bool:
        if self.selection:
            return producer.pipeline == self.selection.pipeline
        return not producer.is_paused and not self.errors(producer)

    def errors(self, producer: Producer) -> str:
        """The API changes one resource at a time, which can leave a pipeline out of step."""
        return errors_in_reach(self.version_id, producer.pipeline)

    def slices_of(self, producer: Producer) -> range:
        if self.selection and self.selection.window:
            return common(producer.slices, producer.grid.overlapping(self.selection.window))
        return producer.slices

    def due_slices(self, producer: Producer, now: datetime) -> range:
        return producer.grid.due(self.slices_of(producer), now, producer.policy.delay)

    def runnable(self, producer: Producer, backlog: list[Window]) -> Iterable[range]:
        """The slices of the backlog whose inputs are all Ready, in the order in which they run."""
        for need in producer.needs:
            if backlog and not need.has_range:
                hull = Window(backlog[0].start, backlog[-1].end)
                backlog = intersect(backlog, self.ledger(need.dataset).marked([Mark.READY], hull))
        stretches: Iterable[range] = producer.in_turn(backlog)
        for need in producer.needs:
            if backlog and need.has_range:
                ready = self.ledger(need.dataset).marked([Mark.READY], ALL_TIME)
                stretches = need.met(stretches, ready)
        return stretches


def untaken_slices(grid: Grid, untaken: list[Window]) -> list[Window]:
    """A slice that an earlier grid left half done is made whole."""
    return union(map(grid.whole, untaken))


def external_delay(dataset: Resource) -> timedelta:
    return SlicedDataset(dataset.properties).policy.external_data.data_delay

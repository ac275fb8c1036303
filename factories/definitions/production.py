"""Which version 1 activity produces which dataset's slices, from what, and when."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache

from factories.calendars.grid import Grid
from factories.calendars.windows import Window
from factories.definitions.errors import DefinitionError
from factories.definitions.needs import Need
from factories.definitions.policies import SlicePolicy
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.slicing import ScheduledPipeline, SlicedDataset, SliceInput, grid_of
from factories.definitions.views import Activity, Pipeline

# Expressions are tried on this slice, to find their faults before a run does.
SAMPLE_SLICE = Window(datetime(2024, 3, 5, tzinfo=UTC), datetime(2024, 3, 6, tzinfo=UTC))


@dataclass(frozen=True)
class Producer:
    """An activity, as the scheduler sees it. Its first output sets the schedule."""

    pipeline: str
    activity: Activity
    inputs: list[Resource]
    outputs: list[Resource]
    policy: SlicePolicy
    period: Window | None
    is_paused: bool

    @classmethod
    def of(cls, pipeline: Pipeline, activity: Activity, definitions: Definitions) -> "Producer":
        schedule = ScheduledPipeline(pipeline.node).verified()
        if not activity.outputs:
            message = "A version 1 activity needs an output dataset, which sets its schedule."
            raise activity.node.get("outputs").error(message)
        inputs = [definitions.follow(reference) for reference in activity.inputs]
        outputs = [definitions.follow(reference) for reference in activity.outputs]
        for dataset in inputs + outputs:
            SlicedDataset(dataset.properties).verified()
        grid, start = grid_of(outputs[0]), (schedule.period or SAMPLE_SLICE).start
        for reference in activity.inputs:
            SliceInput(reference.node).check_on(grid.slice(grid.index_at(start)))
        policy = SlicePolicy(activity.node.get("policy")).verified()
        return cls(
            pipeline.name, activity, inputs, outputs, policy, schedule.period, schedule.is_paused
        )

    @cached_property
    def grid(self) -> Grid:
        return grid_of(self.outputs[0])

    @cached_property
    def needs(self) -> list[Need]:
        return [
            Need(dataset, SliceInput(reference.node), self.grid)
            for dataset, reference in zip(self.inputs, self.activity.inputs, strict=True)
        ]

    def in_turn(self, windows: list[Window]) -> list[range]:
        """The slices within the sorted windows, in the order in which they run."""
        step = self.step
        return [self.grid.within(window)[::step] for window in windows[::step]]

    @property
    def step(self) -> int:
        """From one slice to the one that runs after it."""
        return -1 if self.policy.order == "NewestFirst" else 1

    @cached_property
    def slices(self) -> range:
        return self.grid.overlapping(self.period) if self.period else range(0)

    def due_slices(self, now: datetime) -> range:
        return self.grid.due(self.slices, now, self.policy.delay)


class Production:
    """The producers of a factory. An activity with a fault is left out, and Validate says why."""

    def __init__(self, definitions: Definitions, among: list[Resource] | None = None) -> None:
        """With `among`, only those pipelines count."""
        self.definitions = definitions
        self.producers: list[Producer] = []
        self._by_output: dict[str, list[Producer]] = {}
        self._by_input: dict[str, list[tuple[Producer, Need]]] = {}
        self.one_time_pipelines: dict[str, Resource] = {}
        """By key. Their activities are not among the producers, as they have no slices."""
        self.one_time_activities: list[Producer] = []
        pipelines = definitions.of_kind(Kind.PIPELINE) if among is None else among
        for resource in pipelines if definitions.adf_version == 1 else ():
            with suppress(DefinitionError):
                self._read(resource)

    @staticmethod
    @lru_cache(maxsize=32)
    def of(definitions: Definitions) -> "Production":
        return Production(definitions)

    def of_dataset(self, dataset: Resource) -> list[Producer]:
        return self._by_output.get(dataset.key, [])

    def consumers(self, dataset: Resource) -> list[tuple[Producer, Need]]:
        return self._by_input.get(dataset.key, [])

    def is_external(self, dataset: Resource) -> bool:
        """A dataset that is produced here is not external, whatever it says."""
        return SlicedDataset(dataset.properties).external and not self.of_dataset(dataset)

    def _read(self, resource: Resource) -> None:
        pipeline, add = Pipeline.of(resource), self._add
        if ScheduledPipeline(pipeline.node).is_one_time:
            self.one_time_pipelines[resource.key] = resource
            add = self.one_time_activities.append
        for activity in pipeline.activities:
            with suppress(DefinitionError):
                add(Producer.of(pipeline, activity, self.definitions))

    def _add(self, producer: Producer, /) -> None:
        self.producers.append(producer)
        for output in producer.outputs:
            self._by_output.setdefault(output.key, []).append(producer)
        for need in producer.needs:
            self._by_input.setdefault(need.dataset.key, []).append((producer, need))

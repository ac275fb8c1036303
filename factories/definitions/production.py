"""Which version 1 activity produces which dataset's slices, from what, and when."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache

from factories.calendars.grid import Grid
from factories.calendars.windows import Window
from factories.definitions.errors import DefinitionError
from factories.definitions.policies import SlicePolicy
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.slicing import ScheduledPipeline, SlicedDataset, SliceInput
from factories.definitions.views import Activity, Pipeline


def grid_of(dataset: Resource) -> Grid:
    return SlicedDataset(dataset.properties).availability.grid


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
        for reference in activity.inputs:
            SliceInput(reference.node).verified()
        inputs = [definitions.follow(reference) for reference in activity.inputs]
        outputs = [definitions.follow(reference) for reference in activity.outputs]
        for dataset in inputs + outputs:
            SlicedDataset(dataset.properties).verified()
        policy = SlicePolicy(activity.node.get("policy")).verified()
        return cls(
            pipeline.name, activity, inputs, outputs, policy, schedule.period, schedule.is_paused
        )

    @cached_property
    def grid(self) -> Grid:
        return grid_of(self.outputs[0])

    @cached_property
    def slices(self) -> range:
        return self.grid.overlapping(self.period) if self.period else range(0)

    def due_slices(self, now: datetime) -> range:
        return self.grid.due(self.slices, now, self.policy.delay)


class Production:
    """The producers of a factory. An activity with a fault is left out, and Validate says why."""

    def __init__(self, definitions: Definitions) -> None:
        self.definitions = definitions
        self.producers: list[Producer] = []
        self._by_output: dict[str, list[Producer]] = {}
        for pipeline in map(Pipeline.of, definitions.of_kind(Kind.PIPELINE)):
            with suppress(DefinitionError):
                for activity in pipeline.activities:
                    with suppress(DefinitionError):
                        self._add(Producer.of(pipeline, activity, definitions))

    @staticmethod
    @lru_cache(maxsize=32)
    def of(definitions: Definitions) -> "Production":
        return Production(definitions)

    def of_dataset(self, dataset: Resource) -> list[Producer]:
        return self._by_output.get(dataset.key, [])

    def consumers(self, dataset: Resource) -> list[Producer]:
        return [p for p in self.producers if any(each.key == dataset.key for each in p.inputs)]

    def is_external(self, dataset: Resource) -> bool:
        """A dataset that is produced here is not external, whatever it says."""
        return SlicedDataset(dataset.properties).external and not self.of_dataset(dataset)

    def _add(self, producer: Producer) -> None:
        self.producers.append(producer)
        for output in producer.outputs:
            self._by_output.setdefault(output.key, []).append(producer)

"""The rules of version 1's scheduling."""

from collections.abc import Iterator

from factories.definitions.node import Node
from factories.definitions.one_time import in_dataset_order
from factories.definitions.production import SAMPLE_SLICE, Producer, Production
from factories.definitions.resources import Definitions
from factories.definitions.slicing import Availability, ScheduledPipeline, SlicedDataset, grid_of
from factories.definitions.usage import writers_of
from factories.definitions.views import Activity, Dataset, Pipeline
from factories.validation import order_rules
from factories.validation.findings import Finding, check_settings, collect
from factories.validation.outline import Outline


def check_dataset(dataset: Dataset) -> Iterator[Finding]:
    sliced = SlicedDataset(dataset.node)
    if not sliced.availability.node.present:
        raise sliced.availability.node.error(
            "A version 1 dataset needs 'availability', such as "
            '{"frequency": "Day", "interval": 1}.'
        )
    yield from check_settings(sliced.availability)
    yield from check_settings(sliced.policy)
    yield from map(Finding.of, sliced.problems())


def check_pipeline(pipeline: Pipeline, definitions: Definitions) -> Iterator[Finding]:
    schedule = ScheduledPipeline(pipeline.node).verified()
    if schedule.is_one_time:
        yield from _check_one_time(pipeline, definitions)
        return
    if schedule.period is None:
        message = "With no 'start' and 'end', the pipeline has no slices and nothing runs."
        yield Finding.warning(pipeline.node.get("start").place, message)
    for activity in pipeline.activities:
        yield from collect(_check_activity(pipeline, activity, definitions))


def _check_one_time(pipeline: Pipeline, definitions: Definitions) -> Iterator[Finding]:
    for activity in pipeline.activities:
        Producer.of(pipeline, activity, definitions)
    ordered = [each.node.value for each in in_dataset_order(pipeline)]
    outline = Outline.of(
        Pipeline(pipeline.name, Node({"activities": ordered}, pipeline.node.place))
    )
    for members in outline.lists:
        yield from order_rules.check_order(members)


def _check_activity(
    pipeline: Pipeline, activity: Activity, definitions: Definitions
) -> Iterator[Finding]:
    producer = Producer.of(pipeline, activity, definitions)
    datasets = producer.inputs + producer.outputs
    writers = {each.key: each for d in datasets for each in definitions.ask(writers_of, d.key)}
    production = Production(definitions, among=[writers[key] for key in sorted(writers)])
    yield from _check_scheduler(producer)
    for reference, dataset in zip(activity.inputs, producer.inputs, strict=True):
        if not production.is_external(dataset) and not production.of_dataset(dataset):
            yield Finding.warning(
                reference.node.place,
                f"No activity produces '{dataset.name}' and it is not external, so this activity "
                'would wait for ever. Add "external": true to the dataset.',
            )
    sample = producer.grid.slice(producer.grid.index_at(SAMPLE_SLICE.start))
    for reference, need in zip(activity.inputs, producer.needs, strict=True):
        if need.dataset in producer.outputs and need.of(sample).clip(sample):
            yield Finding.warning(
                reference.node.place,
                f"Each slice of '{need.dataset.name}' would wait for itself. To wait for the one "
                "before, give this input a 'startTime' and an 'endTime'.",
            )
    for reference, dataset in zip(activity.outputs, producer.outputs, strict=True):
        if SlicedDataset(dataset.properties).external:
            yield Finding.warning(
                dataset.properties.get("external").place,
                f"The dataset is marked external, but '{activity.name}' in '{pipeline.name}' "
                "writes it. It is produced anyway.",
            )
        if grid_of(dataset) != producer.grid:
            message = "All outputs of an activity must have the same availability."
            yield Finding.of(reference.node.error(message))
        for other in production.of_dataset(dataset):
            if other.activity.node.place != activity.node.place and _overlap(producer, other):
                message = (
                    f"'{other.activity.name}' in '{other.pipeline}' also writes '{dataset.name}' "
                    "in this period. A slice can have one producer."
                )
                yield Finding.of(reference.node.error(message))


def _check_scheduler(producer: Producer) -> Iterator[Finding]:
    node = producer.activity.node.get("scheduler")
    if not node.present:
        return
    stated, actual = Availability(node).verified().grid, producer.grid
    message = (
        f"'scheduler' must match the availability of the output, '{producer.outputs[0].name}'."
    )
    if (stated.frequency, stated.interval) != (actual.frequency, actual.interval):
        yield Finding.of(node.error(message))
    elif stated != actual:
        yield Finding.warning(node.place, f"{message} The output decides.")


def _overlap(first: Producer, second: Producer) -> bool:
    return bool(first.period and second.period and first.period.clip(second.period))

"""Starting the run of a due slice, and marking the slice when that run ends."""

from itertools import chain, islice

from django.db.models import Max

from factories import clock
from factories.calendars.windows import Window
from factories.definitions.production import Producer
from factories.definitions.resources import Kind
from factories.definitions.slicing import SlicedDataset
from factories.versions import definitions_of
from runner.engine.decide import Status
from runner.engine.plan import plan_of
from runner.engine.steps import Step
from runner.models import PipelineRun, Purpose, SliceCheck, SliceRun
from runner.scheduling.ledger import Ledger, Mark
from runner.scheduling.schedule import Schedule
from runner.scheduling.survey import Survey


def next_slices(survey: Survey, producer: Producer, backlog: list[Window]) -> list[Window]:
    slots = survey.free_slots(producer) if backlog else 0
    runnable = survey.schedule.runnable(producer, backlog) if slots else []
    return list(producer.grid.slices(islice(chain.from_iterable(runnable), slots)))


def start_slice(schedule: Schedule, producer: Producer, window: Window) -> None:
    # Two periods that meet inside a slice both hold it.
    rivals = schedule.production.of_dataset(producer.outputs[0])
    if len(rivals) > 1 and not schedule.ledger(producer.outputs[0]).untaken(window):
        return
    for output in producer.outputs:
        schedule.ledger(output).add(Mark.TAKEN, window)
    run = PipelineRun.objects.create(
        factory=schedule.factory,
        version_id=schedule.version_id,
        environment=schedule.environment,
        pipeline_name=producer.pipeline,
        purpose=Purpose.SLICE,
        only_activity=producer.activity.name,
        window_start=window.start,
        window_end=window.end,
    )
    dataset = producer.outputs[0]
    ledger = schedule.ledger(dataset)
    last = ledger.rows(SliceRun).filter(start=window.start).aggregate(last=Max("number"))["last"]
    ledger.create(SliceRun, window, number=(last or 0) + 1, dataset_name=dataset.name, run=run)
    Step(run).start()


def end_slice(run: PipelineRun) -> None:
    SliceRun.objects.filter(run=run).update(is_active=False)
    window, mark = run.slice.window, _ending(run)
    for reference in plan_of(run).activities[run.only_activity].outputs:
        dataset = definitions_of(run.version_id).require(Kind.DATASET, reference.name)
        ledger = Ledger(run.factory_id, run.environment, dataset.key)
        if ledger.untaken(window):
            # The dataset was deleted meanwhile, and its slices with it.
            continue
        if mark is Mark.READY and SlicedDataset(dataset.properties).policy.validation.applies:
            ledger.create(SliceCheck, window, is_external=False, due_at=clock.now())
        else:
            ledger.end(mark, window)


def _ending(run: PipelineRun) -> Mark:
    if run.status == Status.SUCCEEDED:
        return Mark.READY
    if run.status == Status.CANCELLED:
        return Mark.CANCELED
    timed_out = run.attempts.filter(was_retried=False, status=Status.TIMED_OUT).exists()
    return Mark.TIMED_OUT if timed_out else Mark.FAILED

"""`headrace run` for a version 1 pipeline."""

from argparse import Namespace
from collections import Counter
from itertools import islice

from factories import clock
from factories.calendars.windows import Window
from factories.database import writing
from factories.definitions.folder import FactoryFolder
from factories.definitions.production import Producer
from factories.definitions.resources import Resource
from factories.definitions.times import format_time
from factories.definitions.views import Pipeline
from factories.validation.report import validate_pipeline
from runner.catalog import CATALOG
from runner.copy.messages import plain_message
from runner.environments import current_environment
from runner.scheduling.foreground import chosen_producers, slice_outcomes
from runner.scheduling.one_time import one_time_states, start_one_time
from runner.scheduling.schedule import Schedule, Selection
from runner.scheduling.timeline import SliceState
from studio.cli.output import FAILED, SUCCESS, CommandError, note, print_json, say
from studio.cli.validate import describe
from studio.cli.watching import engine, load_version, watch
from studio.wording import counted

MOST_SLICES_UNASKED = 1000
MOST_REASONS = 5


def run(folder: FactoryFolder, pipeline: Resource, arguments: Namespace) -> int:
    version = load_version(folder)
    window = Window(arguments.start, arguments.end) if arguments.start else None
    selection = Selection(pipeline.name, window)
    schedule = Schedule(version.factory, current_environment(), version.pk, selection)
    once = [
        each for each in schedule.production.one_time_activities if each.pipeline == pipeline.name
    ]
    producers = once or chosen_producers(schedule)

    report = validate_pipeline(pipeline, folder.definitions, CATALOG)
    if report.errors or len(producers) < len(Pipeline.of(pipeline).activities):
        faults = report.errors or [finding for finding in report.findings if finding.unsupported]
        message = "\n".join(describe(finding, folder) for finding in faults)
        note(message)
        if arguments.json:
            print_json({"status": "Failed", "slices": [], "message": message})
        return FAILED

    if once:
        if window:
            raise CommandError("A OneTime pipeline has no slices to choose with --from and --to.")
        with engine():
            with writing():
                start_one_time(schedule, pipeline, clock.now())
            was_interrupted = watch(schedule)
        states = [state for _, state in one_time_states(schedule, once)]
        return _conclude(pipeline, states, was_interrupted, arguments.json)

    _check_extent(schedule, producers, window)
    with engine():
        was_interrupted = watch(schedule)
    due = [(producer, schedule.due_slices(producer, clock.now())) for producer in producers]
    if not any(indexes for _, indexes in due):
        # Nothing is due yet. The first slices say when they will be.
        due = [(producer, schedule.slices_of(producer)[:1]) for producer in producers]
    return _conclude(pipeline, slice_outcomes(schedule, due), was_interrupted, arguments.json)


def _check_extent(schedule: Schedule, producers: list[Producer], window: Window | None) -> None:
    period = next((producer.period for producer in producers), None)
    if period is None:
        raise CommandError(
            "The pipeline has no slices: it needs an activity, 'start' and 'end'.", FAILED
        )
    extent = f"The active period is from {format_time(period.start)} to {format_time(period.end)}."
    if not any(map(schedule.slices_of, producers)):
        raise CommandError(f"No slice lies between --from and --to. {extent}")
    due = sum(len(schedule.due_slices(producer, clock.now())) for producer in producers)
    if window is None and due > MOST_SLICES_UNASKED:
        raise CommandError(f"{due:,} slices are due. Choose some with --from and --to. {extent}")


def _conclude(
    pipeline: Resource, slices: list[SliceState], interrupted: bool, as_json: bool
) -> int:
    counts = Counter(each.state for each in slices)
    status = "Cancelled" if interrupted else "Failed" if counts["Failed"] else "Waiting"
    if counts["Ready"] == len(slices):
        status = "Succeeded"
    if not interrupted:
        _explain(slices)
    if as_json:
        print_json({"status": status, "slices": [_as_json(each) for each in slices]})
    else:
        tally = ", ".join(f"{number:,} {state}" for state, number in counts.most_common())
        say(f"{pipeline.name}: {status}. {counted(len(slices), 'slice')}: {tally}.")
    return SUCCESS if status == "Succeeded" else FAILED


def _explain(slices: list[SliceState]) -> None:
    """Say each cause once. A failed run has been told of already, as it ended."""
    by_cause: dict[str, list[SliceState]] = {}
    for each in slices:
        if each.state == "Waiting" or each.substate == "Validation":
            by_cause.setdefault(each.cause.reason, []).append(each)
    for first, *others in islice(by_cause.values(), MOST_REASONS):
        alike = f" and {len(others):,} more" if others else ""
        note(f"{first.state:<10} {format_time(first.window.start)}{alike}  {first.resource.name}")
        note(f"           {plain_message(first.reason)}")
    if len(by_cause) > MOST_REASONS:
        note(f"{counted(len(by_cause) - MOST_REASONS, 'more cause')}: --json lists them all.")


def _as_json(each: SliceState) -> dict[str, str | None]:
    return {
        "dataset": each.resource.name,
        "start": format_time(each.window.start),
        "end": format_time(each.window.end),
        "state": each.state,
        "substate": each.substate or None,
        "message": each.reason,
    }

"""`headrace run` for a version 1 pipeline."""

from argparse import Namespace
from collections import Counter
from itertools import islice

from factories.calendars.windows import Window
from factories.definitions.folder import FactoryFolder
from factories.definitions.resources import Resource
from factories.definitions.times import format_time
from factories.definitions.views import Pipeline
from factories.environments.stored import current_environment
from factories.validation.report import validate_pipeline
from runner.catalog import CATALOG
from runner.copy.messages import plain_message
from runner.scheduling.slice_jobs import NoSlices, SliceJob, WrongRange, overall_status
from runner.scheduling.timeline import SliceState
from studio.cli.output import FAILED, SUCCESS, CommandError, note, print_json, say
from studio.cli.validate import describe
from studio.cli.watching import engine, load_version, watch
from studio.wording import counted

MOST_REASONS = 5


def run(folder: FactoryFolder, pipeline: Resource, arguments: Namespace) -> int:
    window = Window(arguments.start, arguments.end) if arguments.start else None
    job = SliceJob(load_version(folder), current_environment(), pipeline, window)
    report = validate_pipeline(pipeline, folder.definitions, CATALOG)
    if report.errors or len(job.producers) < len(Pipeline.of(pipeline).activities):
        faults = report.errors or [finding for finding in report.findings if finding.unsupported]
        message = "\n".join(describe(finding, folder) for finding in faults)
        note(message)
        if arguments.json:
            print_json({"status": "Failed", "slices": [], "message": message})
        return FAILED

    with engine():
        try:
            job.begin()
        except WrongRange as error:
            raise CommandError(error.naming("--from and --to")) from None
        except NoSlices as error:
            raise CommandError(str(error), FAILED) from None
        was_interrupted = watch(job.schedule)
    return _conclude(pipeline, job.outcomes(), was_interrupted, arguments.json)


def _conclude(
    pipeline: Resource, slices: list[SliceState], interrupted: bool, as_json: bool
) -> int:
    counts = Counter(each.state for each in slices)
    status = overall_status(slices)
    if interrupted and status != "Succeeded":
        status = "Cancelled"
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

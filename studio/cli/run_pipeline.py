"""`headrace run` for a version 2 pipeline."""

from argparse import Namespace

from factories.definitions.errors import DefinitionError
from factories.definitions.folder import FactoryFolder
from factories.definitions.resources import Resource
from runner.engine.decide import Status
from runner.engine.runs import start_pipeline
from runner.environments import current_environment
from runner.models import Purpose
from runner.records import activity_run_record, pipeline_run_record
from studio.cli.output import FAILED, SUCCESS, CommandError, note, print_json, say
from studio.cli.watching import engine, load_version, watch
from studio.wording import spoken_duration


def run(folder: FactoryFolder, pipeline: Resource, arguments: Namespace) -> int:
    with engine():
        try:
            started = start_pipeline(
                load_version(folder),
                pipeline.name,
                environment=current_environment(),
                purpose=Purpose.MANUAL,
                invoked_by="headrace run",
                parameters=dict(arguments.parameters),
            )
        except DefinitionError as error:
            raise CommandError(str(error)) from None
        watch()
    started.refresh_from_db()
    attempts = list(started.attempts.order_by("started_at", "attempt"))
    if not attempts and started.message:
        note(started.message)
    if arguments.json:
        records = [activity_run_record(attempt) for attempt in attempts]
        print_json({**pipeline_run_record(started), "activityRuns": records})
    else:
        say(f"{started.pipeline_name}: {started.status} in {spoken_duration(started.duration)}.")
    return SUCCESS if started.status == Status.SUCCEEDED else FAILED

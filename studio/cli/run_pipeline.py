"""`headrace run` for a version 2 pipeline."""

from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext

from factories.definitions.errors import DefinitionError
from factories.definitions.folder import FactoryFolder
from factories.definitions.resources import Kind, Resource
from factories.validation.report import reach
from runner.engine.decide import Status
from runner.engine.runs import start_pipeline
from runner.environments import current_environment
from runner.models import Purpose
from runner.records import activity_run_record, pipeline_run_record
from studio.cli.output import FAILED, SUCCESS, CommandError, note, print_json, say
from studio.cli.watching import engine, load_version, watch
from studio.wording import spoken_duration


def run(folder: FactoryFolder, pipeline: Resource, arguments: Namespace) -> int:
    with engine(), _callback_address(folder, pipeline) as server_url:
        try:
            started = start_pipeline(
                load_version(folder),
                pipeline.name,
                environment=current_environment(),
                purpose=Purpose.MANUAL,
                invoked_by="headrace run",
                parameters=dict(arguments.parameters),
                server_url=server_url,
            )
        except DefinitionError as error:
            raise CommandError(str(error)) from None
        watch()
    started.refresh_from_db()
    if not started.attempts_begun and started.message:
        note(started.message)
    if arguments.json:
        records = [
            activity_run_record(attempt) for attempt in started.attempts.order_by("position")
        ]
        print_json({**pipeline_run_record(started), "activityRuns": records})
    else:
        say(f"{started.pipeline_name}: {started.status} in {spoken_duration(started.duration)}.")
    return SUCCESS if started.status == Status.SUCCEEDED else FAILED


def _callback_address(folder: FactoryFolder, pipeline: Resource) -> AbstractContextManager[str]:
    nodes = (
        node
        for each in reach(pipeline, folder.definitions)
        if each.kind is Kind.PIPELINE
        for node in each.root.walk()
    )
    if not any(node.is_a("WebHook") for node in nodes):
        return nullcontext("")
    from studio.cli.listener import listening

    return listening()

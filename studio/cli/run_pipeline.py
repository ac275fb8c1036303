"""`headrace run` for a version 2 pipeline."""

import json
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from factories.definitions.errors import DefinitionError
from factories.definitions.folder import FactoryFolder
from factories.definitions.node import Json
from factories.definitions.parameters import parameter_values
from factories.definitions.resources import Kind, Resource
from factories.environments.stored import current_environment
from factories.models import Version
from factories.validation.report import reach
from runner.engine.decide import Status
from runner.engine.runs import start_pipeline
from runner.models import PipelineRun, Purpose
from runner.records import activity_run_record, pipeline_run_record
from studio.cli.output import FAILED, SUCCESS, CommandError, note, print_json, say
from studio.cli.watching import engine, load_version, watch
from studio.wording import spoken_duration


def run(folder: FactoryFolder, pipeline: Resource, arguments: Namespace) -> int:
    with engine(), _callback_address(folder, pipeline) as server_url:
        try:
            started = _start(load_version(folder), pipeline, arguments, server_url)
        except DefinitionError as error:
            raise CommandError(str(error)) from None
        watch()
    started.refresh_from_db()
    if not started.attempts_begun and started.message:
        note(started.message)
    elif started.status == Status.FAILED and not arguments.trigger:
        _tell_of_nulls(pipeline, arguments)
    if arguments.json:
        records = [
            activity_run_record(attempt) for attempt in started.attempts.order_by("position")
        ]
        print_json({**pipeline_run_record(started), "activityRuns": records})
    else:
        say(f"{started.pipeline_name}: {started.status} in {spoken_duration(started.duration)}.")
    return SUCCESS if started.status == Status.SUCCEEDED else FAILED


def _tell_of_nulls(pipeline: Resource, arguments: Namespace) -> None:
    """The likeliest cause of a first run's failure, which the error itself seldom names."""
    values = parameter_values(pipeline.properties.get("parameters"), dict(arguments.parameters))
    if names := [name for name, value in values.items() if value is None]:
        note(f"These parameters had no value: {', '.join(names)}. Give one with -p NAME=VALUE.")


def _start(
    version: Version, pipeline: Resource, arguments: Namespace, server_url: str
) -> PipelineRun:
    environment, parameters = current_environment(), dict(arguments.parameters)
    if not arguments.trigger:
        return start_pipeline(
            version,
            pipeline.name,
            environment=environment,
            purpose=Purpose.MANUAL,
            invoked_by="headrace run",
            parameters=parameters,
            server_url=server_url,
        )
    from runner.scheduling.triggers.rehearsal import Occasion, start_as_triggered

    event = _read_event(arguments.event) if arguments.event else None
    occasion = Occasion(arguments.trigger, arguments.at, arguments.file, event)
    return start_as_triggered(version, pipeline.name, occasion, environment, parameters, server_url)


def _read_event(file: Path) -> Json:
    try:
        event: Json = json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise CommandError(f"{file} cannot be read as JSON: {error}") from None
    return event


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

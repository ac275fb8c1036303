"""`headrace run`: checks its arguments, then starts the engine over a temporary database."""

from argparse import Namespace

from factories.definitions.resources import Kind
from factories.environments.environment import LIVE
from factories.validation.report import reach
from studio.cli.folders import enter, find_resource, open_factory
from studio.cli.output import CommandError, note
from studio.cli.scratch import scratch_database


def main(arguments: Namespace) -> int:
    folder, environment = enter(arguments.env or LIVE, open_factory(arguments.factory))
    pipeline = find_resource(folder, Kind.PIPELINE, arguments.pipeline)
    is_sliced = folder.definitions.adf_version == 1
    if is_sliced and arguments.parameters:
        raise CommandError("A version 1 pipeline has no parameters.")
    if is_sliced and arguments.trigger:
        raise CommandError("A version 1 factory has no triggers.")
    if not arguments.trigger and (arguments.at or arguments.file or arguments.event):
        raise CommandError("--at, --file and --event need --trigger.")
    if not is_sliced and (arguments.start or arguments.end):
        raise CommandError(
            "--from and --to choose version 1 slices, and this factory is version 2."
        )
    if bool(arguments.start) != bool(arguments.end):
        raise CommandError("--from and --to come as a pair.")
    if arguments.start and arguments.start > arguments.end:
        raise CommandError("--to is before --from.")
    for file in folder.broken:
        note(f"{file.path}: {file.error.message}")

    with scratch_database(environment.name, reach(pipeline, folder.definitions)):
        # These use the models, which exist only from here on.
        if is_sliced:
            from studio.cli.run_slices import run
        else:
            from studio.cli.run_pipeline import run
        return run(folder, pipeline, arguments)

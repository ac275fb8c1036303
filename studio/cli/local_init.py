"""`headrace local init`."""

from argparse import Namespace

from factories.definitions.resources import Kind
from factories.validation.report import validate
from runner.catalog import CATALOG
from runner.needs.scaffold import scaffold
from studio.cli.folders import find_resource, open_factory, stand_ins_of
from studio.cli.output import FAILED, SUCCESS, CommandError, say
from studio.cli.readiness import readiness_of


def main(arguments: Namespace) -> int:
    folder = open_factory(arguments.factory)
    only = arguments.pipeline and find_resource(folder, Kind.PIPELINE, arguments.pipeline).name
    readiness = readiness_of(folder, validate(folder.definitions, CATALOG))
    if faults := [f"{each.place}: {each.message}" for each in readiness.findings]:
        raise CommandError("\n".join([*faults, "Nothing was made."]), FAILED)
    pipelines = [each for each in readiness.pipelines if not only or each.name == only]
    made = scaffold(pipelines, CATALOG, stand_ins_of(folder))
    for title, lines in (
        (f"Made in {folder.path}:", made.changed),
        ("Left to fill in:", made.to_do),
    ):
        if lines:
            say("\n    ".join([title, *lines]))
    if not made.changed:
        say("There was nothing to make." if made.to_do else "Nothing is missing.")
    if made.needs_reset:
        say("A database that is built already takes its new scripts after `headrace local reset`.")
    return SUCCESS

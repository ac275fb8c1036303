"""`headrace local pull`."""

from argparse import Namespace
from dataclasses import asdict

from factories.definitions.resources import Kind
from factories.environments.environment import LOCAL
from runner.pulling.pull import Pull
from runner.pulling.wants import Wants
from studio.cli.folders import enter, find_resource, open_factory, stand_ins_of
from studio.cli.output import FAILED, SUCCESS, CommandError, note, print_json, say
from studio.cli.permissions import own_connector


def main(arguments: Namespace) -> int:
    if arguments.env == LOCAL:
        raise CommandError("--env names where the real stores are: `live`, or an environment.")
    opened = open_factory(arguments.factory)
    real, local = (own_connector(*enter(name, opened)) for name in (arguments.env, LOCAL))
    only = find_resource(opened, Kind.PIPELINE, arguments.pipeline) if arguments.pipeline else None
    folders, tell = stand_ins_of(opened), note if arguments.json else say
    pull = Pull(real, local, Wants(real, folders, only), arguments.rows, arguments.fixtures)
    results = []
    for each in pull.run(all_tables=arguments.all_tables):
        tell(f"{each.state:<9}{each.name}  {each.detail}")
        results.append(each)
    for warning in (*real.warnings, *local.warnings):
        note(f"warning: {warning}")
    if not any(each.state == "pulled" for each in results):
        tell("Nothing was pulled.")
    elif arguments.fixtures:
        tell(f"This is real data: look through {folders.fixtures} before you commit it.")
        tell("A database that is built already takes its new scripts after `headrace local reset`.")
    else:
        tell(f"It is in {folders.work}, which git ignores and `headrace local reset` drops.")
    if arguments.json:
        print_json(list(map(asdict, results)))
    return FAILED if any(each.state == "failed" for each in results) else SUCCESS

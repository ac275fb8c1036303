"""`headrace local`."""

from argparse import Namespace

from runner.errors import Failure
from runner.stores.base import LocalFolders
from runner.stores.local.workspace import reset
from studio.cli.folders import open_factory
from studio.cli.output import FAILED, SUCCESS, CommandError, say


def main(arguments: Namespace) -> int:
    if arguments.action == "init":
        from studio.cli import local_init

        return local_init.main(arguments)
    local = LocalFolders.under(open_factory(arguments.factory).path)
    try:
        reset(local)
    except Failure as failure:
        raise CommandError(failure.message, FAILED) from None
    say(f"The stand-ins are back to the fixtures in {local.fixtures}.")
    return SUCCESS

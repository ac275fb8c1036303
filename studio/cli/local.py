"""`headrace local`."""

from argparse import Namespace
from importlib import import_module

from runner.errors import Failure
from runner.stores.base import LocalFolders
from runner.stores.local.workspace import reset
from studio.cli.folders import open_factory
from studio.cli.output import FAILED, SUCCESS, CommandError, say


def main(arguments: Namespace) -> int:
    if arguments.action != "reset":
        status: int = import_module(f"studio.cli.local_{arguments.action}").main(arguments)
        return status
    local = LocalFolders.under(open_factory(arguments.factory).path)
    try:
        reset(local)
    except Failure as failure:
        raise CommandError(failure.message, FAILED) from None
    say(f"The stand-ins are back to the fixtures in {local.fixtures}.")
    return SUCCESS

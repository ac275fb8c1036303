"""`headrace user`, which is also `headrace principal` under another name."""

from argparse import Namespace

from studio.cli.home import migrate, opening_home
from studio.cli.output import SUCCESS


def main(arguments: Namespace) -> int:
    with opening_home():
        migrate()
        from studio.cli.accounts import perform

        perform(arguments)
    return SUCCESS

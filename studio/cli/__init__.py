"""The `headrace` command. Each subcommand's module is imported only when it is used."""

import atexit
import gc
import importlib
import io
import sys
from collections.abc import Sequence

from studio.cli.arguments import build_parser
from studio.cli.output import FAILED, CommandError, print_error


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        # Windows would give a pipe its legacy code page, which cannot hold every name.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = build_parser().parse_args(argv)
    if arguments.command in ("run", "validate"):
        # Else all that is imported and read is searched for garbage, again and again, and at exit.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
    command = importlib.import_module(f"studio.cli.{arguments.command}")
    try:
        status: int = command.main(arguments)
    except CommandError as error:
        print_error(error, as_json=getattr(arguments, "json", False))
        return error.status
    except KeyboardInterrupt:
        return FAILED
    return status

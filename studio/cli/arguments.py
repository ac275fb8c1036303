"""The command line's grammar."""

import argparse
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

from factories.definitions.times import parse_time


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="headrace",
        description="Runs Azure Data Factory JSON on your own machines.",
        epilog="Exit status: 0 success; 1 a failed run or validation; "
        "2 wrong usage or unreadable input.",
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, help: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=help, description=help)

    serve = command("serve", "start the studio, the scheduler and the workers")
    _add_factory(serve, nargs="?")
    _add_local(serve)
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (loopback)")
    serve.add_argument("--port", type=_port, default=8000, help="8000; 0 picks a free one")
    serve.add_argument("--open", action="store_true", help="open the studio in a browser")

    worker = command("worker", "take work from the broker, as part of a cluster")
    worker.add_argument("--threads", type=_positive, help="how many activities run at once (8)")

    run = command("run", "run a pipeline, with no server")
    _add_factory(run)
    run.add_argument("pipeline", metavar="PIPELINE")
    _add_local(run)
    run.add_argument(
        "-p",
        dest="parameters",
        action="append",
        default=[],
        type=_parameter,
        metavar="NAME=VALUE",
        help="a pipeline parameter (version 2)",
    )
    run.add_argument("--from", dest="start", type=_time, metavar="TIME", help="the first slice")
    run.add_argument("--to", dest="end", type=_time, metavar="TIME", help="where the slices end")
    _add_json(run)

    validate = command("validate", "find errors and warnings, without connecting to anything")
    _add_factory(validate)
    _add_json(validate)

    sql = command("sql", "run SQL on a linked service")
    _add_factory(sql)
    sql.add_argument("linked_service", metavar="LINKED_SERVICE")
    sql.add_argument("query", metavar="QUERY")
    _add_local(sql)
    _add_json(sql)

    local = command("local", "manage local mode's stand-ins")
    actions = local.add_subparsers(dest="action", required=True, metavar="ACTION")
    reset = actions.add_parser("reset", help="go back to the fixtures, dropping what runs wrote")
    _add_factory(reset, nargs="?", default=Path.cwd())
    return parser


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *given: Any, **more: Any) -> NoReturn:
        from importlib.metadata import version

        print(f"headrace {version('headrace')}")
        parser.exit()


def _add_factory(parser: argparse.ArgumentParser, **options: Any) -> None:
    help = "a folder in ADF's git layout"
    parser.add_argument("factory", metavar="FACTORY", type=_folder, help=help, **options)


def _add_local(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--local", action="store_true", help="use a stand-in for every store")


def _add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def _folder(text: str) -> Path:
    return Path(text).expanduser().resolve()


def _time(text: str) -> datetime:
    try:
        return parse_time(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _parameter(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError("write a parameter as NAME=VALUE")
    return name, value


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1")
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"'{text}' is not a port from 0 to 65535")
    return int(text)

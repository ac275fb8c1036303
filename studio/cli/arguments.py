"""The command line's grammar."""

import argparse
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

from factories.definitions.times import parse_time
from studio.access.roles import Role


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="headrace",
        description="Runs Azure Data Factory JSON on your own machines.",
        epilog="Exit status: 0 success; 1 a failed run, test or validation; "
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

    serve.add_argument(
        "--tls-cert", type=Path, metavar="FILE", help="speak TLS, with this PEM chain"
    )
    serve.add_argument("--tls-key", type=Path, metavar="FILE", help="the certificate's private key")

    worker = command("worker", "take work from the broker, as part of a cluster")
    worker.add_argument("--threads", type=_positive, help="how many activities run at once (8)")
    worker.add_argument(
        "--runtime",
        dest="runtimes",
        action="append",
        metavar="NAME",
        help="take only the work of this gateway or self-hosted runtime; `default` is all other",
    )
    worker.add_argument(
        "--drain",
        type=_positive,
        default=600,
        metavar="SECONDS",
        help="how long work in hand may go on after SIGTERM (600)",
    )

    deploy = command("deploy", "show what a server would change to run a factory, and change it")
    _add_factory(deploy)
    deploy.add_argument("server", metavar="SERVER", help="such as https://adf.example")
    _add_env(deploy)
    deploy.add_argument("--name", help="the factory's name on the server")
    deploy.add_argument("--dry-run", action="store_true", help="only show the plan")
    deploy.add_argument(
        "--strict", action="store_true", help="stop if a secret or worker is missing"
    )
    deploy.add_argument("--yes", action="store_true", help="do not ask, even in a terminal")
    _add_json(deploy)

    keys = command("key", "manage the key that encrypts stored secrets").add_subparsers(
        dest="action", required=True, metavar="ACTION"
    )
    keys.add_parser("new", help="print a new key")
    keys.add_parser("rotate", help="encrypt all stored secrets with a new key")

    backup = command("backup", "write the home folder's state to one file, while it is in use")
    backup.add_argument(
        "file", metavar="FILE", type=_file_or_folder, help="or a folder to put it in"
    )
    backup.add_argument("--with-key", action="store_true", help="put the secrets key in it too")
    backup.add_argument("--overwrite", action="store_true", help="replace FILE, if it is there")

    restore = command("restore", "put a backup in the home folder, and keep what was there")
    restore.add_argument("file", metavar="FILE", type=_folder, nargs="?")
    restore.add_argument("--key", type=_folder, metavar="FILE", help="its secrets key")
    afterwards = restore.add_mutually_exclusive_group()
    afterwards.add_argument(
        "--carry-on",
        action="store_true",
        help="nothing ran after the backup, so runs, triggers and slices may go on",
    )
    afterwards.add_argument(
        "--only-stop-work",
        action="store_true",
        help="with no FILE: stop the work in a database that was restored by other means",
    )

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
    run.add_argument("--trigger", metavar="NAME", help="take the parameters from this trigger")
    occasion = run.add_mutually_exclusive_group()
    occasion.add_argument(
        "--at", type=_time, metavar="TIME", help="its scheduled time, or any time in its window"
    )
    occasion.add_argument(
        "--file", metavar="CONTAINER/PATH", help="the file that its event is about"
    )
    occasion.add_argument("--event", type=Path, metavar="FILE", help="its custom event, as JSON")
    run.add_argument("--from", dest="start", type=_time, metavar="TIME", help="the first slice")
    run.add_argument("--to", dest="end", type=_time, metavar="TIME", help="where the slices end")
    _add_json(run)

    test = command("test", "run the factory's tests, on stand-ins")
    _add_factory(test)
    test.add_argument("-k", dest="only", metavar="TEXT", help="only tests with this in their name")
    test.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML there")
    _add_json(test)

    validate = command("validate", "find errors and warnings, without connecting to anything")
    _add_factory(validate)
    validate.add_argument(
        "--needs",
        nargs="?",
        const="",
        metavar="PIPELINE",
        help="list all that local mode needs, for every pipeline or for that one",
    )
    _add_json(validate)

    schedule = command("schedule", "list when a trigger fires, or a version 1 pipeline's slices")
    _add_factory(schedule)
    schedule.add_argument("name", metavar="NAME", help="the trigger, or the version 1 pipeline")
    schedule.add_argument("--from", dest="start", type=_time, metavar="TIME", required=True)
    schedule.add_argument("--to", dest="end", type=_time, metavar="TIME", required=True)
    _add_json(schedule)

    sql = command("sql", "run SQL on a linked service")
    _add_factory(sql)
    sql.add_argument("linked_service", metavar="LINKED_SERVICE")
    sql.add_argument("query", metavar="QUERY")
    _add_local(sql)
    _add_json(sql)

    evaluate = command("eval", "evaluate an @ expression, and print its value as JSON")
    evaluate.add_argument("expression", metavar="EXPRESSION", help="such as @add(1,2)")
    evaluate.add_argument(
        "--context", type=Path, metavar="FILE", help="a JSON file of the values that it can read"
    )
    evaluate.add_argument("--json", action="store_true", default=True, help=argparse.SUPPRESS)

    importing = command(
        "import", "make a folder in ADF's git layout from a template, zip or project"
    )
    _add_transfer(importing, "SOURCE", "FOLDER")
    importing.set_defaults(command="export", format="git")
    export = command("export", "write a factory without its secrets, in the git layout or for ARM")
    export.add_argument("--format", choices=("git", "arm"), default="git", help="the layout (git)")
    _add_transfer(export, "FACTORY", "TARGET")

    local = command("local", "manage local mode's stand-ins")
    actions = local.add_subparsers(dest="action", required=True, metavar="ACTION")
    init = actions.add_parser("init", help="scaffold the fixtures that the pipelines need")
    _add_factory(init, nargs="?", default=Path.cwd())
    init.add_argument("--pipeline", metavar="NAME", help="only what this pipeline needs")
    pull = actions.add_parser("pull", help="copy definitions and samples from the real stores")
    _add_factory(pull, nargs="?", default=Path.cwd())
    _add_env(pull, required=True)
    pull.add_argument("--rows", type=_positive, default=100, metavar="N", help="of each (100)")
    pull.add_argument("--pipeline", metavar="NAME", help="only what this pipeline needs")
    pull.add_argument("--all-tables", action="store_true", help="also those that nothing names")
    pull.add_argument("--fixtures", action="store_true", help="write to local/, to be committed")
    _add_json(pull)
    reset = actions.add_parser("reset", help="go back to the fixtures, dropping what runs wrote")
    _add_factory(reset, nargs="?", default=Path.cwd())
    _add_account_actions(
        command("user", "manage who can sign in, and their roles"),
        add="add a person, and print a link with which they set a password",
        link="forget a person's password, and print a new link",
    )
    _add_account_actions(
        command("principal", "manage the service principals that programs sign in as"),
        create="make a principal, and print its credentials as JSON",
        secret="add a secret, and print the credentials as JSON",
        revoke="revoke one secret or all of them, and the tokens that they earned",
    )
    return parser


def _add_account_actions(parser: argparse.ArgumentParser, **own: str) -> None:
    shared = {
        "list": "list them, with their roles",
        "grant": "give a role, in place of any other on the same factory",
        "deny": "take a role away",
        "remove": "remove the account",
    }
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    for name, help in (own | shared).items():
        action = actions.add_parser(name, help=help, description=help)
        if name != "list":
            action.add_argument("name", metavar="NAME")
        if name in ("add", "create", "grant"):
            action.add_argument(
                "--role", required=True, type=_role, help="Reader, Operator, Contributor or Owner"
            )
        if name in ("add", "create", "grant", "deny"):
            action.add_argument("--factory", metavar="NAME", help="one factory, rather than all")
        if name == "add":
            action.add_argument(
                "--password-stdin", action="store_true", help="read a password instead"
            )
        if name == "revoke":
            action.add_argument(
                "secret", nargs="?", type=_positive, metavar="NUMBER", help="as `list` shows it"
            )
        _add_json(action)


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *given: Any, **more: Any) -> NoReturn:
        from importlib.metadata import version

        print(f"headrace {version('headrace')}")
        parser.exit()


def _add_factory(parser: argparse.ArgumentParser, **options: Any) -> None:
    help = "a factory's folder or repository, an ARM template, or a zip"
    parser.add_argument("factory", metavar="FACTORY", type=_folder, help=help, **options)


def _add_transfer(parser: argparse.ArgumentParser, source: str, target: str) -> None:
    parser.add_argument(
        "source", metavar=source, type=_folder, help="a folder, ARM template or zip"
    )
    parser.add_argument("target", metavar=target, type=_folder, help="the folder, or zip, to write")
    parser.add_argument("--parameters", type=_folder, metavar="FILE", help="an ARM parameters file")
    parser.add_argument("--overwrite", action="store_true", help="replace files that differ")
    parser.add_argument("--dry-run", action="store_true", help="say what would be written")
    _add_json(parser)


def _add_local(parser: argparse.ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group()
    help = "use a stand-in for every store"
    mode.add_argument("--local", dest="env", action="store_const", const="local", help=help)
    _add_env(mode)


def _add_env(parser: argparse._ActionsContainer, **options: Any) -> None:
    help = "use this environment of headrace.toml"
    parser.add_argument("--env", metavar="NAME", help=help, **options)


def _add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def _folder(text: str) -> Path:
    return Path(text).expanduser().resolve()


def _file_or_folder(text: str) -> Path:
    if text.endswith(("/", "\\")) and not _folder(text).is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {text}")
    return _folder(text)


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


def _role(text: str) -> Role:
    try:
        return Role.named(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1")
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"'{text}' is not a port from 0 to 65535")
    return int(text)

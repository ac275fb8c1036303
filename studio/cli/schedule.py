"""`headrace schedule`. It opens no database."""

from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from factories.calendars.windows import Window
from factories.definitions.errors import DefinitionError
from factories.definitions.folder import FactoryFolder
from factories.definitions.resources import Kind
from factories.definitions.times import format_time
from runner.scheduling.preview import Firing, firings
from studio.cli.folders import find_resource, open_factory
from studio.cli.output import FAILED, SUCCESS, CommandError, note, print_json, say

MOST_LISTED = 1_000_000


def main(arguments: Namespace) -> int:
    if arguments.end < arguments.start:
        raise CommandError("--to is before --from.")
    folder = open_factory(arguments.factory)
    found = list(islice(_firings(folder, arguments), MOST_LISTED + 1))
    if len(found) > MOST_LISTED:
        raise CommandError(f"Over {MOST_LISTED:,} times lie in that range. Choose a shorter one.")
    if arguments.json:
        print_json(list(map(_as_json, found)))
    elif found:
        say("\n".join(map(_as_line, found)))
    else:
        note("Nothing is scheduled in that range.")
    return SUCCESS


def _firings(folder: FactoryFolder, arguments: Namespace) -> Iterator[Firing]:
    kind = Kind.PIPELINE if folder.definitions.adf_version == 1 else Kind.TRIGGER
    resource = find_resource(folder, kind, arguments.name)
    try:
        yield from firings(resource, folder.definitions, Window(arguments.start, arguments.end))
    except DefinitionError as error:
        raise CommandError(str(error), FAILED) from None


def _as_json(firing: Firing) -> dict[str, str]:
    times: dict[str, datetime] = {
        "due": firing.due,
        **(firing.window._asdict() if firing.window else {}),
    }
    record = {key: format_time(moment) for key, moment in times.items()}
    return record | {"dataset": firing.dataset} if firing.dataset else record


def _as_line(firing: Firing) -> str:
    due = format_time(firing.due)
    if firing.window:
        return (
            f"{due}  for {' to '.join(map(format_time, firing.window))}  {firing.dataset}".rstrip()
        )
    shown = firing.due.astimezone(firing.zone)
    return f"{due}  {shown:%a %Y-%m-%d %H:%M %Z}"

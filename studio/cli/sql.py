"""`headrace sql`."""

from argparse import Namespace
from typing import Any

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind
from factories.environments.environment import LIVE
from runner.errors import Failure
from runner.rows.canonical import json_rows
from runner.stores.tables import TableStore
from studio.cli.folders import enter, find_resource, open_factory
from studio.cli.output import FAILED, SUCCESS, CommandError, note, print_json, say
from studio.cli.permissions import own_connector
from studio.wording import counted


def main(arguments: Namespace) -> int:
    folder, environment = enter(arguments.env or LIVE, open_factory(arguments.factory))
    service = find_resource(folder, Kind.LINKED_SERVICE, arguments.linked_service)
    connector = own_connector(folder, environment)
    try:
        with connector.open(service) as store:
            if not isinstance(store, TableStore):
                raise CommandError(f"'{service.name}' is not a SQL database, so it takes no SQL.")
            result = store.execute(arguments.query)
            rows = json_rows(result) if result else []
    except (Failure, DefinitionError) as error:
        raise CommandError(connector.without_secrets(str(error)), FAILED) from None
    finally:
        for warning in connector.warnings:
            note(f"warning: {warning}")
    if arguments.json:
        print_json(rows)
    elif result:
        _print_table(list(rows[0]) if rows else [column.name for column in result.columns], rows)
    else:
        note("Done.")
    return SUCCESS


def _print_table(names: list[str], rows: list[dict[str, Any]]) -> None:
    cells = [["NULL" if value is None else str(value) for value in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(names, *cells, strict=True)]
    for line in (names, ["-" * width for width in widths], *cells):
        say("  ".join(map(str.ljust, line, widths)).rstrip())
    note(f"({counted(len(rows), 'row')})")

"""Sentences that point from a name which is not there to one which is."""

import difflib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

from factories.definitions.errors import did_you_mean
from runner.errors import Failure
from runner.rows.columns import Column
from runner.stores.base import StoreContext
from runner.stores.files import FileStore
from runner.stores.tables import TableName

# A hint is not worth listing a huge folder to its end.
_MOST_ENTRIES = 5000


def differing_in_case(store: FileStore, path: str) -> str:
    """A sentence to append to a message, or nothing if no such file or folder is found."""
    found = ""
    with suppress(Failure):
        for part in path.split("/"):
            entries = islice(store.list(found, recursive=False), _MOST_ENTRIES)
            alike = [entry for entry in entries if entry.name.casefold() == part.casefold()]
            if not alike:
                return ""
            found = min(alike, key=lambda entry: entry.name != part).path
        if found != path:
            return f" '{found}' differs only in case, and names are case-sensitive here."
    return ""


def near_table(table: TableName, known: Iterable[TableName]) -> str:
    """A sentence to append to a message, or nothing if no table's name is near."""
    by_name = {each.table.casefold(): each for each in known}
    near = difflib.get_close_matches(table.table.casefold(), by_name, n=1, cutoff=0.75)
    return f" Did you mean '{by_name[near[0]]}'?" if near else ""


def choose_columns(
    columns: tuple[Column, ...], names: Sequence[str], table: TableName, context: StoreContext
) -> tuple[Column, ...]:
    """The named columns, or all. A name may differ in case, if just one column fits it."""

    def choose(name: str) -> Column:
        alike = [column for column in columns if column.name.casefold() == name.casefold()]
        fitting = [column for column in alike if column.name == name] or alike
        if len(fitting) != 1:
            raise Failure(
                "SqlInvalidColumnName",
                f"Linked service '{context.name}': the table '{table}' has no column '{name}'."
                + did_you_mean(name, [column.name for column in columns]),
            )
        return fitting[0]

    return tuple(map(choose, names)) or columns

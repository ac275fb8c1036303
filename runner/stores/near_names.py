"""Sentences that point from a name which is not there to one which is."""

import difflib
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from runner.errors import Failure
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

"""One page of a folder's entries, or of a database's tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Generic, TypeVar

from runner.errors import Failure
from runner.stores.files import Entry, FileStore
from runner.stores.records import RecordStore
from runner.stores.tables import TableName, TableStore

T = TypeVar("T")

PAGE_SIZE = 200
MOST_SEARCHED = 100_000


@dataclass(frozen=True)
class Listing(Generic[T]):
    entries: list[T]
    page: int = 1
    has_more: bool = False
    is_cut: bool = False
    """Whether the search gave up before the folder's end."""


def list_folder(store: FileStore, path: str, containing: str = "", page: int = 1) -> Listing[Entry]:
    """Pages follow the store's order. Within one, folders come first."""
    entries, wanted = iter(store.list(path, recursive=False)), containing.casefold()
    found = _page((e for e in islice(entries, MOST_SEARCHED) if wanted in e.name.casefold()), page)
    shown = sorted(found.entries, key=lambda each: not each.is_folder)
    is_cut = not found.has_more and next(entries, None) is not None
    return Listing(shown, page, found.has_more, is_cut)


def list_tables(store: TableStore, containing: str = "", page: int = 1) -> Listing[TableName]:
    return _page((t for t in store.tables() if containing.casefold() in str(t).casefold()), page)


def list_collections(store: RecordStore, containing: str = "", page: int = 1) -> Listing[TableName]:
    if (names := store.collections()) is None:
        raise Failure("NoListing", "A web server cannot be browsed. Type the relative URL.")
    return _page((TableName(None, n) for n in names if containing.casefold() in n.casefold()), page)


def _page(entries: Iterable[T], page: int) -> Listing[T]:
    found = list(islice(entries, (page - 1) * PAGE_SIZE, page * PAGE_SIZE + 1))
    return Listing(found[:PAGE_SIZE], page, len(found) > PAGE_SIZE)


def entry_at(store: FileStore, path: str) -> Entry:
    entry = store.stat(path) if path else Entry("", is_folder=True)
    if entry is None:
        raise store.missing(path)
    return entry


def trail_of(path: str) -> list[tuple[str, str]]:
    """Each part's name, and its path."""
    parts = [part for part in path.split("/") if part]
    return list(zip(parts, accumulate(parts, "{}/{}".format), strict=True))

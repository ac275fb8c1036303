"""Choosing a few real files, and cutting delimited text to its first rows."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice, takewhile
from typing import BinaryIO

from factories.catalog import Catalog
from factories.definitions.errors import DefinitionError
from runner.copy.datasets.base import Files, resolve
from runner.formats.delimited.dialect import Dialect
from runner.needs.need import Need, matcher
from runner.needs.unknowns import has_gap
from runner.stores.files import Entry, FileStore

MOST_FILES = 3
MOST_BYTES = 20 * 2**20
_MOST_LISTED = 50_000
_NEVER = datetime.min.replace(tzinfo=UTC)


def chosen_files(store: FileStore, path: str, need: Need) -> list[Entry]:
    """The one that is named, or the newest that fit a folder, a wildcard or an unknown part."""
    parts = [*filter(None, path.split("/")), *["*"] * (need.kind == "folder")]

    def is_plain(part: str) -> bool:
        return not has_gap(part) and not (is_open and ("*" in part or "?" in part))

    is_open = need.is_pattern or need.kind == "folder"
    known = list(takewhile(is_plain, parts))
    if known == parts:
        entry = store.stat(path)
        return [entry] if entry and not entry.is_folder else []
    # A star or a gap may stand for several folders.
    fits = matcher("/".join(parts), is_open).fullmatch
    listed = islice(store.list("/".join(known), recursive=True), _MOST_LISTED)
    found = (each for each in listed if not each.is_folder and fits(each.path))
    return heapq.nlargest(MOST_FILES, found, lambda each: (each.modified or _NEVER, each.path))


def dialect_to_cut(need: Need, catalog: Catalog) -> Dialect | None:
    """None unless its rows can be told apart in the bytes as they are."""
    with suppress(DefinitionError, UnicodeError):
        files = resolve(need.dataset, catalog) if need.dataset else None
        dialect = files.dialect if isinstance(files, Files) and not files.compression else None
        if dialect and (dialect.row_delimiter or "\n").endswith("\n"):
            marks = f"\n{dialect.quote}{dialect.distinct_escape}"
            is_ascii = marks.encode(dialect.encoding.codec).endswith(marks.encode("ascii"))
            return dialect if is_ascii else None
    return None


def first_rows(stream: BinaryIO, dialect: Dialect, count: int) -> Iterator[bytes]:
    """Byte for byte, with the header. A line break inside quotes ends no row."""
    quote, escape = dialect.quote.encode(), dialect.distinct_escape.encode()
    skipped, wanted, is_in_quotes = dialect.skip_lines, count + dialect.header, False
    while (skipped or wanted) and (line := stream.readline(MOST_BYTES + 1)):
        yield line
        if skipped:
            skipped -= 1
        elif line.strip() or is_in_quotes:
            bare = line.replace(escape * 2, b"").replace(escape + quote, b"") if escape else line
            is_in_quotes ^= bool(quote) and bare.count(quote) % 2 == 1
            wanted -= not is_in_quotes

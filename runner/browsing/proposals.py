"""Proposing a layout from the start of a file. A person confirms it: no run relies on a guess."""

import codecs
import csv
import io
import re
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePosixPath
from typing import cast

from factories.definitions.node import JsonObject
from runner.browsing.layouts import Layout, unsaved
from runner.copy.datasets.base import Files, as_file_store
from runner.copy.selection import select_files
from runner.copy.unpacking import opened_in_turn
from runner.formats.compression.kinds import Compression
from runner.formats.encodings import Encoding, marked_as
from runner.stores.base import Store
from runner.stores.opening import Connector

SAMPLE_BYTES = 1 << 20
_MOST_RECORDS, _MOST_TITLES = 200, 12
_FORMATS = {b"PAR1": "Parquet", b"Obj\x01": "Avro", b"\xd0\xcf\x11\xe0": "Excel"}
_PACKINGS = {b"\x1f\x8b": "gzip", b"BZh9": "bzip2", b"PK\x03\x04": "ZipDeflate"}
_BY_NAME = {".json": "Json", ".jsonl": "Json", ".ndjson": "Json", ".xml": "Xml", ".orc": "Orc"}
_WORKBOOKS = (".xlsx", ".xlsm")
_LOOKS_LIKE_DATA = re.compile(r"[-+(]?[\d.,:/ T-]*\d[\d.,:/ TZ)+-]*")


def propose_layout(location: JsonObject, store: Store, connector: Connector) -> Layout:
    """For a folder, its first file that is not empty stands for all."""
    files = cast(Files, unsaved(Layout("Binary").properties(location)))
    holder = as_file_store(store, files)
    chosen = select_files(files, holder, recursive=True)

    def start(packing: str) -> tuple[str, bytes]:
        packed = replace(files, compression=Compression(packing, False) if packing else None)
        with closing(opened_in_turn(packed, holder, chosen, connector.cancel)) as opened:
            starts = ((each.full_path, stream.read(SAMPLE_BYTES)) for each, stream in opened)
            return next((each for each in starts if each[1]), ("", b""))

    name, data = start("")
    packing = next((kind for mark, kind in _PACKINGS.items() if data.startswith(mark)), "")
    if packing and not name.lower().endswith(_WORKBOOKS):
        name, data = start(packing)
        return replace(layout_of(re.sub(r"\.(gz|bz2)$", "", name), data), compression=packing)
    return layout_of(name, data)


def layout_of(name: str, data: bytes) -> Layout:
    suffix = PurePosixPath(name).suffix.lower()
    kind = next((kind for mark, kind in _FORMATS.items() if data.startswith(mark)), None)
    if kind or suffix in (*_WORKBOOKS, ".orc"):
        return Layout(kind or _BY_NAME.get(suffix, "Excel"))
    encoding, text, doubts = _decoded(data)
    if "\0" in text and suffix not in (".csv", ".tsv"):
        return Layout("Binary")
    by_start = {"{": "Json", "[": "Json", "<": "Xml"}.get(text.lstrip()[:1])
    if kind := _BY_NAME.get(suffix) or (by_start if suffix not in (".csv", ".tsv") else None):
        return Layout(kind, encoding=encoding, doubts=doubts)
    layout = _delimited(text)
    return replace(layout, encoding=encoding, doubts=(*doubts, *layout.doubts))


def _decoded(data: bytes) -> tuple[str, str, tuple[str, ...]]:
    mark, name = marked_as(data)
    decoder = codecs.getincrementaldecoder(Encoding.named(name or "UTF-8").codec)
    with suppress(UnicodeDecodeError):
        text = decoder("replace" if name else "strict").decode(data.removeprefix(mark))
        return name or "UTF-8", text, ()
    doubt = "The file is not UTF-8. Check its accented letters, and change the encoding if need be."
    return "WINDOWS-1252", data.decode("cp1252", "replace"), (doubt,)


@dataclass(frozen=True)
class _Split:
    """A text's first records under one delimiter."""

    delimiter: str
    records: list[list[str]]
    ends: list[int]
    """The line on which each ends."""

    @classmethod
    def of(cls, text: str, delimiter: str, quote: str = '"', escape: str = "") -> "_Split":
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, escapechar=escape or None)
        split = cls(delimiter, [], [])
        with suppress(csv.Error):
            for record in islice(reader, _MOST_RECORDS):
                if _filled(record):
                    split.records.append(record)
                    split.ends.append(reader.line_num)
        return split

    @property
    def width(self) -> int:
        """The commonest. In a tie it is the later rows', as titles come first."""
        widths = Counter(map(len, reversed(self.records))).most_common(1)
        return widths[0][0] if widths else 0

    @property
    def fit(self) -> float:
        """How much of the text it makes a table of."""
        width = self.width
        share = sum(len(each) == width for each in self.records) / max(len(self.records), 1)
        has_stray_quotes = any(each.count('"') % 2 for record in self.records for each in record)
        return share - 0.01 * has_stray_quotes if width > 1 else 0


def _delimited(text: str) -> Layout:
    # In a tie the comma loses, because it is also found in numbers and in prose.
    best = max((_Split.of(text, each) for each in "\t;|,"), key=lambda each: each.fit)
    delimiter = best.delimiter if best.fit >= 0.5 else ","
    edge = re.escape(delimiter)
    single = re.findall(rf"(?m)(?:^|{edge})'[^'\n]*'(?={edge}|\r?$)", text[:20_000])
    quote = "'" if len(single) > 1 and not re.search(rf'(?m)(?:^|{edge})"', text) else '"'
    is_escaped = re.search(rf"\\{quote}(?!{edge}|{quote}|[\r\n]|$)", text)
    split = _Split.of(text, delimiter, quote, "\\" if is_escaped else "")
    titles, doubts = _titles(split), []
    lines = io.StringIO(text, newline="").readlines()[: split.ends[titles - 1] if titles else 0]
    skipped = sum(bool(line.strip()) for line in lines)
    if titles:
        # Rows of bare delimiters between the titles and the header are lines with text too.
        rest = io.StringIO(text, newline="").readlines()[len(lines) : split.ends[titles] - 1]
        skipped += sum(bool(line.strip()) for line in rest if not line.strip(f"{delimiter} \r\n"))
        doubts.append(
            f"What stands above the header is passed over, from {lines[0].strip()[:60]!r}."
        )
    header = _has_header(split.records[titles:])
    if header is None:
        doubts.append("Nothing shows whether the first row is a header. Check that it is.")
    return Layout(
        delimiter=delimiter,
        quote=quote,
        escape="\\" if is_escaped else quote,
        header=header is not False,
        skip_lines=skipped,
        doubts=tuple(doubts),
    )


def _filled(record: list[str]) -> int:
    return sum(bool(each.strip()) for each in record)


def _is_data(value: str) -> bool:
    return len(value) < 40 and bool(_LOOKS_LIKE_DATA.fullmatch(value.strip()))


def _titles(split: _Split) -> int:
    """The sparse records above a header. With no header below them, they are data."""
    width = split.width
    for index, record in enumerate(split.records[:_MOST_TITLES] if width > 1 else ()):
        if _filled(record) > max(width // 2, 1) and len(record) >= width - 1:
            return 0 if _has_header(split.records[index:]) is False else index
    return 0


def _has_header(records: list[list[str]]) -> bool | None:
    if not records:
        return True
    for index, first in enumerate(records[0]):
        below = [each[index] for each in records[1:] if index < len(each) and each[index].strip()]
        if first.strip() and not _is_data(first) and sum(map(_is_data, below)) > len(below) * 0.8:
            return True
    return False if any(map(_is_data, records[0])) else None

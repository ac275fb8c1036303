"""A table in an HTML page, as rows of text."""

import re
from collections.abc import Generator
from itertools import count, takewhile
from typing import Any

from lxml import etree

from runner.formats.json_values import Document
from runner.outbound.messages import HttpFailure, Reply
from runner.outbound.retries import BadStatus
from runner.outbound.urls import Url
from runner.stores.documents.service import ServiceStore
from runner.stores.records import Collection, NoSuchCollection, Page
from runner.stores.web.site import joined
from runner.stores.web_table import FAMILY

_HTML = {"Accept": "text/html"}
_CHARSET = re.compile(r"""(?i)charset\s*=\s*["']?([\w-]+)""")
_WIDEST = 1000
_MOST_CELLS = 10_000_000


class WebTables(ServiceStore):
    family = FAMILY

    def test(self) -> None:
        with self.reporting("connect"):
            try:
                self.call("GET", self.endpoint.url, _HTML)
            except BadStatus as fault:
                # A base URL often has no page of its own.
                if fault.reply.status != 404:
                    raise

    def pages(self, collection: Collection) -> Generator[Page, None, None]:
        stated = collection.dataset.get("index")
        index = stated.integer() if stated.present else 0
        with self.reporting(f"read '{collection.name}'", of_collection=True):
            try:
                url = Url.parse(joined(self.endpoint.url.whole, collection.name))
            except ValueError as error:
                raise HttpFailure(str(error)) from None
            reply = self.call("GET", url, _HTML)
            tables = _tables(reply)
            if index >= len(tables):
                raise NoSuchCollection(
                    f"{self.label}: the page has {len(tables)} tables, and 'index', which counts "
                    f"from 0, is {index}. Tables that a script draws are not seen."
                )
            yield Page(_rows(tables[index]), len(reply.body))


def _tables(reply: Reply) -> list[Any]:
    metas = "".join(re.findall(r"(?i)<meta[^>]*>", reply.body[:4096].decode("latin-1")))
    stated = _CHARSET.search(f"{reply.header('Content-Type')} {metas}")
    charset = stated[1] if stated else "utf-8"
    try:
        # Browsers read that label as Windows-1252.
        text = reply.body.decode("cp1252" if charset.lower() == "iso-8859-1" else charset)
    except (UnicodeError, LookupError):
        raise HttpFailure(f"The page is not valid {charset}.") from None
    root = etree.HTML(text.encode() or b" ", etree.HTMLParser(encoding="utf-8", huge_tree=True))
    if root is None:
        return []
    etree.strip_elements(root, "script", "style", with_tail=False)
    for each in root.iter("br", "p", "div", "li", "td", "th"):
        each.tail = f" {each.tail or ''}"
    return list(root.iter("table"))


def _rows(table: Any) -> list[Document]:
    """A cell that spans is repeated. The first rows that hold only headers name the columns."""
    lines = table.xpath("./tr | ./thead/tr | ./tbody/tr | ./tfoot/tr")
    grid: list[dict[int, str]] = [{} for _ in lines]
    size = 0
    for number, line in enumerate(lines):
        at = 0
        for cell in line.xpath("./td | ./th"):
            at = next(place for place in count(at) if place not in grid[number])
            text = re.sub(r"[ \t\r\n\f]+", " ", cell.xpath("string()")).strip(" ")
            width = min(_span(cell, "colspan") or 1, _WIDEST)
            for row in grid[number : number + (_span(cell, "rowspan") or len(lines))]:
                row.update(dict.fromkeys(range(at, at + width), text))
                if (size := size + width) > _MOST_CELLS:
                    raise HttpFailure(f"The table has over {_MOST_CELLS:,} cells.")
    heads = sum(1 for _ in takewhile(_is_heading, lines))
    names: list[str] = []
    for place in range(max((max(row, default=-1) for row in grid), default=-1) + 1):
        parts = dict.fromkeys(filter(None, (row.get(place) for row in grid[:heads])))
        name = " ".join(parts) or f"Column{place + 1}"
        candidates = (f"{name}{n}" if n > 1 else name for n in count(1))
        names.append(next(each for each in candidates if each not in names))
    return [{name: row.get(at) for at, name in enumerate(names)} for row in grid[heads:] if row]


def _is_heading(line: Any) -> bool:
    return bool(line.getparent().tag == "thead" or not line.xpath("./td"))


def _span(cell: Any, name: str) -> int:
    found = re.match(r"\s*(\d{1,6})", cell.get(name, "1"))
    return int(found[1]) if found else 1

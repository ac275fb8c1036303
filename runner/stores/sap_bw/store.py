"""XML for Analysis: MDX in, and a flat rowset out."""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from typing import Any, BinaryIO
from xml.sax.saxutils import escape

from lxml import etree

from runner.formats.json_values import Document, Int32, Moment, Number, json_text
from runner.outbound.download import start_of
from runner.outbound.messages import HttpFailure, Request
from runner.outbound.retries import BadStatus, with_retries
from runner.stores.documents.service import ServiceStore
from runner.stores.records import Collection, Page
from runner.stores.sap_bw import FAMILY
from runner.stores.sap_bw.rules import mdx_of

_XMLA = "urn:schemas-microsoft-com:xml-analysis"
_ENVELOPE = (
    '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>'
    '<{method} xmlns="{xmlns}">{asked}<Properties><PropertyList><Format>Tabular</Format>'
    "<Content>SchemaData</Content></PropertyList></Properties></{method}></e:Body></e:Envelope>"
)
_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"
_FIELD = "{urn:schemas-microsoft-com:xml-sql}field"
_TIMEOUT = timedelta(hours=1)
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")


def _number(text: str) -> Any:
    """With the digits that the server wrote, whatever type it gives them."""
    plain = re.sub(r"\A(-?)\+?0*(?=\d)", r"\1", text.strip())
    return Number(plain) if _NUMBER.fullmatch(plain) else plain or None


_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("decimal", "double", "float", "integer", "unsignedLong"), _number),
    **dict.fromkeys(("int", "short", "byte", "unsignedShort", "unsignedByte"), Int32),
    **dict.fromkeys(("long", "unsignedInt"), int),
    "boolean": lambda text: text.strip() in ("true", "1"),
    "dateTime": lambda text: text if re.search(r"[-+]\d\d:\d\d$", text) else Moment(text),
}


class SapBwStore(ServiceStore):
    family = FAMILY

    def collections(self) -> list[str]:
        asked = "<RequestType>MDSCHEMA_CUBES</RequestType><Restrictions/>"
        with self.reporting("list its cubes"):
            return sorted(str(each.get("CUBE_NAME")) for each in self._rowset("Discover", asked))

    def pages(self, collection: Collection) -> Generator[Page, None, None]:
        asked = f"<Command><Statement>{escape(mdx_of(collection))}</Statement></Command>"
        with self.reporting("run the query"), closing(self._rowset("Execute", asked)) as rows:
            while page := list(islice(rows, 1000)):
                yield Page(page, len(json_text(page)))

    def _rowset(self, method: str, asked: str) -> Generator[Document, None, None]:
        headers = {"Content-Type": "text/xml; charset=utf-8", "SOAPAction": f'"{_XMLA}:{method}"'}
        envelope = _ENVELOPE.format(method=method, xmlns=_XMLA, asked=asked).encode()
        request = self.signed(Request("POST", self.endpoint.url, headers, envelope, _TIMEOUT))

        def attempt() -> BinaryIO:
            reply, body = self.http.stream(request, follow_redirects=False)
            # SOAP gives a fault the status 500.
            is_xml = "xml" in (reply.header("Content-Type") or "")
            if reply.status == 200 or (reply.status == 500 and is_xml):
                return body
            with body:
                raise BadStatus(replace(reply, body=start_of(body)))

        with with_retries(attempt, self.context.cancel, is_harmless=True) as body:
            try:
                yield from _rows(body)
            except (etree.XMLSyntaxError, ValueError) as error:
                raise HttpFailure(f"The reply cannot be read as a rowset: {error}.") from None


def _rows(body: BinaryIO) -> Iterator[Document]:
    columns: dict[str, tuple[str, str]] = {}
    is_rowset = False
    for _, element in etree.iterparse(body, resolve_entities=False, remove_comments=True):
        name = etree.QName(element)
        if name.localname in ("Fault", "Error") and name.namespace != f"{_XMLA}:rowset":
            said = element.get("Description") or " ".join(" ".join(element.itertext()).split())
            raise HttpFailure(f"The server says: {said[:1000]}")
        if name.localname == "complexType" and element.get("name") == "row":
            for each in element.iter("{*}element"):
                own = each.get("name")
                columns[own] = (each.get(_FIELD) or _decoded(own), each.get("type", ""))
        elif name.namespace == f"{_XMLA}:rowset" and name.localname == "row":
            yield _row(element, columns)
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
        is_rowset |= name.text == f"{{{_XMLA}:rowset}}root"
    if not is_rowset:
        raise HttpFailure("The reply holds no rowset.")


def _row(element: Any, columns: dict[str, tuple[str, str]]) -> Document:
    """An empty cell is left out of its row."""
    row: Document = dict.fromkeys(name for name, _ in columns.values())
    for cell in element:
        own = etree.QName(cell).localname
        name, kind = columns.get(own) or (_decoded(own), "")
        if len(cell):
            raise HttpFailure(f"The cell of {name} holds an error: {' '.join(cell.itertext())}")
        read = _READERS.get(cell.get(f"{_INSTANCE}type", kind).rpartition(":")[2])
        is_null = cell.get(f"{_INSTANCE}nil") in ("true", "1") or (read and not cell.text)
        row[name] = None if is_null else read(cell.text) if read else cell.text or ""
    return row


def _decoded(name: str) -> str:
    return re.sub(r"_x([0-9A-Fa-f]{4})_", lambda found: chr(int(found[1], 16)), name)

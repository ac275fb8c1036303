"""A web service as a store of records."""

import gzip
import hashlib
import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import Any, BinaryIO, cast

from runner.errors import OutcomeUnknown
from runner.formats.encodings import Encoding
from runner.formats.json_objects import LONGEST_OBJECT, JsonReader
from runner.formats.json_values import Document
from runner.outbound.messages import HttpFailure, Interrupted, Reply, charset_of
from runner.outbound.retries import BadStatus, was_turned_away, with_retries
from runner.stores.records import Collection, Page, RecordStore
from runner.stores.web.asking import Ask, merged
from runner.stores.web.paging import Pager
from runner.stores.web.paging_rules import read_rules
from runner.stores.web.rest_settings import PagedRequestKeys, RestSinkKeys, RestSourceKeys
from runner.stores.web.site import Site

_READ_FAULT = "RestSourceCallFailed"
_CLIENT_FAULT = "RestCallFailedWithClientError"
_PAGE_IN_MEMORY = 8 << 20
_JSON = {"Accept": "application/json"}


class RestStore(RecordStore):
    def __init__(self, site: Site) -> None:
        self.site = site
        self.stand_in = site.stand_in
        self._context = site.context
        self._batches = 0

    def test(self) -> None:
        self.site.test()

    def read(self, collection: Collection, *, exact: bool) -> Generator[Page, None, None]:
        older, source = PagedRequestKeys(collection.dataset), RestSourceKeys(collection.side)
        ask = Ask(collection.name).under(older).under(source)
        rules = read_rules(*(PagedRequestKeys.paging.find(each.node) for each in (older, source)))
        with self._reading("make the request"):
            pager = Pager(self.site, replace(ask, headers=merged(ask.headers, _JSON)), rules)
        while True:
            label = f"page {pager.number:,}"
            # The page is set aside whole, so that one which is cut short can be asked for again.
            with tempfile.SpooledTemporaryFile(_PAGE_IN_MEMORY, prefix="headrace-") as spool:
                file = cast(BinaryIO, spool)
                with self._reading(f"read {label}"):
                    reply, digest = self._fetch(pager, file)
                    size = file.tell()
                    if rules.need_body and size > LONGEST_OBJECT:
                        raise HttpFailure(f"It is over {LONGEST_OBJECT >> 20} MB: ask for less.")
                    is_array = _holds_array(file)
                    documents = self._documents(reply, file, label, exact)
                # An array that no rule looks into is streamed, whatever its length.
                held = list(islice(documents, None if rules.need_body else 1))
                body: Any = held if is_array else next(iter(held), {})
                with self._reading(f"go on from {label}"):
                    has_more = pager.advance(reply, body, digest if held else b"")
                yield Page(chain(held, documents), size)
            if not has_more:
                return
            self._pause(source.interval.total_seconds())

    def write(self, collection: Collection, documents: Sequence[str]) -> int:
        sink = RestSinkKeys(collection.side)
        headers = merged(PagedRequestKeys(collection.dataset).headers, sink.headers)
        body = f"[{','.join(documents)}]".encode()
        if sink.http_compression == "gzip":
            body, headers = gzip.compress(body, 6), merged(headers, {"Content-Encoding": "gzip"})
        ask = Ask(collection.name, sink.method, None, headers, sink.timeout or Ask.timeout)
        self._pause(sink.interval.total_seconds() if self._batches else 0)
        self._batches += 1
        doing = f"batch {self._batches:,}"

        def note(fault: HttpFailure) -> None:
            if isinstance(fault, BadStatus):
                self._context.warn(
                    f"Linked service '{self._context.name}': a batch was turned away with "
                    f"{fault.reply.status}, and was sent again."
                )

        try:
            request = replace(self.site.request(ask), body=body)
            with_retries(
                lambda: self.site.deliver(request, documents),
                self._context.cancel,
                is_harmless=False,
                on_retry=note,
            )
        except HttpFailure as fault:
            if _may_have_arrived(fault):
                raise OutcomeUnknown(
                    f"Linked service '{self._context.name}': it is not known whether {doing} was "
                    f"taken, so it was not sent again. {fault.message}"
                ) from None
            code = _CLIENT_FAULT if _is_client_error(fault) else "RestSinkCallFailed"
            raise self.site.failure(code, f"{doing} was not taken. {fault.message}") from None
        self.stand_in = self.site.stand_in
        return len(body)

    def _pause(self, seconds: float) -> None:
        self._context.cancel.pause(0 if self.stand_in else seconds)

    def _fetch(self, pager: Pager, file: BinaryIO) -> tuple[Reply, bytes]:
        def attempt() -> tuple[Reply, bytes]:
            reply, body = self.site.open(pager.request, pager.headers)
            digest = hashlib.sha256()
            with body:
                try:
                    file.seek(0)
                    file.truncate()
                    while block := body.read(1 << 18):
                        digest.update(block)
                        file.write(block)
                except OSError as error:
                    raise HttpFailure(f"It could not be set aside on disk: {error}.") from None
            return reply, digest.digest()

        is_harmless = pager.request.method == "GET"
        return with_retries(attempt, self._context.cancel, is_harmless=is_harmless)

    def _documents(
        self, reply: Reply, file: BinaryIO, page: str, exact: bool
    ) -> Iterator[Document]:
        charset = charset_of(reply.headers)
        try:
            encoding = Encoding() if charset == "utf-8" else Encoding.named(charset)
        except (LookupError, ValueError):
            raise HttpFailure(f"Its charset '{charset[:40]}' is not known.") from None
        label = f"Linked service '{self._context.name}', {page}"
        return JsonReader(file, encoding, label, self._context.warn, exact=exact).objects()

    @contextmanager
    def _reading(self, doing: str) -> Iterator[None]:
        try:
            yield
        except HttpFailure as fault:
            code = _CLIENT_FAULT if _is_client_error(fault) else _READ_FAULT
            raise self.site.failure(code, f"cannot {doing}. {fault.message}") from None


def _holds_array(file: BinaryIO) -> bool:
    file.seek(0)
    start = file.read(4096).lstrip(b" \t\r\n\0\xef\xbb\xbf\xfe\xff")
    file.seek(0)
    return start.startswith(b"[")


def _is_client_error(fault: HttpFailure) -> bool:
    return isinstance(fault, BadStatus) and fault.reply.status // 100 == 4


def _may_have_arrived(fault: HttpFailure) -> bool:
    if not isinstance(fault, BadStatus):
        return isinstance(fault, Interrupted)
    is_refused = _is_client_error(fault) or fault.reply.status in (301, 307, 308)
    return not (is_refused or was_turned_away(fault))

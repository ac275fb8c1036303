"""A web server or its stand-in, as the HTTP and REST stores see it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import BinaryIO

from runner.errors import Failure
from runner.outbound.messages import HttpFailure, Reply, Request
from runner.outbound.urls import Url
from runner.stores.base import StoreContext
from runner.stores.files import FileStore
from runner.stores.web.asking import Ask, merged


class Site(ABC):
    stand_in: str | None = None

    def __init__(self, url: str, context: StoreContext) -> None:
        self.url = url
        self.context = context

    @abstractmethod
    def test(self) -> None: ...

    @abstractmethod
    def open(
        self, request: Request, paging_headers: Mapping[str, str] | None = None
    ) -> tuple[Reply, BinaryIO]:
        """One try, signed in. The caller closes the stream. Raises HttpFailure for a bad status."""

    @abstractmethod
    def deliver(self, request: Request, documents: Sequence[str]) -> None:
        """One try at a request that changes something. `documents` are what its body holds."""

    def fixtures(self) -> FileStore | None:
        """The files that a stand-in answers with."""
        return None

    def request(self, ask: Ask, variables: Mapping[str, str] | None = None) -> Request:
        """It holds no credential of the linked service."""

        def filled(text: str) -> str:
            for placeholder, value in (variables or {}).items():
                text = text.replace(placeholder, value)
            return text

        try:
            url = Url.parse(filled(joined(self.url, ask.relative_url)))
            own = Url.parse(self.url).origin
        except ValueError as error:
            raise HttpFailure(str(error)) from None
        if url.origin != own:
            raise HttpFailure(f"'relativeUrl' leads to {url.origin}, and must stay on {own}.")
        headers = {name: filled(value) for name, value in ask.headers.items()}
        if ask.method == "GET":
            return Request("GET", url, headers, timeout=ask.timeout)
        headers = merged({"Content-Type": "application/json"}, headers)
        return Request(ask.method, url, headers, (ask.body or "").encode(), ask.timeout)

    def missing(self, code: str, request: Request, name: str) -> Failure:
        return self.failure(code, f"there is no '{name}' at {request.url.origin}.")

    def failure(self, code: str, message: str) -> Failure:
        return Failure(code, f"Linked service '{self.context.name}': {message}")

    @contextmanager
    def reporting(self, code: str, doing: str) -> Iterator[None]:
        try:
            yield
        except HttpFailure as fault:
            raise self.failure(code, f"cannot {doing}. {fault.message}") from None


def joined(base: str, relative: str) -> str:
    """One slash stands between the paths, and both queries are kept."""
    relative = relative.strip()
    if re.match(r"(?i)https?://", relative):
        return relative
    if not relative or ("?" in base and (base.endswith(("=", "?", "&")) or relative[0] == "&")):
        return base + relative
    (root, first), (path, second) = (each.partition("?")[::2] for each in (base, relative))
    whole = f"{root.rstrip('/')}/{path.lstrip('/')}" if path else root
    query = "&".join(filter(None, (first, second)))
    return f"{whole}?{query}" if query else whole

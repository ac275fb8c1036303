"""A store of records that is reached by plain HTTP."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any

from runner.errors import Failure
from runner.outbound.messages import HttpFailure, Interrupted, Reply, Request
from runner.outbound.retries import BadStatus, was_turned_away, with_retries
from runner.outbound.urls import Url
from runner.stores.base import StoreContext
from runner.stores.documents.endpoint import Endpoint
from runner.stores.documents.store import DocumentStore
from runner.stores.documents.values import parsed
from runner.stores.records import READ_FAULT, NoSuchCollection
from runner.stores.renewed_token import RenewedToken
from runner.stores.waiting import unless_cancelled

MOST_PAGE_BYTES = 256 << 20
TIMEOUT = timedelta(minutes=5)


class ServiceStore(DocumentStore):
    def __init__(self, endpoint: Endpoint, context: StoreContext) -> None:
        super().__init__(context)
        self.endpoint = endpoint
        self.http = context.http
        self.token = endpoint.identity and RenewedToken(
            endpoint.identity, context, endpoint.resource, endpoint.url
        )
        context.secrets.update(endpoint.headers.values())

    def signed(self, request: Request) -> Request:
        headers = {**request.headers, **self.endpoint.headers}
        if self.token:
            token = unless_cancelled(self.context.cancel, self.token.get_token).token
            headers["Authorization"] = f"Bearer {token}"
        return replace(request, headers=headers)

    def at(self, path: str) -> Url:
        """`path` is escaped already, and may have a query."""
        base = self.endpoint.url
        try:
            return Url.parse(f"{base.origin}{base.path.rstrip('/')}/{path}")
        except ValueError as error:
            raise self.failure(str(error)) from None

    def call(
        self,
        method: str,
        url: Url,
        headers: Mapping[str, str],
        body: bytes | None = None,
        *,
        timeout: timedelta = TIMEOUT,
        check: Callable[[Reply], None] = lambda reply: None,
    ) -> Reply:
        """Only for what may be repeated. Raises HttpFailure, also for a status that is not 2xx."""
        request = Request(method, url, headers, body, timeout, MOST_PAGE_BYTES)
        is_own = url.origin == self.endpoint.url.origin
        was_in_doubt = False

        def attempt() -> Reply:
            # A redirect may lead to a sign-in page, whose 200 would pass for a receipt.
            reply = self.http.send(
                self.signed(request) if is_own else request, follow_redirects=method == "GET"
            )
            if reply.status // 100 != 2:
                raise BadStatus(replace(reply, body=reply.body[:2000]))
            check(reply)
            return reply

        def note(fault: HttpFailure) -> None:
            nonlocal was_in_doubt
            was_in_doubt |= may_have_arrived(fault)

        try:
            return with_retries(attempt, self.context.cancel, is_harmless=True, on_retry=note)
        except HttpFailure as fault:
            raise Interrupted(fault.message) if was_in_doubt else fault from None

    def object_in(self, reply: Reply) -> dict[str, Any]:
        try:
            found = parsed(reply.text())
        except (ValueError, LookupError, RecursionError):
            found = None
        if not isinstance(found, dict):
            kind = reply.header("Content-Type") or "no type"
            raise HttpFailure(f"The reply of {reply.url.origin} is not a JSON object ({kind}).")
        return found

    @contextmanager
    def reporting(self, doing: str, *, of_collection: bool = False) -> Iterator[None]:
        try:
            yield
        except HttpFailure as fault:
            message = f"{self.label}: cannot {doing}. {fault.message}"
            if of_collection and isinstance(fault, BadStatus) and fault.reply.status == 404:
                raise NoSuchCollection(message) from None
            raise Failure(READ_FAULT, message) from None


class Trail:
    """The pages of one read, which must not lead back to one of them."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    @property
    def length(self) -> int:
        return len(self._seen)

    def onward(self, url: Url) -> Url:
        if hash(url) in self._seen:
            raise HttpFailure("It leads to a page that was read already, and so would never end.")
        self._seen.add(hash(url))
        return url


def listed(body: Mapping[str, Any], name: str) -> list[Any]:
    if not isinstance(items := body.get(name), list):
        raise HttpFailure(f"The reply has no list '{name}'.")
    return items


def may_have_arrived(fault: HttpFailure) -> bool:
    if isinstance(fault, BadStatus):
        return fault.reply.status >= 500 and not was_turned_away(fault)
    return isinstance(fault, Interrupted)

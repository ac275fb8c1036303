"""The SDK's client, and its faults as Failures."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TypeVar
from urllib.parse import urlsplit

import requests
from azure.core.credentials import AzureNamedKeyCredential
from azure.core.exceptions import AzureError, HttpResponseError
from azure.storage.blob import BlobServiceClient, ExponentialRetry

from runner.errors import Failure
from runner.stores.addresses import permitted_addresses
from runner.stores.base import StoreContext
from runner.stores.blob.settings import BlobTarget
from runner.stores.waiting import unless_cancelled

T = TypeVar("T")

_ADVICE = {
    "ConditionNotMet": "It changed while it was being read.",
    "InvalidBlockList": "Something else wrote the same blob meanwhile.",
}


class BlobClient:
    def __init__(self, target: BlobTarget, context: StoreContext) -> None:
        self._target = target
        self.context = context
        self._session = requests.Session()
        # With no hook of its own, requests would sign in with what it finds in ~/.netrc.
        self._session.auth = lambda request: request

    @cached_property
    def service(self) -> BlobServiceClient:
        target = self._target
        host = urlsplit(target.endpoint).hostname or ""
        unless_cancelled(self.context.cancel, lambda: permitted_addresses(host, self.context.name))
        return BlobServiceClient(
            target.endpoint,
            target.signature or AzureNamedKeyCredential(target.account, target.key),
            session=self._session,
            # Blob Storage never redirects. Following one would lead past the address guard.
            permit_redirects=False,
            connection_timeout=10,
            read_timeout=60,
            # The SDK's own policy takes over a minute to report a server that is down.
            retry_policy=ExponentialRetry(
                initial_backoff=0,
                increment_base=2,
                retry_total=4,
                retry_connect=1,
                random_jitter_range=1,
            ),
        )

    def call(self, doing: str, request: Callable[[], T]) -> T:
        """Make a request that changes nothing a reader can see, so a cancel need not wait."""
        with self.reporting(doing):
            return unless_cancelled(self.context.cancel, request)

    @contextmanager
    def reporting(self, doing: str) -> Iterator[None]:
        try:
            yield
        except AzureError as error:
            # The SDK's error is dropped because it may quote a URL with its signature.
            raise self.failure(
                f"cannot {doing} at {self._target.endpoint}. {_cause(error)}"
            ) from None

    def failure(self, message: str, code: str = "UserErrorFailedFileOperation") -> Failure:
        return Failure(code, f"Linked service '{self.context.name}': {message}")

    def close(self) -> None:
        self._session.close()


def _cause(error: AzureError) -> str:
    if not isinstance(error, HttpResponseError) or not error.status_code:
        said = re.sub(r"\?\S+|<[^>]*>: ", "", str(error))
        return f"The server cannot be reached: {said}"
    code = getattr(error, "error_code", None)
    code = getattr(code, "value", code) or error.reason
    advice = _ADVICE.get(code or "", "")
    if error.status_code in (401, 403):
        advice = "Check the account key, or the signature's rights and expiry, and any firewall."
    return f"The server answered {error.status_code} ({code}). {advice}".rstrip()

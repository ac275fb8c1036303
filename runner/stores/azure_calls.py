"""What Azure's storage SDKs need alike: safe options, their faults as Failures, ranged reads."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from azure.core.exceptions import AzureError, HttpResponseError

from runner.errors import Failure
from runner.outbound.guarded_pools import GuardedAdapter
from runner.outbound.tls import new_context
from runner.stores.addresses import permitted_addresses
from runner.stores.base import StoreContext
from runner.stores.files import FILE_FAULT, Forbidden, InvalidName
from runner.stores.remote.pieces import RangeReader
from runner.stores.waiting import Callers, unless_cancelled

T = TypeVar("T")

_ADVICE = {
    "ConditionNotMet": "It changed while it was being read.",
    "InvalidBlockList": "Something else wrote the same blob meanwhile.",
    "ShareNotFound": "Check 'fileShare'.",
    "SharingViolation": "Another program has the file open.",
}


class _Session(requests.Session):
    """It reads the environment's proxies once for each host, which spares a sixth of a request."""

    def __init__(self) -> None:
        super().__init__()
        self._merged: dict[str, Any] = {}

    def merge_environment_settings(self, url: Any, *stated: Any, **named: Any) -> Any:
        key = repr((urlsplit(url)[:2], stated, named))
        if key not in self._merged:
            self._merged[key] = super().merge_environment_settings(url, *stated, **named)
        return self._merged[key]


class AzureCalls:
    def __init__(self, endpoint: str, context: StoreContext) -> None:
        self._endpoint = endpoint
        self.context = context
        self._callers = Callers()
        self._session = _Session()
        # With no hook of its own, requests would sign in with what it finds in ~/.netrc.
        self._session.auth = lambda request: request
        ca_file = context.permissions.ca_file
        tls = new_context(True, ca_file) if ca_file else None
        # A copy's threads each keep a connection, and the default is ten.
        self._session.mount("http://", GuardedAdapter(None, pool_maxsize=32))
        self._session.mount("https://", GuardedAdapter(tls, pool_maxsize=32))

    def guarded_options(self, retry_policy: Callable[..., object]) -> dict[str, Any]:
        """Keywords for an SDK's client, once the address is known to be permitted."""
        host = urlsplit(self._endpoint).hostname or ""
        unless_cancelled(self.context.cancel, lambda: permitted_addresses(host, self.context.name))
        return {
            "session": self._session,
            # Azure Storage never redirects. Following one would lead past the address guard.
            "permit_redirects": False,
            "connection_timeout": 10,
            "read_timeout": 60,
            # The SDK's own policy takes over a minute to report a server that is down.
            "retry_policy": retry_policy(
                initial_backoff=0,
                increment_base=2,
                retry_total=4,
                retry_connect=1,
                random_jitter_range=1,
            ),
        }

    def call(self, doing: str, request: Callable[[], T]) -> T:
        """Make a request that changes nothing a reader can see, so a cancel need not wait."""
        with self.reporting(doing):
            return self._callers.unless_cancelled(self.context.cancel, request)

    def ranges(self, path: str, size: int, fetch: Callable[[int, int], bytes]) -> RangeReader:
        def piece(offset: int, length: int) -> bytes:
            return self.call(f"read '{path}'", partial(fetch, offset, length))

        return RangeReader(self.context.cancel, size, piece)

    @contextmanager
    def reporting(self, doing: str) -> Iterator[None]:
        try:
            yield
        except AzureError as error:
            # The SDK's error is dropped because it may quote a URL with its signature.
            failure = self.failure(f"cannot {doing} at {self._endpoint}. {_cause(error)}")
            raise _kind_of(error)(failure.code, failure.message) from None

    def failure(self, message: str, code: str = FILE_FAULT) -> Failure:
        return Failure(code, f"Linked service '{self.context.name}': {message}")

    def close(self) -> None:
        self._callers.close()
        self._session.close()


def code_of(error: HttpResponseError) -> str:
    code = getattr(error, "error_code", None)
    return str(getattr(code, "value", code) or error.reason)


def _kind_of(error: AzureError) -> type[Failure]:
    code = code_of(error) if isinstance(error, HttpResponseError) else ""
    if code in ("InvalidResourceName", "InvalidFileOrDirectoryPathName"):
        return InvalidName
    # Other refusals concern the whole account, not one file.
    return Forbidden if code == "AuthorizationPermissionMismatch" else Failure


def _cause(error: AzureError) -> str:
    if not isinstance(error, HttpResponseError) or not error.status_code:
        said = re.sub(r"\?\S+|<[^>]*>: ", "", str(error))
        return f"The server cannot be reached: {said}"
    advice = _ADVICE.get(code_of(error), "")
    if error.status_code in (401, 403):
        advice = (
            "Check the account key, the signature's rights and expiry, or the identity's role, "
            "and any firewall."
        )
    return f"The server answered {error.status_code} ({code_of(error)}). {advice}".rstrip()

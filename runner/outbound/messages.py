"""A request and its reply."""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.message import Message

from factories.definitions.connection_strings import MASK
from runner.errors import Failure
from runner.outbound.urls import Url

MOST_BYTES = 4 * 1024 * 1024
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECRET_HEADER = re.compile(
    r"(?<!idempotency-)(?<!partition)key$|(?<!continuation-)(?<!continuation)token$"
    r"|(authorization|cookie|secret|signature)$",
    re.IGNORECASE,
)


class HttpFailure(Failure):
    """No usable reply came. An activity gives this its own error code."""

    def __init__(self, message: str) -> None:
        super().__init__("HttpRequestFailed", message)


class Interrupted(HttpFailure):
    """The connection broke or timed out. The server may have acted on the request."""


class NotSent(HttpFailure):
    """No connection was made."""


@dataclass(frozen=True, repr=False)
class ClientCertificate:
    pfx: bytes
    password: str | None


@dataclass(frozen=True, repr=False)
class Request:
    method: str
    url: Url
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    timeout: timedelta = timedelta(minutes=1)
    """For the whole of it: look-up, connection, redirects and the reply's last byte."""
    most_bytes: int = MOST_BYTES
    """Of the reply, once it is decompressed."""
    checks_certificate: bool = True
    certificate: ClientCertificate | None = None
    wants_gzip_file: bool = False
    """Servers often call such a file's own compression its Content-Encoding. Then it is kept."""
    keeps_encoding: bool = False
    """For `send`: the body is given as it came, whatever its Content-Encoding."""

    def secrets(self) -> set[str]:
        values = [v.strip() for name, v in self.headers.items() if _SECRET_HEADER.search(name)]
        # What follows "Bearer" or "Basic" may be quoted alone.
        found = {*values, *(value.rpartition(" ")[2] for value in values)}
        return self.url.secrets() | (found - {"", MASK})


@dataclass(frozen=True, repr=False)
class Reply:
    url: Url
    """Who answered, after any redirects."""
    status: int
    reason: str
    headers: Mapping[str, str]
    body: bytes

    def header(self, name: str) -> str | None:
        return header_of(self.headers, name)

    def text(self, errors: str = "strict") -> str:
        """Raises UnicodeError, or LookupError for a charset that does not exist."""
        return self.body.decode(charset_of(self.headers), errors).removeprefix("\ufeff")

    def location(self) -> Url | None:
        location = self.header("Location")
        return self.link(location, "Location") if location else None

    def link(self, written: str, what: str) -> Url:
        """An address that this reply gave."""
        try:
            target = self.url.join(written)
        except ValueError as error:
            raise HttpFailure(f"{self.url.origin} gave a bad {what}. {error}") from None
        if (self.url.scheme, target.scheme) == ("https", "http"):
            raise HttpFailure(
                f"{self.url.origin} pointed to {target.origin}, which is not encrypted."
            )
        return target

    def retry_after(self) -> timedelta | None:
        value = (self.header("Retry-After") or "").strip()
        if re.fullmatch(r"[0-9]{1,9}", value):
            return timedelta(seconds=int(value))
        # By the server's own clock, if it gives that, since ours may differ.
        then, now = moment_of(value), moment_of(self.header("Date") or "")
        return then - (now or datetime.now(UTC)) if then else None


def header_of(headers: Mapping[str, str], name: str) -> str | None:
    return next((value for key, value in headers.items() if key.lower() == name.lower()), None)


def with_header(headers: Mapping[str, str], name: str, value: str | None) -> dict[str, str]:
    """A copy in which that header has this value, or is absent."""
    others = {key: each for key, each in headers.items() if key.lower() != name.lower()}
    return others if value is None else {**others, name: value}


def basic_authorization(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


def charset_of(headers: Mapping[str, str]) -> str:
    message = Message()
    message["Content-Type"] = header_of(headers, "Content-Type") or ""
    return message.get_content_charset() or "utf-8"


def check_header(name: str, value: str) -> None:
    """Raises ValueError for a header that could pass for two, or for a second request."""
    if not _HEADER_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not a header's name: use letters, digits and hyphens.")
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value):
        raise ValueError(f"The header '{name}' holds a line break or another control character.")
    if name.lower() == "transfer-encoding":
        raise ValueError(f"The header '{name}' cannot be set: the body is sent with its length.")


def moment_of(text: str) -> datetime | None:
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None

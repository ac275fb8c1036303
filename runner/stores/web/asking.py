"""What a dataset, a source or a sink says of its request."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, TypeVar

from factories.definitions.fields import Field, Settings, choice, timespan
from factories.definitions.node import Node
from runner.formats.json_values import json_text
from runner.outbound.messages import check_header, with_header

T = TypeVar("T")


@dataclass(frozen=True, repr=False)
class Ask:
    relative_url: str = ""
    method: str = "GET"
    body: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    timeout: timedelta = timedelta(seconds=100)

    def under(self, settings: "RequestKeys") -> "Ask":
        """With what those settings state on top."""
        return replace(
            self,
            method=settings.method or self.method,
            body=settings.body or self.body,
            headers=merged(self.headers, settings.headers),
            timeout=settings.timeout or self.timeout,
        )


def merged(*layers: Mapping[str, str]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for layer in layers:
        for name, value in layer.items():
            headers = with_header(headers, name, value)
    return headers


def _headers(node: Node) -> dict[str, str]:
    """REST has them as an object, and HTTP as lines of text."""
    if isinstance(node.value, dict) and not node.is_a("SecureString"):
        headers = {name: value.text() for name, value in node.members().items() if value.present}
    else:
        lines = [line.partition(":") for line in re.split(r"[\r\n]+", node.text()) if line.strip()]
        if not all(colon for _, colon, _ in lines):
            raise node.error("Each line of 'additionalHeaders' must be like 'Name: value'.")
        headers = {name.strip(): value.strip() for name, _, value in lines}
    try:
        for name, value in headers.items():
            check_header(name, value)
    except ValueError as error:
        raise node.error(str(error)) from None
    return headers


def _body(node: Node) -> str:
    is_json = isinstance(node.value, list) or (
        isinstance(node.value, dict) and not node.is_a("SecureString")
    )
    return json_text(node.value) if is_json else node.text()


def _blank_is_absent(key: Field[T]) -> Field[T | None]:
    def convert(node: Node) -> Any:
        return None if node.value == "" else key.convert(node)

    return replace(key, convert=convert).optional()


HEADERS = Field(
    "additionalHeaders", "More headers: an object, or lines of 'Name: value'.", "any", _headers
).default({})
TIMEOUT = _blank_is_absent(
    timespan("httpRequestTimeout", "For a reply to begin, and for any silence in it: 00:01:40.")
).also("requestTimeout")


class RequestKeys(Settings):
    method = _blank_is_absent(choice("requestMethod", "GET if left out.", "GET", "POST"))
    body = Field("requestBody", "What a POST sends.", "text", _body).optional()
    headers = HEADERS
    timeout = TIMEOUT

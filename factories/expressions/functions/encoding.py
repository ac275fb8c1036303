"""Base64, data URIs and URI escapes. Text is UTF-8."""

import base64
from urllib.parse import quote, unquote_to_bytes

from factories.definitions.node import Json, JsonObject
from factories.expressions.errors import ExpressionError
from factories.expressions.functions.base import function
from factories.expressions.limits import ITEM_SIZE, check_size
from factories.expressions.values import binary, content_of, from_base64, text_of

Content = str | list[Json] | JsonObject


def _bytes(value: Content) -> bytes:
    content = content_of(value)
    return text_of(value).encode(errors="replace") if content is None else content


@function("base64")
def to_base64(value: Content) -> str:
    return base64.b64encode(_bytes(value)).decode()


@function("base64ToString", "decodeBase64")
def base64_to_string(text: str) -> str:
    return from_base64(text).decode(errors="replace")


@function("base64ToBinary")
def base64_to_binary(text: str) -> Json:
    return binary(from_base64(text))


@function("binary")
def to_binary(value: Content) -> Json:
    return binary(_bytes(value))


@function("dataUri")
def data_uri(value: Content) -> str:
    content_type: Json = "text/plain;charset=utf-8"
    if not isinstance(value, str):
        stated = value.get("$content-type") if isinstance(value, dict) else None
        content_type = stated or "application/json;charset=utf-8"
    return f"data:{content_type};base64,{to_base64(value)}"


@function("dataUriToString")
def data_uri_to_string(uri: str) -> str:
    return text_of(data_uri_to_binary(uri))


@function("dataUriToBinary", "decodeDataUri")
def data_uri_to_binary(uri: str) -> Json:
    head, comma, data = uri.partition(",")
    if not comma or not head.lower().startswith("data:"):
        raise ExpressionError("this is not a data URI, such as 'data:,text'", argument=0)
    content_type = head[len("data:") :]
    if content_type.lower().endswith(";base64"):
        return binary(from_base64(data), content_type[: -len(";base64")] or "text/plain")
    return binary(_unescaped(data), content_type or "text/plain")


@function("uriComponent", "encodeUriComponent")
def uri_component(text: str) -> str:
    content = _bytes(text)
    check_size(3 * len(content))
    return quote(content, safe="")


@function("uriComponentToString", "decodeUriComponent")
def uri_component_to_string(text: str) -> str:
    return _unescaped(text.replace("+", " ")).decode(errors="replace")


@function("uriComponentToBinary")
def uri_component_to_binary(text: str) -> Json:
    return binary(_unescaped(text.replace("+", " ")))


def _unescaped(text: str) -> bytes:
    check_size(ITEM_SIZE * text.count("%"))
    return unquote_to_bytes(_bytes(text))

"""What the activities that call a URL share: headers, a body, and the shape of the output."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from factories.definitions.connection_strings import MASK
from factories.definitions.fields import Field, Settings, raw
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.policies import RunPolicy
from factories.definitions.views import Activity
from factories.expressions.errors import ExpressionError
from factories.expressions.lenient_json import read_json
from factories.expressions.values import text_of
from runner.activities.base import Outcome, WorkContext, adf_error
from runner.errors import Failure
from runner.outbound.messages import (
    HttpFailure,
    Reply,
    Request,
    charset_of,
    check_header,
    header_of,
)
from runner.outbound.urls import Url

WEB_FAULT = "2108"
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_TOKENS = ("access_token", "refresh_token", "id_token")
_MOST_QUOTED = 2000


def _headers(node: Node) -> dict[str, str]:
    headers = {}
    for name, member in node.members().items():
        value = member.value
        text = member.text() if isinstance(value, dict | list) else text_of(value)
        try:
            check_header(name, text)
        except ValueError as error:
            raise member.error(str(error)) from None
        headers[name] = text
    return headers


class CallSettings(Settings):
    headers = Field("headers", "Names and values.", "object", _headers).default({})
    body = raw("body", "Text is sent as it is, and anything else as JSON.")

    def body_object(self, why: str) -> JsonObject:
        """For a body that is added to."""
        value = _unwrapped(self.body)
        if isinstance(value, str):
            value = json_object(value) if value.strip() else {}
        elif value is None:
            value = {}
        if not isinstance(value, dict):
            raise self.body.error(f"'body' must be a JSON object, {why}.")
        return value

    def request(self, method: str, url: Url, added: JsonObject | None = None) -> Request:
        """`added` goes into the body."""
        headers = dict(self.headers)
        for name in (name for name, value in headers.items() if MASK in value):
            raise self.node.get("headers").error(
                f"The header '{name}' holds the mask {MASK}, which an export leaves for a secret."
            )
        body = _unwrapped(self.body)
        if added:
            body = self.body_object(f"so that it can take '{next(iter(added))}'") | added
        if method == "GET" or body in (None, ""):
            return Request(method, url, headers)
        if header_of(headers, "Content-Type") is None:
            headers["Content-Type"] = "application/json; charset=utf-8"
        text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        charset = charset_of(headers)
        try:
            return Request(method, url, headers, text.encode(charset))
        except (UnicodeError, LookupError):
            raise self.body.error(f"The body cannot be written in '{charset}'.") from None


def _unwrapped(body: Node) -> Json:
    return body.text() if body.is_a("SecureString") else body.value


def json_object(text: str) -> JsonObject | None:
    with suppress(ExpressionError):
        if text.lstrip().startswith("{") and isinstance(value := read_json(text), dict):
            return value
    return None


@contextmanager
def failing_as(code: str) -> Iterator[None]:
    try:
        yield
    except HttpFailure as failure:
        raise Failure(code, failure.message) from None


def send(request: Request, context: WorkContext) -> Reply:
    if request.method != "GET":
        context.about_to_commit({"request": f"{request.method} {request.url.origin}"})
    return context.connector.http.send(request)


def outcome_of(reply: Reply, code: str, activity: Activity, context: WorkContext) -> Outcome:
    if location := reply.header("Location"):
        with suppress(ValueError):
            context.connector.secrets.update(reply.url.join(location).secrets())
    answered = f"{reply.url.origin} answered {reply.status} {reply.reason}".rstrip()
    # A redirect that is left here had nowhere to go, so the request was not carried out.
    if reply.status >= 300 and reply.status != 304:
        try:
            text = reply.text(errors="replace")
        except (UnicodeError, LookupError):
            text = reply.body.decode(errors="replace")
        quoted = context.connector.without_secrets(text).strip()[:_MOST_QUOTED]
        is_secure = RunPolicy(activity.node.get("policy")).secure_output
        message = f"{answered}: {quoted}" if quoted and not is_secure else f"{answered}."
        return Outcome(_output(reply, text), adf_error(code, message, activity.name))
    try:
        output = _output(reply, reply.text())
    except (UnicodeError, LookupError):
        message = f"{answered}, with a body that is not text in '{charset_of(reply.headers)}'."
        # The request itself went through, and must not be repeated.
        return Outcome(_output(reply, ""), adf_error(code, message, activity.name), may_retry=False)
    keep_secret(output, _TOKENS, context)
    return Outcome(output)


def keep_secret(output: JsonObject, keys: tuple[str, ...], context: WorkContext) -> None:
    values = (output.get(key) for key in keys)
    context.connector.secrets.update(each for each in values if each and isinstance(each, str))


def _output(reply: Reply, text: str) -> JsonObject:
    parsed = json_object(text)
    return {
        **({"Response": text} if parsed is None else parsed),
        "ADFWebActivityResponseHeaders": {**reply.headers},
        "ADFHttpStatusCodeInResponse": str(reply.status),
    }

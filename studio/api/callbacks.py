"""Where a WebHook activity's endpoint reports back. The token in the address is its only proof."""

from django.http import HttpRequest, HttpResponse

from runner.engine import callbacks
from studio.api.calls import ApiError, not_found, read_body


def receive(request: HttpRequest, token: str) -> HttpResponse:
    body = read_body(request)
    if len(request.body) > callbacks.LARGEST_BODY:
        raise ApiError(413, "RequestTooLarge", "A callback's body may hold 4 MB.")
    if not callbacks.receive(token, body):
        raise not_found("No activity waits for this callback. It may have been used, or timed out.")
    return HttpResponse()

"""Where Event Grid, or any program, posts events. A key is the sender's proof."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from factories.definitions.errors import Place
from factories.definitions.json_text import decode, parse_value
from factories.definitions.node import Node
from factories.environments.stored import current_environment
from runner.scheduling.triggers.events import Event, deliver, factory_of_key
from studio.api.calls import ApiError, reading_body

LARGEST_BODY = 2**20
"""Event Grid's own limit."""

_HANDSHAKE = "Microsoft.EventGrid.SubscriptionValidationEvent"


def receive(request: HttpRequest, name: str, topic: str = "") -> HttpResponse:
    key = request.headers.get("aeg-sas-key") or request.GET.get("key", "")
    factory = factory_of_key(key, current_environment())
    if factory is None or factory.key != name.lower():
        raise ApiError(401, "Unauthorized", "This needs one of the factory's event keys.")
    # All are read before any fires, so that a refused delivery has done nothing.
    events = [Event.at(node, topic) for node in _nodes(request)]
    if events and events[0].type_name == _HANDSHAKE:
        code = events[0].node.get("data").get("validationCode").text()
        return JsonResponse({"validationResponse": code})
    made = sum(deliver(factory, current_environment(), event) for event in events)
    return JsonResponse({"triggerRuns": made})


def _nodes(request: HttpRequest) -> list[Node]:
    if len(request.body) > LARGEST_BODY:
        raise ApiError(413, "RequestTooLarge", "A delivery of events may hold 1 MB.")
    with reading_body():
        body = Node(parse_value(decode(request.body)), Place("The body"))
    return body.items() if isinstance(body.value, list) else [body]

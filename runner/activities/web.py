"""The Web activity."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from factories.definitions.editing import with_texts
from factories.definitions.errors import DefinitionError
from factories.definitions.fields import choice, flag, no_effect, raw, section, timespan
from factories.definitions.masking import mask
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import Kind, Reference, Resource
from factories.definitions.views import Activity, Typed
from runner.activities.base import Outcome, Pause, WorkContext, WorkerActivityType, completed
from runner.activities.web_call import (
    METHODS,
    WEB_FAULT,
    CallSettings,
    failing_as,
    keep_secret,
    outcome_of,
    send,
)
from runner.activities.web_sign_in import Authentication, signed
from runner.activities.web_vault import answer_from, answer_locally
from runner.outbound.client import fetching
from runner.outbound.messages import HttpFailure, Reply, Request
from runner.outbound.urls import Url
from runner.stores.key_vault.service import is_vault
from runner.stores.key_vault.stand_in import SECRETS_FILE
from runner.stores.services import address, url_at

POLL_INTERVAL = timedelta(seconds=10)
MOST_MISSED_POLLS = 5
_SECOND = timedelta(seconds=1)
_LONGEST_REQUEST = timedelta(minutes=10)
_BUSY = (408, 429, 502, 503, 504)


class WebSettings(CallSettings):
    url = address("url", "What to call.")
    method = choice("method", "A GET sends no body.", *METHODS)
    authentication = section("authentication", "How to sign in.", Authentication)
    timeout = timespan(
        "httpRequestTimeout", "The limit for one request and its reply, up to 10 minutes."
    ).default(timedelta(minutes=1))
    takes_202 = flag("turnOffAsync", "Take a 202 as the reply, and do not poll.").default(False)
    trusts_anyone = flag("disableCertValidation", "Accept any certificate.").default(False)
    datasets = raw("datasets", "References to add to the body, with their secrets masked.")
    linked_services = raw("linkedServices", "As 'datasets'.")
    connect_via = no_effect("connectVia", "In a cluster, the runtime whose workers make the call.")

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        if not found and not _SECOND <= self.timeout <= _LONGEST_REQUEST:
            yield self.node.get("httpRequestTimeout").error(
                "'httpRequestTimeout' must be from 00:00:01 to 00:10:00."
            )


def run_web(activity: Activity, context: WorkContext) -> Outcome | Pause:
    settings = WEB.read(activity)
    url, local = url_at(settings.node.get("url")), context.connector.local
    request = replace(
        settings.request(settings.method, url, _passed_on(settings, context)),
        timeout=settings.timeout,
        checks_certificate=not settings.trusts_anyone,
    )
    extras: JsonObject = {}
    reply: Reply | Pause
    with failing_as(WEB_FAULT):
        if local and is_vault(url):
            reply, extras = answer_locally(request, local), {"standIns": {"vault": SECRETS_FILE}}
        elif supplied := answer_from(context.connector.environment, request):
            reply = supplied
        elif own := context.answer_for_azure(request):
            reply, extras = own, {"standIns": {"management": "Headrace"}}
        elif context.state:
            reply = _poll(request, settings, context)
        else:
            reply = send(signed(request, settings.authentication, context.connector), context)
            if reply.status == 202 and not settings.takes_202 and (target := reply.location()):
                reply = _pause(target, reply)
    if isinstance(reply, Pause):
        return reply
    outcome = outcome_of(reply, WEB_FAULT, activity, context)
    if _calls_a_vault(url, settings):
        keep_secret(outcome.output, ("value",), context)
    return completed(replace(outcome, output=outcome.output | extras), context)


def _poll(first: Request, settings: WebSettings, context: WorkContext) -> Reply | Pause:
    """A few polls may go wrong: to fail at once could make a retry start the work again."""
    state = Node(context.state, settings.node.place)
    target, missed = Url.parse(state.get("poll").text()), state.get("missed").integer() + 1
    context.connector.secrets.update(first.secrets())
    request = fetching(first, target)
    if target.origin == first.url.origin:
        request = signed(request, settings.authentication, context.connector)
    try:
        reply = context.connector.http.send(request)
    except HttpFailure:
        if missed >= MOST_MISSED_POLLS:
            raise
        return _pause(target, None, missed)
    if reply.status == 202:
        return _pause(reply.location() or target, reply)
    is_busy = reply.status in _BUSY and missed < MOST_MISSED_POLLS
    return _pause(target, reply, missed) if is_busy else reply


def _pause(target: Url, reply: Reply | None, missed: int = 0) -> Pause:
    asked = reply.retry_after() if reply else None
    length = POLL_INTERVAL if asked is None else max(asked, _SECOND)
    return Pause(length, {"poll": target.whole, "missed": missed})


def _calls_a_vault(url: Url, settings: WebSettings) -> bool:
    with suppress(ValueError):
        return is_vault(url) or is_vault(Url.parse(settings.authentication.resource or ""))
    return False


def _passed_on(settings: WebSettings, context: WorkContext) -> JsonObject:
    """ADF sends their secrets too. Here an author could read any stored secret that way."""
    if settings.method == "GET":
        return {}
    datasets = [
        _masked(Kind.DATASET, dataset, context)
        for node in settings.datasets.items()
        for dataset in context.datasets(Reference(Kind.DATASET, node))
    ]
    references = [Reference(Kind.LINKED_SERVICE, node) for node in settings.linked_services.items()]
    services = [_masked(each.kind, context.connector.service(each), context) for each in references]
    lists = {"datasets": datasets, "linkedServices": services}
    return {key: documents for key, documents in lists.items() if documents}


def _masked(kind: Kind, typed: Typed, context: WorkContext) -> Json:
    document: JsonObject = {"name": typed.name, "properties": typed.node.value}
    declared = mask(Resource(kind, typed.name, document), context.catalog).document
    # A secret that came in as a parameter may stand under any name.
    masked = with_texts(declared, context.connector.without_secrets)
    if masked != document:
        context.warn(f"The {kind.label} '{typed.name}' was sent with its secrets masked.")
    return masked


WEB = WorkerActivityType(
    names=("WebActivity",),
    label="Web",
    help="Calls a URL. A reply that is a JSON object becomes the output.",
    settings=WebSettings,
    templates={
        2: {
            "type": "WebActivity",
            "typeProperties": {"url": "https://example.com/", "method": "GET"},
        }
    },
    run=run_web,
)

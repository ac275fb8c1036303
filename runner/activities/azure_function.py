"""The Azure Function activity, and the linked service of its function app."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from factories.definitions.connection_strings import MASK
from factories.definitions.fields import Settings, choice, no_effect, raw, text
from factories.definitions.resources import Kind, Reference
from factories.definitions.views import Activity, LinkedService
from runner.activities.base import Outcome, WorkContext, WorkerActivityType, completed
from runner.activities.web_call import (
    METHODS,
    CallSettings,
    failing_as,
    outcome_of,
    send,
)
from runner.activities.web_sign_in import MANAGED_IDENTITY, with_factory_token
from runner.errors import Failure
from runner.outbound.messages import Request, with_header
from runner.outbound.urls import Url
from runner.stores.opening import Connector
from runner.stores.services import ServiceType, address, url_at
from runner.stores.sign_in import secret

FUNCTION_FAULT = "3608"
_TIMEOUT = timedelta(seconds=230)


class FunctionAppSettings(Settings):
    url = address("functionAppUrl", "Such as `https://myapp.azurewebsites.net`.")
    key = secret("functionKey", "Sent as the header `x-functions-key`.")
    authentication = choice(
        "authentication", "Whether a token is sent too.", "Anonymous", *MANAGED_IDENTITY
    ).default("Anonymous")
    resource = text("resourceId", "What the token is for.").optional()
    credential = raw("credential", "A user-assigned managed identity to sign in with.")
    encrypted_credential = no_effect("encryptedCredential", "Only Azure can read it.")

    @property
    def root(self) -> Url:
        return url_at(self.node.get("functionAppUrl"))

    def signed(self, request: Request, connector: Connector) -> Request:
        if self.key and self.key != MASK:
            request = replace(
                request, headers=with_header(request.headers, "x-functions-key", self.key)
            )
        # The function host on a developer's machine asks for no key.
        elif self.key and not connector.local:
            raise self.node.get("functionKey").error(
                f"The key is the mask {MASK}, which an export leaves in its place."
            )
        if self.authentication not in MANAGED_IDENTITY:
            return request
        resource = self.node.get("resourceId").text()
        return with_factory_token(request, resource, self.credential, connector)


class FunctionSettings(CallSettings):
    function_name = text("functionName", "What follows `/api/`. It may hold a route and a query.")
    method = choice("method", "A GET sends no body.", *METHODS, "HEAD", "OPTIONS")


def called_url(activity: Activity, evaluate: Callable[[Reference], LinkedService]) -> str | None:
    """Of any evaluated activity, as a mock's `url` sees it. No secret is read for it."""
    settings = activity.type_properties
    if not activity.node.is_a("AzureFunctionActivity"):
        return settings.get("url").text() if settings.get("url").present else None
    app = evaluate(Reference(Kind.LINKED_SERVICE, activity.node.get("linkedServiceName")))
    root = app.type_properties.get("functionAppUrl").text()
    return function_url(root, settings.get("functionName").text())


def function_url(root: str, name: str) -> str:
    return f"{root.rstrip('/')}/api/{name.lstrip('/')}"


def run_function(activity: Activity, context: WorkContext) -> Outcome:
    settings, connector = AZURE_FUNCTION.read(activity), context.connector
    app = FUNCTION_APP.for_activity(activity, connector)
    root = app.root
    try:
        url = Url.parse(function_url(root.origin + root.path, settings.function_name))
    except ValueError as error:
        raise settings.node.get("functionName").error(str(error)) from None
    connector.http.check_reach(url)
    request = replace(settings.request(settings.method, url), timeout=_TIMEOUT)
    with failing_as(FUNCTION_FAULT):
        reply = send(app.signed(request, connector), context)
    if reply.status == 401 and not app.key and app.node.get("encryptedCredential").value:
        context.warn("No key was sent: only Azure can read 'encryptedCredential'.")
    return completed(outcome_of(reply, FUNCTION_FAULT, activity, context), context)


def _test(service: LinkedService, connector: Connector) -> str:
    app = FUNCTION_APP.read(service)
    request = Request("GET", replace(app.root, target="/"), timeout=timedelta(seconds=30))
    connector.http.check_reach(request.url)
    reply = connector.http.send(app.signed(request, connector), follow_redirects=False)
    answered = f"{request.url.origin} answered {reply.status} {reply.reason}".rstrip()
    if reply.status >= 500:
        raise Failure(FUNCTION_FAULT, f"{answered}.")
    return f"{answered}. No function was called, so the key is untried."


FUNCTION_APP = ServiceType(
    names=("AzureFunction",),
    label="Azure Function app",
    help="The app that an Azure Function activity calls.",
    settings=FunctionAppSettings,
    templates={
        2: {
            "type": "AzureFunction",
            "typeProperties": {"functionAppUrl": "http://localhost:7071", "functionKey": ""},
        }
    },
    test=_test,
)


AZURE_FUNCTION = WorkerActivityType(
    names=("AzureFunctionActivity",),
    label="Azure Function",
    help="Calls a function over HTTP. A reply that is a JSON object becomes the output.",
    settings=FunctionSettings,
    templates={
        2: {
            "type": "AzureFunctionActivity",
            "linkedServiceName": {"referenceName": "FunctionApp", "type": "LinkedServiceReference"},
            "typeProperties": {"functionName": "MyFunction", "method": "POST", "body": {}},
        }
    },
    service=FUNCTION_APP,
    run=run_function,
)

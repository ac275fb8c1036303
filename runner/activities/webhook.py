"""The WebHook activity: it calls a URL, then waits to be called back."""

from datetime import timedelta

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.fields import choice, flag, section, timespan
from factories.definitions.node import JsonObject, Node
from factories.definitions.times import format_timespan
from factories.definitions.views import Activity
from factories.expressions.values import text_of
from runner.activities.base import Outcome, Pause, WorkContext, WorkerActivityType, adf_error
from runner.activities.web_call import WEB_FAULT, CallSettings, failing_as, outcome_of, send
from runner.activities.web_sign_in import Authentication, signed
from runner.stores.services import address, url_at

_STATUS_NAMES = {"ok": 200, "created": 201, "accepted": 202, "nocontent": 204}


class WebHookSettings(CallSettings):
    url = address("url", "What to call. The body gains `callBackUri`.")
    method = choice("method", "The only one.", "POST").default("POST")
    authentication = section("authentication", "How to sign in.", Authentication)
    timeout = timespan("timeout", "How long to wait for the callback.").default(
        timedelta(minutes=10)
    )
    reports_status = flag(
        "reportStatusOnCallBack", "The callback gives `Output`, `Error` and `StatusCode`."
    ).default(False)


def run_webhook(activity: Activity, context: WorkContext) -> Outcome | Pause:
    settings = WEBHOOK.read(activity)
    if not context.state:
        return _call(activity, settings, context) or _wait(settings, context)
    if context.callback is not None:
        body = Node(context.callback, Place("the callback"))
        return _reported(body, activity.name) if settings.reports_status else Outcome(_output(body))
    if context.elapsed() < settings.timeout:
        return _wait(settings, context)
    message = f"No callback came within {format_timespan(settings.timeout)}."
    return Outcome(error=adf_error("ActionTimedOut", message, activity.name), timed_out=True)


def _call(activity: Activity, settings: WebHookSettings, context: WorkContext) -> Outcome | None:
    """The failure, if the call was not taken."""
    url = url_at(settings.node.get("url"))
    context.connector.http.check_reach(url)
    request = settings.request("POST", url, {"callBackUri": context.callback_url()})
    with failing_as(WEB_FAULT):
        reply = send(signed(request, settings.authentication, context.connector), context)
    return outcome_of(reply, WEB_FAULT, activity, context) if reply.status >= 300 else None


def _wait(settings: WebHookSettings, context: WorkContext) -> Pause:
    return Pause(max(settings.timeout - context.elapsed(), timedelta()), {"called": True})


def _output(node: Node) -> JsonObject:
    if isinstance(node.value, dict):
        return node.value
    return {"Response": node.value} if node.present else {}


def _reported(body: Node, target: str) -> Outcome:
    try:
        output, error, status = _output(body.get("Output")), body.get("Error"), _status(body)
    except DefinitionError as fault:
        message = f"The callback does not say how the work went. {fault.message}"
        return Outcome(_output(body), adf_error(WEB_FAULT, message, target))
    if status < 400:
        return Outcome(output)
    if isinstance(error.value, dict):
        code, message = (text_of(error.get(name).value) for name in ("ErrorCode", "Message"))
    else:
        code, message = "", text_of(error.value)
    message = message or f"The callback reported the status {status}."
    return Outcome(output, adf_error(code or str(status), message, target))


def _status(body: Node) -> int:
    node = body.get("StatusCode")
    if not node.present:
        return 500 if body.get("Error").value else 200
    # PowerShell and .NET may write a status by its name.
    return _STATUS_NAMES.get(str(node.value).lower()) or node.integer()


WEBHOOK = WorkerActivityType(
    names=("WebHook",),
    label="WebHook",
    help="Calls a URL and waits to be called back, without holding a worker.",
    settings=WebHookSettings,
    templates={
        2: {
            "type": "WebHook",
            "typeProperties": {"url": "https://example.com/", "method": "POST", "body": {}},
        }
    },
    run=run_webhook,
    keeps_own_timeout=True,
)

"""The Fail activity."""

from factories.definitions.fields import Settings, raw
from factories.definitions.views import Activity
from factories.expressions.values import text_of
from runner.activities.base import Outcome, adf_error
from runner.activities.control import ControlActivityType, Controls


class FailSettings(Settings):
    message = raw("message", "The error's message.")
    error_code = raw("errorCode", "The error's code, as text.")


def fail(activity: Activity, settings: FailSettings, controls: Controls) -> Outcome:
    message, code = text_of(settings.message.value), settings.error_code.value
    message = message if message.strip() else "The Fail activity gave no message."
    code = code if isinstance(code, str) and code.strip() else "ErrorCodeNotString"
    return Outcome({"message": message, "errorCode": code}, adf_error(code, message, activity.name))


FAIL = ControlActivityType(
    names=("Fail",),
    label="Fail",
    help="Fails, with a message and a code of your own.",
    settings=FailSettings,
    templates={
        2: {"type": "Fail", "typeProperties": {"message": "Why it failed", "errorCode": "1"}}
    },
    run=fail,
)

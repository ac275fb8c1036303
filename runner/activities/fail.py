"""The Fail activity."""

from factories.definitions.fields import Settings, text
from factories.definitions.views import Activity
from runner.activities.base import ControlActivityType, Outcome, adf_error


class FailSettings(Settings):
    message = text("message", "The error's message.").default("")
    error_code = text("errorCode", "The error's code.").default("")


def fail(activity: Activity, settings: FailSettings) -> Outcome:
    message = settings.message if settings.message.strip() else "The Fail activity gave no message."
    code = settings.error_code if settings.error_code.strip() else "ErrorCodeNotString"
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

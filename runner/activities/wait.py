"""The Wait activity."""

from datetime import timedelta

from factories.definitions.fields import Settings, integer
from runner.activities.control import ControlActivityType


class WaitSettings(Settings):
    seconds = integer("waitTimeInSeconds", "How long to wait.", most=2**31 - 1)


WAIT = ControlActivityType(
    names=("Wait",),
    label="Wait",
    help="Waits for a time, without holding a worker.",
    settings=WaitSettings,
    templates={2: {"type": "Wait", "typeProperties": {"waitTimeInSeconds": 1}}},
    run=lambda activity, settings, controls: timedelta(seconds=settings.seconds),
)

"""The Until activity."""

from datetime import timedelta

from factories.definitions.fields import Settings, raw, timespan
from runner.activities.control import MOST_ITERATIONS, Bodies, ControlActivityType, expression


class UntilSettings(Settings):
    condition = raw("expression", "Tested after each iteration. True ends the loop.")
    activities = raw("activities", "What each iteration runs.")
    timeout = timespan("timeout", "Fails the loop.").default(timedelta(days=7))


UNTIL = ControlActivityType(
    names=("Until",),
    label="Until",
    help="Runs its activities until a condition holds. A failed iteration does not stop it.",
    settings=UntilSettings,
    templates={
        2: {
            "type": "Until",
            "typeProperties": {"expression": expression("@true"), "activities": []},
        }
    },
    evaluates_later=("expression",),
    run=lambda activity, settings, controls: Bodies(
        settings.activities,
        MOST_ITERATIONS,
        until_key="expression",
        timeout=settings.timeout or None,
    ),
)

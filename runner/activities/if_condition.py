"""The IfCondition activity."""

from factories.definitions.fields import Settings, raw
from factories.definitions.views import Activity
from runner.activities.control import Bodies, ControlActivityType, Controls, boolean, expression


class IfSettings(Settings):
    condition = raw("expression", "True or false.")
    if_true = raw("ifTrueActivities", "What runs if it is true.")
    if_false = raw("ifFalseActivities", "What runs if it is false.")


def branch(activity: Activity, settings: IfSettings, controls: Controls) -> Bodies:
    holds = boolean(settings.condition.value, settings.condition)
    return Bodies(settings.if_true if holds else settings.if_false)


IF_CONDITION = ControlActivityType(
    names=("IfCondition",),
    label="If Condition",
    help="Runs one of two lists of activities.",
    settings=IfSettings,
    templates={
        2: {
            "type": "IfCondition",
            "typeProperties": {
                "expression": expression("@true"),
                "ifTrueActivities": [],
                "ifFalseActivities": [],
            },
        }
    },
    run=branch,
)

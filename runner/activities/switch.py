"""The Switch activity."""

from factories.definitions.fields import Settings, raw, sections, text
from factories.definitions.node import Json, Node
from factories.definitions.views import Activity
from factories.expressions.binding import Scope, evaluate
from factories.expressions.syntax import has_expression
from factories.expressions.values import kind_of
from runner.activities.control import Bodies, ControlActivityType, Controls, expression


class Case(Settings):
    value = text("value", "Compared with `on`, letter case included.")
    activities = raw("activities", "What runs if they are equal.")


class SwitchSettings(Settings):
    on = raw("on", "Text or a whole number.")
    cases = sections("cases", "The first that matches runs.", Case)
    default = raw("defaultActivities", "What runs if none does.")


def switch(activity: Activity, settings: SwitchSettings, controls: Controls) -> Bodies:
    on = settings.on.value
    if isinstance(on, bool) or not isinstance(on, str | int):
        raise settings.on.error(
            f"'on' must give text or a whole number, not {kind_of(on)}. Use string(...)."
        )
    matching = (case.activities for case in settings.cases if _plain(case) == str(on))
    return Bodies(next(matching, settings.default))


def _plain(case: Case) -> Json:
    """A case is never an expression, but its `@@` is an escape as anywhere else."""
    return (
        case.value
        if has_expression(case.value)
        else evaluate(Node(case.value, case.node.place), Scope(2))
    )


SWITCH = ControlActivityType(
    names=("Switch",),
    label="Switch",
    help="Runs the activities of the case that matches a value.",
    settings=SwitchSettings,
    templates={
        2: {
            "type": "Switch",
            "typeProperties": {
                "on": expression("@'a'"),
                "cases": [{"value": "a", "activities": []}],
                "defaultActivities": [],
            },
        }
    },
    run=switch,
)

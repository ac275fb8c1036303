"""The Filter activity."""

from factories.definitions.fields import Settings, raw
from factories.definitions.views import Activity
from runner.activities.base import Outcome
from runner.activities.control import ControlActivityType, Controls, array, boolean, expression

MOST_IN_A_STEP = 200


class FilterSettings(Settings):
    items = raw("items", "An array.")
    condition = raw("condition", "True keeps `item()`.")


def keep_matching(activity: Activity, settings: FilterSettings, controls: Controls) -> Outcome:
    items, condition = array(settings.items), settings.condition
    kept = [
        each for each in items if boolean(controls.evaluate_for_item(condition, each), condition)
    ]
    return Outcome({"ItemsCount": len(items), "FilteredItemsCount": len(kept), "Value": kept})


FILTER = ControlActivityType(
    names=("Filter",),
    label="Filter",
    help="Keeps the items of an array for which a condition holds.",
    settings=FilterSettings,
    templates={
        2: {
            "type": "Filter",
            "typeProperties": {
                "items": expression("@range(1, 5)"),
                "condition": expression("@greater(item(), 2)"),
            },
        }
    },
    evaluates_later=("condition",),
    is_heavy=lambda settings: len(array(settings.items)) > MOST_IN_A_STEP,
    run=keep_matching,
)

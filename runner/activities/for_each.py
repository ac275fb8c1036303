"""The ForEach activity."""

from factories.definitions.fields import Settings, flag, integer, raw
from factories.definitions.views import Activity
from runner.activities.control import (
    MOST_ITERATIONS,
    Bodies,
    ControlActivityType,
    Controls,
    array,
    expression,
)


class ForEachSettings(Settings):
    items = raw("items", "An array. Each element is `item()` in one iteration.")
    activities = raw("activities", "What each iteration runs.")
    is_sequential = flag("isSequential", "One iteration at a time, in order.").default(False)
    batch_count = integer("batchCount", "Iterations at once.", most=50).default(20)


def for_each(activity: Activity, settings: ForEachSettings, controls: Controls) -> Bodies:
    count = len(array(settings.items))
    if count > MOST_ITERATIONS:
        raise settings.items.error(
            f"There are {count:,} items, and a loop takes {MOST_ITERATIONS:,}."
        )
    at_once = 1 if settings.is_sequential else settings.batch_count or 20
    return Bodies(settings.activities, count, at_once, items_key="items")


FOR_EACH = ControlActivityType(
    names=("ForEach",),
    label="ForEach",
    help="Runs its activities for each item. A failed iteration fails it, once all have run.",
    settings=ForEachSettings,
    templates={
        2: {
            "type": "ForEach",
            "typeProperties": {"items": expression("@range(1, 3)"), "activities": []},
        }
    },
    run=for_each,
)

"""The functions that read the run."""

from factories.definitions.node import Json
from factories.expressions.context import Context
from factories.expressions.functions.base import function


@function("pipeline")
def pipeline(context: Context) -> Json:
    return {
        **context.system(),
        "parameters": context.parameters(),
        "globalParameters": context.global_parameters(),
    }


def pipeline_part(context: Context, name: str) -> tuple[Json, str] | None:
    """That member of `pipeline()` and a word for what it holds, without fetching the others."""
    folded = name.lower()
    if folded == "parameters":
        return context.parameters(), "parameter"
    if folded == "globalparameters":
        return context.global_parameters(), "global parameter"
    for key, value in context.system().items():
        if key.lower() == folded:
            return value, "property"
    return None


@function("variables")
def variables(context: Context, name: str) -> Json:
    return context.variable(name)


@function("activity")
def activity(context: Context, name: str) -> Json:
    return context.activity(name)


@function("item")
def item(context: Context) -> Json:
    return context.item()


@function("dataset")
def dataset(context: Context) -> Json:
    return context.dataset()


@function("linkedService")
def linked_service(context: Context) -> Json:
    return context.linked_service()


@function("trigger")
def trigger(context: Context) -> Json:
    return context.trigger()


@function("triggerBody")
def trigger_body(context: Context) -> Json:
    return context.trigger_body()

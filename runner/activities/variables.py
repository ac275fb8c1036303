"""The SetVariable and AppendVariable activities."""

from factories.definitions.fields import Settings, flag, raw, text
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.parameters import converted
from factories.definitions.views import Activity
from runner.activities.base import Outcome
from runner.activities.control import ControlActivityType, Controls

RETURN_VALUE = "pipelineReturnValue"
_CONTENT_TYPES = (
    "String",
    "Expression",
    "Array",
    "Boolean",
    "Bool",
    "Null",
    "Int",
    "Float",
    "Object",
)


class AppendSettings(Settings):
    name = text("variableName", "A variable that the pipeline declares.")
    value = raw("value", "The value.")


class SetSettings(AppendSettings):
    is_system = flag("setSystemVariable", f"Set `{RETURN_VALUE}`, for the parent to read.").default(
        False
    )


def set_variable(activity: Activity, settings: SetSettings, controls: Controls) -> Outcome:
    if not settings.is_system:
        name, value = controls.set_variable(settings.name, settings.value.value)
        return Outcome({"name": name, "value": value})
    if settings.name.casefold() != RETURN_VALUE.casefold():
        raise settings.node.get("variableName").error(f"Only '{RETURN_VALUE}' can be set.")
    returned = _members(settings.value)
    controls.set_return_value(returned)
    return Outcome({"name": RETURN_VALUE, "value": returned})


def append_variable(activity: Activity, settings: AppendSettings, controls: Controls) -> Outcome:
    items = controls.variable(settings.name)
    if not isinstance(items, list):
        raise settings.node.get("variableName").error(
            f"'{settings.name}' holds no array to append to."
        )
    name, _ = controls.set_variable(settings.name, [*items, settings.value.value])
    return Outcome({"name": name, "value": settings.value.value})


def _members(pairs: Node) -> JsonObject:
    return {pair.get("key").text(): _content(pair.get("value")) for pair in pairs.items()}


def _content(typed: Node) -> Json:
    kind, content = typed.get("type").choice(_CONTENT_TYPES), typed.get("content")
    # An expression may have given the object or array itself, rather than ADF's spelling of it.
    if kind == "Object" and isinstance(content.value, list):
        return _members(content)
    if kind == "Array" and isinstance(content.value, list):
        return [_content(each) if _is_typed(each) else each.value for each in content.items()]
    return None if kind == "Null" else converted(typed, content.value)


def _is_typed(node: Node) -> bool:
    return any(map(node.is_a, _CONTENT_TYPES)) and {key.lower() for key in node.members()} <= {
        "type",
        "content",
    }


SET_VARIABLE = ControlActivityType(
    names=("SetVariable",),
    label="Set variable",
    help="Sets one of the pipeline's variables, or its return value.",
    settings=SetSettings,
    templates={2: {"type": "SetVariable", "typeProperties": {"variableName": "name", "value": ""}}},
    run=set_variable,
    sets_state=True,
)
APPEND_VARIABLE = ControlActivityType(
    names=("AppendVariable",),
    label="Append variable",
    help="Adds one element to an Array variable.",
    settings=AppendSettings,
    templates={
        2: {"type": "AppendVariable", "typeProperties": {"variableName": "name", "value": ""}}
    },
    run=append_variable,
    sets_state=True,
)

"""What an `@` expression can read. A method is called only when an expression asks for it.

A method raises ExpressionError for what is not defined. `named` does so with a suggestion.
The values that it returns are never changed, so they may be cached.
"""

from collections.abc import Mapping
from typing import TypeVar

from factories import clock
from factories.definitions.errors import did_you_mean
from factories.definitions.node import Json, JsonObject, Node
from factories.expressions.errors import ExpressionError, unknown
from factories.expressions.timestamps import Timestamp, read_timestamp
from factories.expressions.values import find_key

T = TypeVar("T")


def named(noun: str, name: str, members: Mapping[str, T]) -> T:
    """The member of that name, in any letter case."""
    key = find_key(members, name)
    if key is None:
        raise unknown(noun, name, members)
    return members[key]


class Context:
    """Nothing is defined here but the clock."""

    def parameters(self) -> JsonObject:
        return {}

    def global_parameters(self) -> JsonObject:
        """Each name with its bare value."""
        return {}

    def system(self) -> JsonObject:
        """The other members of `pipeline()`, such as `RunId`."""
        return {}

    def variable(self, name: str) -> Json:
        """`name` is as the expression spells it."""
        raise unknown("variable", name, ())

    def activity(self, name: str) -> JsonObject:
        """`{status, output, error}`. `name` is as the expression spells it."""
        raise unknown("activity", name, ())

    def item(self) -> Json:
        raise ExpressionError("item() has a value only inside a ForEach or a Filter's condition")

    def dataset(self) -> JsonObject:
        raise ExpressionError("dataset() has a value only in a dataset")

    def linked_service(self) -> JsonObject:
        raise ExpressionError("linkedService() has a value only in a linked service")

    def trigger(self) -> JsonObject:
        raise ExpressionError("trigger() has a value only in a run, or a trigger's parameters")

    def trigger_body(self) -> JsonObject:
        raise ExpressionError("triggerBody() has a value only when an event has fired a trigger")

    def now(self) -> Timestamp:
        return Timestamp.of(clock.now())


class StaticContext(Context):
    """Values given as one JSON object. What it has no key for comes from `outer`."""

    OBJECTS = (
        *("parameters", "globalParameters", "system", "variables", "activities"),
        *("dataset", "linkedService", "trigger", "triggerBody"),
    )
    KEYS = (*OBJECTS, "item", "now")

    def __init__(self, values: Mapping[str, Json], outer: Context | None = None) -> None:
        self._values = values
        self._outer = outer or Context()

    @classmethod
    def checked(cls, node: Node) -> "StaticContext":
        """For a document that a person wrote. Raises DefinitionError."""
        members = node.members()
        for key, member in members.items():
            if key not in cls.KEYS:
                advice = did_you_mean(key, cls.KEYS) or f" The keys are {', '.join(cls.KEYS)}."
                raise member.error(f"'{key}' is not a key of a context.{advice}")
            if key in cls.OBJECTS:
                member.members()
        for activity in node.get("activities").members().values():
            activity.members()
        try:
            if "now" in members:
                read_timestamp(members["now"].text())
        except ExpressionError as error:
            raise members["now"].error(f"'now' is not a time. {error.advice}") from None
        return cls({key: member.value for key, member in members.items()})

    def parameters(self) -> JsonObject:
        return self._object("parameters") if self._has("parameters") else self._outer.parameters()

    def global_parameters(self) -> JsonObject:
        key = "globalParameters"
        return self._object(key) if self._has(key) else self._outer.global_parameters()

    def system(self) -> JsonObject:
        return self._object("system") if self._has("system") else self._outer.system()

    def variable(self, name: str) -> Json:
        if not self._has("variables"):
            return self._outer.variable(name)
        return named("variable", name, self._object("variables"))

    def activity(self, name: str) -> JsonObject:
        if not self._has("activities"):
            return self._outer.activity(name)
        return _as_object(named("activity", name, self._object("activities")))

    def item(self) -> Json:
        return self._values["item"] if self._has("item") else self._outer.item()

    def dataset(self) -> JsonObject:
        return self._object("dataset") if self._has("dataset") else self._outer.dataset()

    def linked_service(self) -> JsonObject:
        key = "linkedService"
        return self._object(key) if self._has(key) else self._outer.linked_service()

    def trigger(self) -> JsonObject:
        return self._object("trigger") if self._has("trigger") else self._outer.trigger()

    def trigger_body(self) -> JsonObject:
        key = "triggerBody"
        return self._object(key) if self._has(key) else self._outer.trigger_body()

    def now(self) -> Timestamp:
        if not self._has("now"):
            return self._outer.now()
        given = read_timestamp(str(self._values["now"]))
        return Timestamp(given.clock, given.seventh_digit, "Z")

    def _has(self, key: str) -> bool:
        return key in self._values

    def _object(self, key: str) -> JsonObject:
        return _as_object(self._values[key])


def _as_object(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}

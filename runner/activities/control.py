"""Control activities, which run inside the engine's step and never touch a store."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from factories.catalog import Declaration
from factories.definitions.fields import Settings
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import Reference
from factories.definitions.views import Activity
from factories.expressions.values import kind_of
from runner.activities.base import Outcome

S = TypeVar("S", bound=Settings)

MOST_ITERATIONS = 100_000


@dataclass(frozen=True)
class Bodies:
    """Run a list of inner activities, once or many times."""

    activities: Node
    count: int = 1
    at_once: int = 1
    items_key: str = ""
    """The key of `typeProperties` whose list gives each iteration its `item()`."""
    until_key: str = ""
    """The key whose expression is tested after each iteration. The last one's status counts."""
    timeout: timedelta | None = None


@dataclass(frozen=True)
class ChildPipeline:
    pipeline: Reference
    parameters: JsonObject
    waits: bool


class Controls(ABC):
    """What a control activity may ask of its run."""

    @abstractmethod
    def evaluate_for_item(self, node: Node, item: Json) -> Json: ...

    @abstractmethod
    def variable(self, name: str) -> Json: ...

    @abstractmethod
    def set_variable(self, name: str, value: Json) -> tuple[str, Json]:
        """Gives the declared name, and the value in the declared type."""

    @abstractmethod
    def set_return_value(self, value: JsonObject) -> None: ...


Result = Outcome | timedelta | Bodies | ChildPipeline
"""A time span is how long to wait before it succeeds."""


@dataclass(frozen=True, kw_only=True)
class ControlActivityType(Declaration[S]):
    describes = Activity

    run: Callable[[Activity, S, Controls], Result]
    evaluates_later: tuple[str, ...] = ()
    """The keys of `typeProperties` that are not evaluated when it begins."""
    is_heavy: Callable[[S], bool] = lambda settings: False
    """Then a worker runs it, so that it holds no lock. It must only read, and give an outcome."""
    sets_state: bool = False
    """A rerun must do it again even if it succeeded, since the run's variables start afresh."""


def expression(value: str) -> JsonObject:
    return {"value": value, "type": "Expression"}


def boolean(value: Json, node: Node) -> bool:
    if not isinstance(value, bool):
        raise node.error(f"The expression must give true or false, not {kind_of(value)}.")
    return value


def array(node: Node) -> list[Json]:
    if not isinstance(node.value, list):
        advice = " Read JSON text with json(...)." if isinstance(node.value, str) else ""
        raise node.error(f"'items' must give an array, not {kind_of(node.value)}.{advice}")
    return node.value

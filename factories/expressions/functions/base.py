"""How a function is declared: its Python signature says what it takes.

`float` takes whole numbers too, `Json` takes anything, and nothing else takes null. A first
parameter of type `Context` is supplied. `Lazy` arguments are evaluated when they are called.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Any, TypeAlias, TypeVar, get_args, get_origin

from factories.definitions.node import Json
from factories.expressions.context import Context
from factories.expressions.errors import ExpressionError
from factories.expressions.values import KIND_WORDS, kind_of

Lazy: TypeAlias = Callable[[], Json]
F = TypeVar("F", bound=Callable[..., Json])


@dataclass(frozen=True)
class Parameter:
    name: str
    kinds: tuple[type, ...]
    """Empty if it takes anything."""

    def takes(self, value: Json) -> bool:
        if isinstance(value, bool):
            return not self.kinds or bool in self.kinds
        is_number = isinstance(value, int) and float in self.kinds
        return not self.kinds or is_number or isinstance(value, self.kinds)


@dataclass(frozen=True)
class Function:
    name: str
    run: Callable[..., Json]
    parameters: tuple[Parameter, ...]
    required: int
    is_variadic: bool
    is_lazy: bool
    reads_context: bool

    @property
    def usage(self) -> str:
        names = [p.name + "?" * (i >= self.required) for i, p in enumerate(self.parameters)]
        return f"{self.name}({', '.join([*names[:-1], '...'] if self.is_variadic else names)})"

    def takes(self, count: int) -> bool:
        return self.required <= count and (self.is_variadic or count <= len(self.parameters))

    def parameter(self, index: int) -> Parameter:
        return self.parameters[min(index, len(self.parameters) - 1)]

    def check_one(self, index: int, value: Json) -> None:
        parameter = self.parameter(index)
        if not parameter.takes(value):
            expected = " or ".join(KIND_WORDS[kind] for kind in parameter.kinds)
            raise wrong_kind(self.name, expected, value, index)


FUNCTIONS: dict[str, Function] = {}
"""By name in lower case."""


def function(*names: str) -> Callable[[F], F]:
    def declare(run: F) -> F:
        everything = inspect.signature(run).parameters.values()
        given = [each for each in everything if each.annotation is not Context]
        fixed = [each for each in given if each.kind is not each.VAR_POSITIONAL]
        for name in names:
            FUNCTIONS[name.lower()] = Function(
                name,
                run,
                tuple(Parameter(each.name, _kinds(each.annotation)) for each in given),
                required=sum(each.default is each.empty for each in fixed),
                is_variadic=len(fixed) < len(given),
                is_lazy=any(each.annotation == Lazy for each in given),
                reads_context=len(given) < len(everything),
            )
        return run

    return declare


def wrong_kind(name: str, expected: str, value: Json, argument: int) -> ExpressionError:
    advice = ""
    if isinstance(value, str) and "number" in expected:
        advice = "Convert it with int(...) or float(...)."
    elif isinstance(value, int | float) and expected.startswith("text"):
        advice = "Convert it with string(...)."
    elif value is None:
        advice = "Give it a fallback with coalesce(...)."
    cause = f"{name} needs {expected} here, not {kind_of(value)}"
    return ExpressionError(cause, advice, argument=argument)


def _kinds(annotation: Any) -> tuple[type, ...]:
    if annotation in (Json, Lazy):
        return ()
    options = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
    return tuple(get_origin(each) or each for each in options if each is not NoneType)

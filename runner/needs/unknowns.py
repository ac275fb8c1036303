"""Evaluating a definition before any run. What only a run can tell is left as a named gap.

A gap is a made-up word of letters and digits, so it passes unharmed through connection strings,
URLs, paths and SQL, and through the code that a run reads those with.
"""

import re
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from factories.definitions.errors import DefinitionError
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import AdfVersion
from factories.definitions.views import Activity, Typed
from factories.expressions import sources
from factories.expressions.context import Context
from factories.expressions.errors import ExpressionError
from factories.expressions.evaluation import Evaluation
from factories.expressions.syntax import Access, Call, Expression, Literal
from factories.expressions.timestamps import Timestamp

T = TypeVar("T", bound=Typed)

GAP = re.compile(r"zqx(\d{1,9})xqz", re.IGNORECASE)
_LONGEST_NAME = 70
_MAY_BE_DYNAMIC = re.compile(r"@|\$\$|'expression'", re.IGNORECASE)
_RANDOM = frozenset(("guid", "rand"))
_KEEP_GAPS = frozenset(
    ("concat", "string", "trim", "tolower", "toupper", "createarray", "json", "replace")
)
_SLICE_FORMAT = re.compile(r"\$\$\s*Text\.Format\s*\(\s*'((?:\\.|[^'\\])*)'", re.IGNORECASE)


def has_gap(value: Json) -> bool:
    return GAP.search(str(value)) is not None


class BeforeAnyRun(Context):
    def now(self) -> Timestamp:
        raise ExpressionError("the time of the run is not known")


class Unknowns:
    """The gaps of one report."""

    def __init__(self, adf_version: AdfVersion) -> None:
        self._adf_version = adf_version
        self._numbers: dict[str, int] = {}
        self._names: list[str] = []

    def gap(self, name: str) -> str:
        if name not in self._numbers:
            self._numbers[name] = len(self._names)
            self._names.append(name)
        return f"zqx{self._numbers[name]}xqz"

    def shown(self, text: str) -> str:
        """With `<name>` for each gap."""

        def name(found: re.Match[str]) -> str:
            number = int(found[1])
            return f"<{self._names[number]}>" if number < len(self._names) else found[0]

        return GAP.sub(name, text)

    def bind(self, typed: T, context: Context) -> T:
        """As a run's `bind`, but it never fails on an expression."""
        members: JsonObject = dict(typed.node.value) if isinstance(typed.node.value, dict) else {}
        for key, value in sources.sections(typed).items():
            if isinstance(typed, Activity) and isinstance(value, dict):
                value = {
                    k: each for k, each in value.items() if k.lower() not in sources.INNER_LISTS
                }
            # Most hold no expression, and this finds that out many times faster than a walk.
            if _MAY_BE_DYNAMIC.search(str(value)):
                value = self.value(value, context, is_wary=sources.is_columns(key))
            members[key] = value
        bound = replace(typed, node=Node(members, typed.node.place))
        return self._with_partitions(bound) if self._adf_version == 1 else bound

    def value(self, value: Json, context: Context, *, is_wary: bool = False) -> Json:
        if isinstance(value, str):
            return self._text(value, context, is_wary)
        if isinstance(value, list):
            return [self.value(each, context, is_wary=is_wary) for each in value]
        if not isinstance(value, dict):
            return value
        type_name, key = sources.wrapper(value)
        if type_name == "expression":
            return self.value(value[key], context)
        is_wary = is_wary or type_name == "securestring"
        return {name: self.value(each, context, is_wary=is_wary) for name, each in value.items()}

    def _text(self, text: str, context: Context, is_wary: bool) -> Json:
        if self._adf_version == 1:
            return self._of_a_slice(text) if text.startswith("$$") else text
        if "@" not in text or (is_wary and not sources.calls_a_function(text)):
            return text
        try:
            return _Evaluation(context, self).of_text(text)
        except ExpressionError:
            return self.gap("a faulty expression")

    def _of_a_slice(self, text: str) -> str:
        if not (found := _SLICE_FORMAT.match(text)):
            return self.gap("slice")
        pattern = re.sub(r"\\(.)", r"\1", found[1])
        return re.sub(r"\{\d+(?::([^}]*))?\}", lambda part: self.gap(part[1] or "slice"), pattern)

    def _with_partitions(self, typed: T) -> T:
        with suppress(DefinitionError):
            members = typed.type_properties.as_dict()
            for partition in typed.type_properties.get("partitionedBy").items():
                name = partition.get("name").text()
                placeholder = re.compile(re.escape(f"{{{name}}}"), re.IGNORECASE)
                for key, value in members.items():
                    if key.casefold() in ("folderpath", "filename") and isinstance(value, str):
                        members[key] = placeholder.sub(self.gap(name), value)
            return typed.with_type_properties(members)
        return typed


class _Evaluation(Evaluation):
    def __init__(self, context: Context, unknowns: Unknowns) -> None:
        super().__init__(context)
        self._unknowns = unknowns

    def _value(self, expression: Expression) -> Json:
        try:
            return super()._value(expression)
        except ExpressionError:
            name = _spelled(expression).replace("pipeline().parameters.", "")
            is_long = len(name) > _LONGEST_NAME
            return self._unknowns.gap(f"{name[:_LONGEST_NAME]}…" if is_long else name)

    def _call(self, call: Call) -> Json:
        name, values = call.name.lower(), [self._value(each) for each in call.arguments]
        deciding = values[:1] if name == "if" else [] if name in _KEEP_GAPS else values
        if name in _RANDOM or has_gap(deciding):
            raise ExpressionError("only a run can tell")
        # A Literal passes any value through, so no argument is evaluated twice.
        known = tuple(Literal(call.at, each) for each in values)  # type: ignore[arg-type]
        return super()._call(replace(call, arguments=known))


def _spelled(expression: Expression) -> str:
    if isinstance(expression, Literal):
        value = expression.value
        return f"'{value}'" if isinstance(value, str) else str(value).lower()
    if isinstance(expression, Call):
        return f"{expression.name}({', '.join(map(_spelled, expression.arguments))})"
    if isinstance(expression, Access):
        keys = (step.key for step in expression.steps)
        return _spelled(expression.target) + "".join(
            f".{key.value}"
            if isinstance(key, Literal) and isinstance(key.value, str)
            else f"[{_spelled(key)}]"
            for key in keys
        )
    return "".join(map(_spelled, expression.parts))

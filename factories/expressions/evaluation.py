"""Working out the value of an `@` expression."""

from functools import partial

from factories.definitions.node import Json
from factories.expressions.context import Context
from factories.expressions.errors import ExpressionError, quoted, unknown
from factories.expressions.functions import function_for
from factories.expressions.functions.run import pipeline_part
from factories.expressions.limits import ITEM_SIZE, MAX_TOTAL_SIZE, check_size, joined
from factories.expressions.syntax import Access, Call, Expression, Literal, Step, parse
from factories.expressions.values import find_key, kind_of, text_of

_MEMBER_NOUNS = {"dataset": "dataset parameter", "linkedservice": "linked service parameter"}


def evaluate_text(text: str, context: Context) -> Json:
    """The value of a whole JSON string. Raises ExpressionError, with a position."""
    return Evaluation(context).of_text(text)


class Evaluation:
    """The strings that one of these evaluates share one limit on what they may make."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._made = 0

    def of_text(self, text: str) -> Json:
        if "@" not in text:
            return text
        try:
            return self._value(parse(text))
        except RecursionError:
            raise ExpressionError("a value nests too deeply", position=0) from None

    def _value(self, expression: Expression) -> Json:
        if isinstance(expression, Literal):
            return expression.value
        try:
            if isinstance(expression, Call):
                return self._call(expression)
            if isinstance(expression, Access):
                return self._access(expression)
            return self._count(joined(text_of(self._value(part)) for part in expression.parts))
        except ExpressionError as error:
            if error.position is None:
                arguments = expression.arguments if isinstance(expression, Call) else ()
                is_known = error.argument is not None and error.argument < len(arguments)
                error.position = (arguments[error.argument or 0] if is_known else expression).at
            raise

    def _call(self, call: Call) -> Json:
        function = function_for(call)
        if function.is_lazy:
            return function.run(*[partial(self._value, each) for each in call.arguments])
        values = list(map(self._value, call.arguments))
        for index, value in enumerate(values):
            function.check_one(index, value)
        if function.reads_context:
            return function.run(self._context, *values)
        return self._count(function.run(*values))

    def _count(self, value: Json) -> Json:
        if isinstance(value, str | list | dict):
            size = len(value) * (1 if isinstance(value, str) else ITEM_SIZE)
            check_size(size)
            self._made += size
            if self._made > MAX_TOTAL_SIZE:
                raise ExpressionError(
                    f"the values made so far pass the limit of {MAX_TOTAL_SIZE:,} characters "
                    f"or {MAX_TOTAL_SIZE // ITEM_SIZE:,} items"
                )
        return value

    def _access(self, access: Access) -> Json:
        target, steps = access.target, access.steps
        source = target.name.lower() if isinstance(target, Call) and not target.arguments else ""
        first = steps[0].key
        part = None
        if source == "pipeline" and isinstance(first, Literal):
            part = pipeline_part(self._context, str(first.value))
        if part:
            value, noun = part
            steps = steps[1:]
        else:
            value, noun = self._value(target), _MEMBER_NOUNS.get(source, "property")
        for step in steps:
            value, noun = _member(value, self._value(step.key), step, noun), "property"
        return value


def _member(target: Json, key: Json, step: Step, noun: str) -> Json:
    at = step.key.at
    if isinstance(target, dict) and isinstance(key, str):
        found = find_key(target, key)
        if found is None and not step.is_optional:
            raise unknown(noun, key, target, at)
        return None if found is None else target[found]
    is_index = isinstance(key, int) and not isinstance(key, bool)
    if isinstance(target, list) and isinstance(key, int) and is_index:
        if 0 <= key < len(target):
            item: Json = target[key]
            return item
        if step.is_optional:
            return None
        raise ExpressionError(
            f"there is no item {key} in an array of {len(target):,}",
            "The first item is 0." if target else "",
            position=at,
        )
    if target is None and step.is_optional:
        return None
    if isinstance(key, str):
        wanted = f"the property {quoted(key)}"
    elif is_index:
        wanted = f"item {key}"
    else:
        raise ExpressionError(
            f"a key must be text or a whole number, not {kind_of(key)}", position=at
        )
    advice = {
        "null": "Put a ? before this step to get null instead.",
        "text": "If the text is JSON, read it with json(...) first.",
        "an array": "Pick an item first, such as [0].",
    }.get(kind_of(target), "")
    raise ExpressionError(f"{wanted} cannot be read from {kind_of(target)}", advice, position=at)

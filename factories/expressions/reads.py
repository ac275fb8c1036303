"""What an expression calls and reads, found without evaluating it."""

from collections.abc import Iterator
from dataclasses import dataclass

from factories.expressions.syntax import Access, Call, Expression, Interpolation, Literal, Step


@dataclass(frozen=True)
class Name:
    text: str
    at: int
    is_optional: bool = False


@dataclass(frozen=True)
class Use:
    """A call, with the steps that follow it."""

    call: Call
    steps: tuple[Step, ...] = ()

    @property
    def function(self) -> str:
        return self.call.name.lower()

    @property
    def argument(self) -> Name | None:
        """The first one, if it is written out as text."""
        return _name(self.call.arguments[0]) if self.call.arguments else None

    def member(self, index: int) -> Name | None:
        """The key of that step, if it is written out."""
        if index >= len(self.steps):
            return None
        return _name(self.steps[index].key, self.steps[index].is_optional)


def _name(expression: Expression, is_optional: bool = False) -> Name | None:
    if isinstance(expression, Literal) and isinstance(expression.value, str):
        return Name(expression.value, expression.at, is_optional)
    return None


def uses(expression: Expression) -> Iterator[Use]:
    """Every call, from left to right."""
    pending = [expression]
    while pending:
        each = pending.pop()
        steps = each.steps if isinstance(each, Access) else ()
        target = each.target if isinstance(each, Access) else each
        pending += (step.key for step in reversed(steps))
        if isinstance(target, Interpolation):
            pending += reversed(target.parts)
        elif isinstance(target, Call):
            yield Use(target, steps)
            pending += reversed(target.arguments)

"""One mock: which activity runs it answers, and with what."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Field, raw, sections, text
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.views import Activity
from runner.activities.base import Outcome, adf_error
from runner.mocks.effects import Effects
from runner.mocks.reading import Strict
from runner.mocks.subsets import differences

MOCKED_FAILURE = "MockedFailure"


@dataclass(frozen=True)
class Call:
    """An evaluated activity that is about to run."""

    pipeline: str
    activity: Activity
    url: Callable[[], str | None]
    item: Callable[[], list[Json]]
    """The loop's item, or nothing outside a loop."""


class _Error(Strict):
    code = text("code", "Its `errorCode`.").default(MOCKED_FAILURE)
    message = text("message", "What it says.")


def _error(node: Node) -> _Error:
    is_whole = isinstance(node.value, dict)
    return _Error(node if is_whole else Node({"message": node.value}, node.place)).verified()


def _object(node: Node) -> JsonObject:
    return node.as_dict()


class Answer(Effects):
    output = Field("output", "The activity's output.", "object", _object).default({})
    error = Field("error", "It fails with this.", "any", _error).optional()

    def outcome(self, activity: str) -> Outcome:
        error = adf_error(self.error.code, self.error.message, activity) if self.error else None
        return Outcome(dict(self.output), error)


class Mock(Answer):
    activity = text("activity", "Its name.").optional()
    type = text("type", "Its type.").optional()
    url = text("url", "What it calls.").optional()
    pipeline = text("pipeline", "The pipeline that it is in.").optional()
    method = text("method", "The method of its request.").optional()
    item = raw("item", "Its loop's item, or some keys of it.")
    answers = sections("answers", "One for each run, and then the last again.", Answer)

    def problems(self) -> Iterator[DefinitionError]:
        yield from super().problems()
        if not (self.activity or self.type or self.url):
            yield self.node.error("A mock needs 'activity', 'type' or 'url'.")
        beside = [each.name for each in Answer.fields() if self.states(each.name)]
        if self.answers and beside:
            yield self.node.error(f"With 'answers', '{beside[0]}' belongs in each answer.")

    @property
    def label(self) -> str:
        path = self.node.place.path
        if path[:1] and isinstance(path[-1], int):
            test = f", test {path[0] + 1}" if len(path) > 1 and isinstance(path[0], int) else ""
            return f"{self.node.place.resource}{test}, mock {path[-1] + 1}"
        return self.node.place.resource

    def is_for_name(self, name: str) -> bool:
        return _fits(self.activity or "*", name)

    def may_answer(self, pipeline: str, activity: Activity) -> bool:
        """As far as can be told before the activity is evaluated."""
        facts = [(self.pipeline, pipeline), (self.activity, activity.name)]
        facts.append((self.type, activity.type_name))
        return all(wanted is None or _fits(wanted, fact) for wanted, fact in facts)

    def answers_call(self, call: Call) -> bool:
        if not self.may_answer(call.pipeline, call.activity):
            return False
        if self.method and not _fits(
            self.method, call.activity.type_properties.get("method").value
        ):
            return False
        if self.url and not _fits(self.url, call.url()):
            return False
        if not self.states("item"):
            return True
        return any(not any(differences(self.item.value, each)) for each in call.item())

    def answer(self, turn: int) -> Answer:
        return self.answers[min(turn, len(self.answers) - 1)] if self.answers else self


def _fits(pattern: str, fact: Json) -> bool:
    """`*` is the only wildcard, as URLs are full of `?` and names of `[`."""
    escaped = re.sub(r"[?\[]", r"[\g<0>]", pattern)
    return isinstance(fact, str) and fnmatchcase(fact.casefold(), escaped.casefold())

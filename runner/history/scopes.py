"""One list of activities in one iteration of a run, and a loop's iterations."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import IntegerField
from django.db.models.functions import Cast, Substr

from factories import clock
from factories.definitions.views import Activity
from factories.sealing import unpack
from runner.engine.decide import FAILURES, UNFINISHED, Graph, Status, conditions_met_by
from runner.engine.loops import Loop
from runner.engine.plan import plan_of
from runner.engine.recording import remembered
from runner.history.attempts import child_run_of, is_loop, light, place_of, standing
from runner.models import ActivityRun, Phase, PipelineRun

NOT_BEGUN = "Not begun"
MOST_RETRIES_SHOWN = 20
_BRANCHES = {"iftrueactivities": "True", "iffalseactivities": "False"}


class NoSuchScope(LookupError):
    pass


def was_entered(attempt: ActivityRun) -> bool:
    """Whether it is a container that got as far as its inner activities."""
    return bool(attempt.packed_state) and attempt.first_claimed_at is None


@dataclass(frozen=True)
class Step:
    activity: Activity
    attempt: ActivityRun | None
    """The latest."""
    status: str
    container: "Container | None" = None

    @property
    def child_run(self) -> str | None:
        return child_run_of(self.attempt) if self.attempt else None

    @property
    def conditions_met(self) -> set[str] | None:
        mark = self.activity.inactive_mark if self.attempt else None
        return conditions_met_by(mark or self.status)


@dataclass(frozen=True)
class Iteration:
    number: int
    status: str
    duration: timedelta | None
    item: str
    failure: ActivityRun | None
    """In one that succeeded, a failure that was handled."""


class Container:
    def __init__(self, run: PipelineRun, attempt: ActivityRun) -> None:
        self.run, self.attempt = run, attempt
        self.loop = Loop(**unpack(attempt.packed_state))
        self.repeats = is_loop(attempt)

    @classmethod
    def find(cls, run: PipelineRun, identifier: str) -> "Container":
        try:
            attempt = light(run.attempts.all()).get(pk=UUID(identifier))
        except (ValueError, ActivityRun.DoesNotExist):
            raise NoSuchScope from None
        if not was_entered(attempt):
            raise NoSuchScope
        return cls(run, attempt)

    @property
    def graph(self) -> Graph:
        return plan_of(self.run).body(self.attempt.name, self.loop.body)

    @property
    def ended_count(self) -> int:
        return self.loop.begun - len(self.loop.running)

    @property
    def branch(self) -> str:
        """Which list an If Condition or a Switch chose."""
        key, *rest = self.loop.body
        if rest:
            settings = plan_of(self.run).activities[self.attempt.name].type_properties
            return f"Case {settings.get(str(key)).items()[int(rest[0])].get('value').value}"
        return _BRANCHES.get(str(key).casefold(), "Default")

    @cached_property
    def with_failures(self) -> list[int]:
        """The numbers of the iterations in which something failed, handled or not."""
        failed = standing([self.run.pk], FAILURES).filter(scope__startswith=self.attempt.pk.hex)
        number = Cast(Substr("scope", len(self.key(1))), IntegerField()) + 1
        return sorted(set(failed.values_list(number, flat=True)))

    @property
    def decisive(self) -> int:
        """The iteration to look at first: the one that failed it, or else one that is running."""
        if self.loop.first_failure and self.loop.items_key:
            return self.loop.first_failed_item
        if self.loop.running:
            return self.loop.running[0] + 1
        return max(1, self.loop.begun) if self.loop.until_key else 1

    def key(self, number: int) -> str:
        return f"{self.attempt.pk.hex}/{number - 1}"

    def iterations(self, numbers: list[int]) -> list[Iteration]:
        by_number = defaultdict(list)
        keys = [self.key(number) for number in numbers]
        for attempt in light(self.run.attempts.filter(scope__in=keys)):
            by_number[place_of(attempt.scope)[1]].append(attempt)
        return [self._iteration(number, by_number[number]) for number in numbers]

    def _iteration(self, number: int, attempts: list[ActivityRun]) -> Iteration:
        latest = {each.name: each for each in attempts if not each.was_retried}
        decision = self.graph.decide({name: each.status for name, each in latest.items()})
        failures = [each for each in latest.values() if each.status in FAILURES]
        failure = min(failures, key=lambda each: each.position, default=None)
        if number - 1 in self.loop.running and self.attempt.phase == Phase.LOOPING:
            status = Status.IN_PROGRESS
        elif not decision.is_finished or Status.CANCELLED in (each.status for each in failures):
            status = Status.CANCELLED
        else:
            status = Status.FAILED if decision.failed_by else Status.SUCCEEDED
        ends = [each.ended_at or clock.now() for each in attempts]
        duration = max(ends) - min(each.started_at for each in attempts) if attempts else None
        return Iteration(number, status, duration, self._item(number), failure)

    @property
    def shown_items(self) -> list[Any]:
        """As people may see them, so there are none if the loop's input is secure."""

        def load() -> tuple[Any, int]:
            settings = self.attempt.input if isinstance(self.attempt.input, dict) else {}
            named = (v for k, v in settings.items() if k.casefold() == self.loop.items_key)
            items = next(named, None)
            return items if isinstance(items, list) else [], 100 * self.loop.count

        return remembered((self.attempt.pk, "shown items"), load) if self.loop.items_key else []

    def _item(self, number: int) -> str:
        items = self.shown_items
        if number > len(items):
            return ""
        item = items[number - 1]
        return (item if isinstance(item, str) else json.dumps(item, ensure_ascii=False))[:300]


class Scope:
    def __init__(self, run: PipelineRun, container: Container | None = None, number: int = 0):
        self.run, self.container = run, container
        self.number = number or (container.decisive if container else 0)
        self.key = container.key(self.number) if container else ""
        self.graph = container.graph if container else plan_of(run).top

    @cached_property
    def steps(self) -> dict[str, Step]:
        """By name, each after those that it depends on."""
        rows = light(self.run.attempts.filter(scope=self.key, was_retried=False))
        latest = {attempt.name: attempt for attempt in rows}
        skipped = self.graph.skipped({name: each.status for name, each in latest.items()})
        activities, steps = plan_of(self.run).activities, {}
        for name in self.graph.names:
            if attempt := latest.get(name):
                inner = Container(self.run, attempt) if was_entered(attempt) else None
                steps[name] = Step(activities[name], attempt, attempt.status, inner)
            else:
                status = Status.SKIPPED if name in skipped else NOT_BEGUN
                steps[name] = Step(activities[name], None, status)
        return steps

    @cached_property
    def trail(self) -> list["Scope"]:
        """The scopes from the outermost container down to this one."""
        if not self.container:
            return []
        identifier, number = place_of(self.container.attempt.scope)
        if not identifier:
            return [self]
        return [*Scope(self.run, Container.find(self.run, identifier), number).trail, self]

    def step_for(self, name: str) -> Step | None:
        """That activity or, if it lies deeper, the container here that holds it."""
        holders = plan_of(self.run).container_of
        name = next((each for each in holders if each.casefold() == name.casefold()), "")
        while name and name not in self.steps:
            name = holders[name]
        return self.steps.get(name)

    def attempts_at(self, name: str) -> list[ActivityRun]:
        """The last few, newest first."""
        attempts = light(self.run.attempts.filter(scope=self.key, name=name))
        return list(attempts.order_by("-attempt")[:MOST_RETRIES_SHOWN])


def has_graph(run: PipelineRun) -> bool:
    """A run that was refused may be of a pipeline that makes no graph."""
    return bool(run.attempts_begun) or run.status in UNFINISHED

"""What a rerun takes over from the earlier run, instead of running it again."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import UUID

from factories.definitions.views import Activity
from runner.activities.control import ControlActivityType
from runner.catalog import CATALOG
from runner.engine.decide import FAILURES, Status
from runner.engine.loops import Loop
from runner.engine.recording import BULKY, remembered
from runner.engine.state import Container, RunScope, RunState
from runner.models import ActivityRun, PipelineRun

MOST_RUNS_BACK = 20

_VOLATILE = re.compile(
    r"\b(utcNow|guid|rand|get(Future|Past)Time)\s*\(|\b(RunId|TriggerTime|TriggerId)\b", re.I
)


@dataclass(frozen=True)
class Recovery:
    """Stored with the rerun. With no start, it goes on from the activities that failed."""

    run: str
    start: str = ""
    changed_parameters: list[str] = field(default_factory=list)
    alone_in: str | None = None
    """If only `start` runs: the earlier run's scope, which it reads as if it stood there."""


@dataclass(frozen=True)
class Earlier:
    attempt: ActivityRun
    is_settled: bool
    """Even a failure stands: it comes before the rerun's start, or its container succeeded."""

    @property
    def stands(self) -> bool:
        return self.attempt.status == Status.SUCCEEDED or (
            self.is_settled and self.attempt.status != Status.CANCELLED
        )


class Recall:
    def __init__(self, state: RunState) -> None:
        self._state = state
        self.recovery = Recovery(**state.run.recovery) if state.run.recovery else None
        self._scopes: dict[str, dict[str, Earlier]] = {}

    def earlier(self, scope: RunScope, activity: Activity) -> Earlier | None:
        """The same activity's last attempt in the earlier run, unless it must run afresh."""
        if self.recovery is None or self.recovery.alone_in is not None:
            return None
        if scope.key not in self._scopes:
            self._scopes[scope.key] = self._read(scope, self.recovery)
        found = self._scopes[scope.key].get(activity.name)
        if found is None or found.attempt.type_name != activity.type_name:
            return None
        is_before_start = found.is_settled and self.recovery.start
        return found if is_before_start or not self._follows_new_work(scope, activity) else None

    def link(self, loop: Loop, earlier: Earlier) -> None:
        """Let a container's iterations take over from the same container's earlier ones."""
        attempt = earlier.attempt
        loop.earlier = [attempt.pk.hex]
        # That run may have been a rerun too, and have ended before it came to every iteration.
        if not (attempt.run.recovery or {}).get("start"):
            loop.earlier += self._state.container(attempt.pk).loop.earlier[:MOST_RUNS_BACK]
        holds_start = self.recovery and attempt.name in self._way_out(self.recovery.start)
        loop.is_settled = earlier.is_settled or (
            attempt.status == Status.SUCCEEDED and not holds_start
        )

    def note_begun(self, scope: RunScope, activity: Activity) -> None:
        """A container counts as reused only for as long as nothing in it really runs."""
        if not self.recovery or activity.inner_scopes or not _does_work(activity):
            return
        around: RunScope | None = scope
        while around and around.container:
            if around.container.attempt.is_reused:
                around.container.attempt.is_reused = False
                self._state.note(around.container.attempt)
            around = self._state.outer(around)

    def keeps_value(self, activity: Activity) -> bool:
        """Whether a variable gets its earlier value, rather than having it worked out again.

        A time or a guid must stay as it was, to match the outputs that are taken over.
        """
        return bool(_VOLATILE.search(_text(activity))) and activity.name not in self._corrected

    @cached_property
    def _corrected(self) -> set[str]:
        """The activities whose value comes from a corrected parameter, at any remove."""
        reckoning = [each for each in self._state.plan.activities.values() if not _does_work(each)]
        changed = self.recovery.changed_parameters if self.recovery else []
        sources, found = [("parameters", name) for name in changed], set()
        for function, name in sources:
            read = re.compile(rf"{function}\W+{re.escape(name)}(?!\w)", re.I)
            for activity in reckoning:
                if activity.name not in found and read.search(_text(activity)):
                    found.add(activity.name)
                    sources.append(("activity", activity.name))
                    if variable := activity.type_properties.get("variableName").value:
                        sources.append(("variables", str(variable)))
        return found

    def _follows_new_work(self, scope: RunScope, activity: Activity) -> bool:
        activities = self._state.plan.activities
        return any(
            _does_work(activities[name])
            for name in scope.graph.before(activity.name) & scope.not_reused
        )

    def _read(self, scope: RunScope, recovery: Recovery) -> dict[str, Earlier]:
        attempts = self._earlier_attempts(scope, recovery)
        settled: set[str] = set()
        afresh: set[str] = set()
        way_in = next((n for n in self._way_out(recovery.start) if n in scope.graph.names), "")
        if scope.container and scope.container.loop.is_settled:
            settled = set(attempts)
        elif way_in:
            afresh, settled = scope.graph.after([way_in]), scope.graph.before(way_in)
            afresh |= {way_in} & {recovery.start}
        failed = (
            name for name, row in attempts.items() if row.status in FAILURES and name not in settled
        )
        afresh |= scope.graph.after(failed) - settled
        return {
            name: Earlier(row, name in settled)
            for name, row in attempts.items()
            if name not in afresh and row.status != Status.INACTIVE
        }

    def _way_out(self, name: str) -> Iterator[str]:
        """That activity, and the containers around it."""
        while name:
            yield name
            name = self._state.plan.container_of.get(name, "")

    def _earlier_attempts(self, scope: RunScope, recovery: Recovery) -> dict[str, ActivityRun]:
        places = self._earlier_iterations(scope.container, scope.index) if scope.container else None
        for run_id, key in places or [(UUID(recovery.run), "")]:
            rows = ActivityRun.objects.filter(run=run_id, scope=key, was_retried=False)
            if attempts := {row.name: row for row in rows.defer(*BULKY)}:
                return attempts
        return {}

    def _earlier_iterations(self, now: Container, index: int) -> Iterator[tuple[UUID, str]]:
        for identifier in now.loop.earlier:
            try:
                before = self._state.container(UUID(identifier))
            except ActivityRun.DoesNotExist:
                return
            same = self._matches(before, now)[index] if now.loop.items_key else index
            if before.loop.body == now.loop.body and same is not None:
                yield before.attempt.run_id, before.scope_key(same)

    def _matches(self, before: Container, now: Container) -> list[int | None]:
        """Where each item stood before. A list may have been put right, or be in a new order."""

        def load() -> tuple[Any, int]:
            places = defaultdict(list)
            for index, item in reversed(list(enumerate(self._state.items_of(before)))):
                places[json.dumps(item, sort_keys=True)].append(index)
            left = (places[json.dumps(item, sort_keys=True)] for item in self._state.items_of(now))
            return [each.pop() if each else None for each in left], 8 * now.loop.count

        matches: list[int | None] = remembered((now.attempt.pk, before.attempt.pk), load)
        return matches


def _does_work(activity: Activity) -> bool:
    """Whether doing it again may change what the activities after it would find."""
    declaration = CATALOG.find(activity)
    is_control = isinstance(declaration, ControlActivityType)
    return not activity.inactive_mark and (
        not is_control or activity.node.is_a("ExecutePipeline") or bool(activity.inner_scopes)
    )


def earlier_child(earlier: Earlier | None, pipeline_name: str) -> PipelineRun | None:
    if earlier is None:
        return None
    return PipelineRun.objects.filter(
        parent_attempt_id=earlier.attempt.pk, pipeline_name=pipeline_name
    ).first()


def _text(activity: Activity) -> str:
    return json.dumps(activity.type_properties.value, ensure_ascii=False)

"""What a rerun takes over from the earlier run, instead of running it again."""

import json
import re
from dataclasses import dataclass, field
from uuid import UUID

from factories.definitions.views import Activity
from runner.engine.decide import FAILURES, Status
from runner.engine.recording import BULKY
from runner.engine.state import Container, RunScope, RunState
from runner.models import ActivityRun, PipelineRun

_VOLATILE = re.compile(
    r"\b(utcNow|guid|rand|get(Future|Past)Time)\s*\(|\b(RunId|TriggerTime|TriggerId)\b", re.I
)


@dataclass(frozen=True)
class Recovery:
    """Stored with the rerun. With no start, it goes on from the activities that failed."""

    run: str
    start: str = ""
    changed_parameters: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Earlier:
    attempt: ActivityRun
    is_settled: bool
    """It comes before the activity that the rerun starts from, so even a failure stands."""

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
        if self.recovery is None:
            return None
        if scope.key not in self._scopes:
            self._scopes[scope.key] = self._read(scope, self.recovery)
        found = self._scopes[scope.key].get(activity.name)
        return found if found and found.attempt.type_name == activity.type_name else None

    def keeps_value(self, activity: Activity) -> bool:
        """Whether a variable gets its earlier value, rather than having it worked out again.

        A time or a guid must stay as it was, to match the outputs that are taken over.
        """
        text = json.dumps(activity.type_properties.value).casefold()
        changed = self.recovery.changed_parameters if self.recovery else []
        reads_changed = any(
            re.search(rf"parameters\W+{re.escape(name.casefold())}\b", text) for name in changed
        )
        return bool(_VOLATILE.search(text)) and not reads_changed

    def _read(self, scope: RunScope, recovery: Recovery) -> dict[str, Earlier]:
        key = self._earlier_key(scope)
        if key is None:
            return {}
        rows = ActivityRun.objects.filter(run=UUID(recovery.run), scope=key, was_retried=False)
        attempts = {row.name: row for row in rows.defer(*BULKY)}
        settled: set[str] = set()
        if scope.container and scope.container.loop.is_settled:
            afresh, settled = set(), set(attempts)
        elif way_in := self._on_the_way(scope, recovery.start):
            afresh, settled = scope.graph.after([way_in]), scope.graph.before(way_in)
            afresh |= {way_in} & {recovery.start}
        else:
            afresh = set()
        failed = (
            name for name, row in attempts.items() if row.status in FAILURES and name not in settled
        )
        afresh |= scope.graph.after(failed) - settled
        return {
            name: Earlier(row, name in settled)
            for name, row in attempts.items()
            if name not in afresh
        }

    def _on_the_way(self, scope: RunScope, start: str) -> str:
        """The activity in this scope that is the start, or holds it."""
        while start and start not in scope.graph.names:
            start = self._state.plan.container_of.get(start, "")
        return start

    def _earlier_key(self, scope: RunScope) -> str | None:
        container = scope.container
        if container is None:
            return ""
        if not container.loop.earlier:
            return None
        before = self._state.container(UUID(container.loop.earlier))
        is_same = before.loop.body == container.loop.body and self._is_same_item(
            before, container, scope.index
        )
        return before.scope_key(scope.index) if is_same else None

    def _is_same_item(self, before: Container, now: Container, index: int) -> bool:
        if not now.loop.items_key:
            return True
        return self._state.items_of(before)[index : index + 1] == [self._state.items_of(now)[index]]


def earlier_child(earlier: Earlier | None, pipeline_name: str) -> PipelineRun | None:
    if earlier is None:
        return None
    return PipelineRun.objects.filter(
        parent_attempt_id=earlier.attempt.pk, pipeline_name=pipeline_name
    ).first()

"""The published triggers, as a list shows them."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any

from django.db.models import OuterRef, Subquery

from factories import clock
from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Settings
from factories.definitions.resources import Resource
from factories.definitions.views import Trigger
from runner.catalog import CATALOG
from runner.models import TriggerRun, TriggerState
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.firing import states_of
from runner.scheduling.triggers.types import SCHEDULE, TUMBLING_WINDOW, TriggerType
from runner.scheduling.triggers.windows import TriggerWindows


@dataclass(frozen=True)
class TriggerOverview:
    schedule: Schedule
    trigger: Resource
    state: TriggerState | None
    last_run: TriggerRun | None

    @property
    def is_started(self) -> bool:
        return bool(self.state and self.state.started_at)

    @cached_property
    def type(self) -> TriggerType[Any] | None:
        with suppress(DefinitionError):
            return CATALOG.require(Trigger.of(self.trigger), TriggerType)
        return None

    @cached_property
    def settings(self) -> Settings | None:
        """None if they have a fault, or the type is not one that runs."""
        with suppress(DefinitionError):
            return self.type.of(self.trigger) if self.type else None
        return None

    @property
    def pipelines(self) -> list[str]:
        with suppress(DefinitionError):
            return [target.pipeline.name for target in Trigger.of(self.trigger).targets]
        return []

    @cached_property
    def windows(self) -> TriggerWindows | None:
        is_tumbling = self.settings and self.type is TUMBLING_WINDOW
        return TriggerWindows(self.schedule, self.trigger) if is_tumbling else None

    @property
    def next_time(self) -> datetime | None:
        return next(iter(self.next_times(1)), None)

    def next_times(self, count: int = 5) -> list[datetime]:
        """Whether it is started or not."""
        now = clock.now()
        if windows := self.windows:
            return list(map(windows.due_time, windows.indexes[len(windows.due(now)) :][:count]))
        if self.settings and (settings := SCHEDULE.of(self.trigger)):
            return list(islice(settings.times.recurrence.since(now), count))
        return []


def overviews(schedule: Schedule, triggers: list[Resource]) -> list[TriggerOverview]:
    runs = schedule.factory.trigger_runs.filter(environment=schedule.environment)
    newest = runs.filter(trigger_key=OuterRef("trigger_key")).order_by("-started_at")
    known = states_of(schedule).filter(trigger_key__in=[each.key for each in triggers])
    states = {s.trigger_key: s for s in known.annotate(last=Subquery(newest.values("pk")[:1]))}
    last_runs = TriggerRun.objects.filter(pk__in=[each.last for each in states.values()])
    last = {each.trigger_key: each for each in last_runs}
    return [TriggerOverview(schedule, t, states.get(t.key), last.get(t.key)) for t in triggers]

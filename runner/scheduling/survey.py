"""Where a factory's slices stand, read once for a whole pass and not for each activity."""

from collections import Counter, defaultdict
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.db.models import Q

from factories import clock
from factories.calendars.windows import Window, gaps
from factories.definitions.production import Producer
from factories.definitions.resources import Resource
from runner.engine.decide import Status
from runner.models import Purpose, SliceCheck, SliceRange
from runner.scheduling.ledger import Mark
from runner.scheduling.schedule import Schedule, untaken_slices


class Survey:
    """Each part is read when it is first needed, and then stays as it was."""

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.now: datetime = clock.now()
        self._where = {"factory": schedule.factory, "environment": schedule.environment}

    def untaken(self, resource: Resource, window: Window) -> list[Window]:
        return gaps(window, self._taken[resource.key])

    def backlog(self, producer: Producer) -> list[Window]:
        """The stretches of whole slices that are due and have not been started."""
        due = producer.grid.span(self.schedule.due_slices(producer, self.now))
        return untaken_slices(producer.grid, self.untaken(producer.outputs[0], due))

    def free_slots(self, producer: Producer) -> int:
        running = self._running[producer.pipeline.casefold(), producer.activity.name.casefold()]
        return max(0, max(1, producer.policy.concurrency) - running)

    @cached_property
    def runs(self) -> list[tuple[UUID, str, str, UUID]]:
        """The scheduler's unfinished runs: id, pipeline, activity and version."""
        runs = self.schedule.factory.runs.filter(
            environment=self.schedule.environment,
            status__in=[Status.IN_PROGRESS, Status.CANCELING],
            purpose__in=[Purpose.SLICE, Purpose.ONE_TIME],
        )
        return list(runs.values_list("pk", "pipeline_name", "only_activity", "version"))

    @cached_property
    def with_checks_due(self) -> set[str]:
        """Datasets' keys."""
        checks = SliceCheck.objects.filter(check_is_due(self.schedule), **self._where)
        return set(checks.values_list("dataset_key", flat=True).distinct())

    @cached_property
    def _running(self) -> Counter[tuple[str, str]]:
        return Counter((pipeline.casefold(), name.casefold()) for _, pipeline, name, _ in self.runs)

    @cached_property
    def _taken(self) -> defaultdict[str, list[Window]]:
        taken: defaultdict[str, list[Window]] = defaultdict(list)
        ranges = SliceRange.objects.filter(**self._where, mark=Mark.TAKEN)
        for key, *edges in sorted(ranges.values_list("dataset_key", "start", "end")):
            taken[key].append(Window(*edges))
        return taken


def check_is_due(schedule: Schedule) -> Q:
    """A newly published dataset is looked at again at once: its path may have been corrected."""
    return Q(due_at__isnull=False) & (Q(due_at__lte=clock.now()) | ~Q(version=schedule.version_id))

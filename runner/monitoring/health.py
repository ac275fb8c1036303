"""Whether the schedulers and workers are alive, and whether the queue moves."""

import os
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db.models import Count, Min
from django.db.models.functions import Coalesce

from factories import clock
from factories.database import writing
from runner.models import ActivityRun, Phase
from runner.monitoring.models import Duty, Process

SILENCE_ALLOWED = timedelta(minutes=1)
STANDSTILL_ALLOWED = timedelta(minutes=6)
"""Longer than a lost nudge can take to be sent again."""
LOST_ARE_REMEMBERED = timedelta(days=1)

_EVER = datetime.min.replace(tzinfo=UTC)


def new_process(duty: Duty, environment: str, threads: int = 0) -> Process:
    name = f"{socket.gethostname()}:{os.getpid()}"[:128]
    return Process(duty=duty, name=name, environment=environment, threads=threads)


def report_alive(process: Process, at: datetime) -> None:
    process.seen_at = at
    with writing():
        process.save()


def report_stopped(process_id: UUID) -> None:
    with writing():
        Process.objects.filter(pk=process_id).delete()


def forget_lost_processes() -> None:
    Process.objects.filter(seen_at__lt=clock.now() - LOST_ARE_REMEMBERED).delete()


@dataclass(frozen=True)
class Crew:
    """The processes that have one duty."""

    alive: list[Process]
    last_seen: datetime | None

    @classmethod
    def of(cls, processes: Iterable[Process], duty: Duty) -> "Crew":
        known = [each for each in processes if each.duty == duty]
        alive = [each for each in known if clock.now() - each.seen_at <= SILENCE_ALLOWED]
        return cls(alive, max((each.seen_at for each in known), default=None))

    @property
    def threads(self) -> int:
        return sum(each.threads for each in self.alive)


@dataclass(frozen=True)
class Queue:
    """One factory's activities that need a worker."""

    waiting: int = 0
    running: int = 0
    waiting_since: datetime | None = None

    @property
    def oldest_wait(self) -> timedelta:
        return max(timedelta(), clock.now() - (self.waiting_since or clock.now()))


@dataclass(frozen=True)
class Health:
    schedulers: Crew
    workers: Crew
    queues: dict[int, Queue]
    """By the factory's id."""
    is_moving: bool
    """A long queue is no fault, so long as workers are taking from it."""

    @property
    def parts(self) -> dict[str, bool]:
        return {
            "scheduler": bool(self.schedulers.alive),
            "workers": bool(self.workers.alive),
            "queue": self.is_moving,
        }

    @property
    def busy_threads(self) -> int:
        return sum(queue.running for queue in self.queues.values())

    def queue_of(self, factory_id: int) -> Queue:
        return self.queues.get(factory_id, Queue())


def health_of(environment: str) -> Health:
    processes = list(Process.objects.filter(environment__in=[environment, ""]))
    queues = _queues(environment)
    return Health(
        Crew.of(processes, Duty.SCHEDULER),
        Crew.of(processes, Duty.WORKER),
        queues,
        _is_moving(environment, list(queues.values())),
    )


def _queues(environment: str) -> dict[int, Queue]:
    # Only unfinished attempts have a due time, so its index skips the history.
    needy = ActivityRun.objects.filter(
        due_at__gt=_EVER, phase__in=[Phase.QUEUED, Phase.CLAIMED], run__environment=environment
    )
    groups = needy.values_list("run__factory", "phase").annotate(
        count=Count("pk"), since=Min(Coalesce("queued_at", "started_at"))
    )
    found = {(factory_id, phase): (count, since) for factory_id, phase, count, since in groups}

    def queue(factory_id: int) -> Queue:
        waiting, since = found.get((factory_id, Phase.QUEUED), (0, None))
        return Queue(waiting, found.get((factory_id, Phase.CLAIMED), (0, None))[0], since)

    return {factory_id: queue(factory_id) for factory_id, _ in found}


def _is_moving(environment: str, queues: list[Queue]) -> bool:
    if any(q.running for q in queues) or all(q.oldest_wait <= STANDSTILL_ALLOWED for q in queues):
        return True
    lately = ActivityRun.objects.filter(ended_at__gt=clock.now() - STANDSTILL_ALLOWED)
    return lately.filter(run__environment=environment).exclude(worker="").exists()

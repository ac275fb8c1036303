"""Whether the schedulers and workers are alive, and whether the queue moves."""

import os
import socket
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db.models import Count, Min
from django.db.models.functions import Coalesce

from factories import clock
from factories.database import writing
from factories.sealing import key_id
from runner.models import ActivityRun, Phase
from runner.monitoring.models import Duty, Process

STANDSTILL_ALLOWED = timedelta(minutes=6)
"""Longer than a lost nudge can take to be sent again."""
LOST_ARE_REMEMBERED = timedelta(days=1)

_EVER = datetime.min.replace(tzinfo=UTC)


def new_process(duty: Duty, environment: str, threads: int = 0) -> Process:
    name = f"{socket.gethostname()}:{os.getpid()}"[:128]
    return Process(duty=duty, name=name, environment=environment, threads=threads, key_id=key_id())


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

    known: list[Process]

    @classmethod
    def of(cls, processes: Iterable[Process], duty: Duty) -> "Crew":
        return cls([each for each in processes if each.duty == duty])

    @property
    def alive(self) -> list[Process]:
        return [each for each in self.known if each.is_alive]

    @property
    def last_seen(self) -> datetime | None:
        return max((each.seen_at for each in self.known), default=None)

    def takes(self, queue: str) -> list[Process]:
        """Those that would take new work from it."""
        willing = (each for each in self.alive if not each.is_draining)
        return [each for each in willing if not each.queues or queue in each.queues]

    @property
    def threads(self) -> int:
        return sum(each.threads for each in self.alive)


@dataclass(frozen=True)
class Queue:
    """One factory's activities that need a worker."""

    waiting_by_queue: dict[str, int] = field(default_factory=dict)
    running: int = 0
    waiting_since: datetime | None = None

    @property
    def waiting(self) -> int:
        return sum(self.waiting_by_queue.values())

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
            "workers": bool(self.workers.alive) and not any(map(self.unstaffed, self.queues)),
            "queue": self.is_moving,
        }

    @property
    def busy_threads(self) -> int:
        return sum(queue.running for queue in self.queues.values())

    def queue_of(self, factory_id: int) -> Queue:
        return self.queues.get(factory_id, Queue())

    def unstaffed(self, factory_id: int) -> dict[str, int]:
        """How much of that factory's work waits in each queue that has no worker."""
        waiting = self.queue_of(factory_id).waiting_by_queue
        return {queue: count for queue, count in waiting.items() if not self.workers.takes(queue)}


def workers_of(environment: str) -> Crew:
    return Crew.of(_processes(environment), Duty.WORKER)


def _processes(environment: str) -> list[Process]:
    return list(Process.objects.filter(environment__in=[environment, ""]).order_by("started_at"))


def health_of(environment: str) -> Health:
    processes, queues = _processes(environment), _queues(environment)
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
    groups = list(
        needy.values_list("run__factory", "phase", "queue").annotate(
            count=Count("pk"), since=Min(Coalesce("queued_at", "started_at"))
        )
    )

    def queue(factory_id: int) -> Queue:
        waiting = [each for each in groups if each[:2] == (factory_id, Phase.QUEUED)]
        return Queue(
            {name: count for _, _, name, count, _ in waiting},
            sum(each[3] for each in groups if each[:2] == (factory_id, Phase.CLAIMED)),
            min((since for *_, since in waiting), default=None),
        )

    return {factory_id: queue(factory_id) for factory_id in {each[0] for each in groups}}


def _is_moving(environment: str, queues: list[Queue]) -> bool:
    if any(q.running for q in queues) or all(q.oldest_wait <= STANDSTILL_ALLOWED for q in queues):
        return True
    lately = ActivityRun.objects.filter(ended_at__gt=clock.now() - STANDSTILL_ALLOWED)
    return lately.filter(run__environment=environment).exclude(worker="").exists()

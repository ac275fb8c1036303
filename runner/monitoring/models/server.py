"""The processes that are at work, and what holds for a whole environment."""

import uuid
from datetime import timedelta

from django.db import models

from factories import clock
from factories.database import JsonTextField

SILENCE_ALLOWED = timedelta(minutes=1)


class Duty(models.TextChoices):
    SCHEDULER = "scheduler"
    WORKER = "worker"


class Process(models.Model):
    """The row goes when the process stops cleanly, so an old one tells of a crash or a hang."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    duty = models.CharField(max_length=16, choices=Duty)
    name = models.CharField(max_length=128)
    """`host:pid`, as in `ActivityRun.worker`."""
    environment = models.CharField(max_length=64, blank=True)
    """Empty for a Celery worker, which takes the work of any."""
    threads = models.PositiveIntegerField(default=0)
    queues = JsonTextField(default=list)
    """Those that a Celery worker takes from. A worker that names none takes all work."""
    key_id = models.CharField(max_length=16, blank=True)
    """Tells which key it encrypts with."""
    is_draining = models.BooleanField(default=False)
    started_at = models.DateTimeField(default=clock.now)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.duty} {self.name}"

    @property
    def is_alive(self) -> bool:
        return clock.now() - self.seen_at <= SILENCE_ALLOWED


class Upkeep(models.Model):
    """Schedulers take turns at an environment's upkeep by locking this row."""

    environment = models.CharField(max_length=64, unique=True)
    retention_days = models.PositiveIntegerField(null=True)
    """None keeps history for ever."""

    def __str__(self) -> str:
        return f"The upkeep of {self.environment}"

"""Pipeline runs and their attempts."""

import uuid
from datetime import timedelta

from django.db import models

from factories import clock
from factories.calendars.windows import Window
from factories.database import JsonTextField, MessageField
from factories.definitions.names import MAX_RESOURCE_NAME
from factories.models import Factory, Version
from runner.engine.decide import Status


class Purpose(models.TextChoices):
    MANUAL = "Manual"
    DEBUG = "Debug"
    SLICE = "Slice"
    CHECK = "Check"
    """Looks for a slice's data. It is deleted when it ends, and never listed."""


class Phase(models.TextChoices):
    """Where an attempt is, which also says what happens at its `due_at`."""

    PAUSED = "paused"  # Before a retry. It joins the queue.
    WAITING = "waiting"  # On a timer. It succeeds.
    QUEUED = "queued"  # A worker is nudged again.
    CLAIMED = "claimed"  # The lease expires.
    DONE = "done"


class Timed(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    status = models.CharField(max_length=16, default=Status.IN_PROGRESS.value)
    started_at = models.DateTimeField(default=clock.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def duration(self) -> timedelta:
        return max(timedelta(), (self.ended_at or clock.now()) - self.started_at)


class PipelineRun(Timed):
    """A version 2 pipeline's run, or one version 1 activity's run for one slice."""

    factory = models.ForeignKey(Factory, models.CASCADE, related_name="runs")
    version = models.ForeignKey(Version, models.CASCADE)
    environment = models.CharField(max_length=64)
    pipeline_name = models.CharField(max_length=MAX_RESOURCE_NAME)
    purpose = models.CharField(max_length=16, choices=Purpose)
    invoked_by = models.CharField(max_length=MAX_RESOURCE_NAME, blank=True)
    parameters = JsonTextField(default=dict)
    """As text, with the secure ones masked."""
    group_id = models.UUIDField(default=uuid.uuid4)
    """Shared by a run and its reruns."""
    is_latest = models.BooleanField(default=True)
    only_activity = models.CharField(max_length=MAX_RESOURCE_NAME, blank=True)
    inline_activity = JsonTextField(null=True)
    """For work that is in no pipeline, such as a check."""
    window_start = models.DateTimeField(null=True)
    window_end = models.DateTimeField(null=True)
    message = MessageField(blank=True)

    class Meta:
        indexes = (
            models.Index(fields=["factory", "environment", "-started_at"], name="runs_by_time"),
            models.Index(fields=["factory", "environment", "status"], name="runs_by_status"),
        )

    def __str__(self) -> str:
        return f"{self.pipeline_name} {self.pk}"

    @property
    def window(self) -> Window | None:
        if self.window_start and self.window_end:
            return Window(self.window_start, self.window_end)
        return None


class ActivityRun(Timed):
    """One attempt at one activity."""

    run = models.ForeignKey(PipelineRun, models.CASCADE, related_name="attempts")
    scope = models.CharField(max_length=64, blank=True)
    """The container and iteration that it is in. Empty at the top."""
    name = models.CharField(max_length=MAX_RESOURCE_NAME)
    attempt = models.PositiveIntegerField(default=0)
    type_name = models.CharField(max_length=128)
    was_retried = models.BooleanField(default=False)

    input = JsonTextField(null=True)
    sealed_input = models.TextField(blank=True)
    """The real input, encrypted, if `input` hides anything."""
    output = JsonTextField(null=True)
    """While it runs, this is its progress."""
    error = JsonTextField(null=True)

    phase = models.CharField(max_length=8, choices=Phase)
    due_at = models.DateTimeField(null=True, db_index=True)
    lease = models.UUIDField(null=True)
    worker = models.CharField(max_length=128, blank=True)
    stop_as = models.CharField(max_length=16, blank=True)
    """Cancelled or TimedOut, once its worker has been asked to stop."""
    times_lost = models.PositiveSmallIntegerField(default=0)
    commit_intent = JsonTextField(null=True)
    """Set just before it changes anything. Without it, a lost attempt is known to be harmless."""

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["run", "scope", "name", "attempt"], name="one_attempt"),
        )

    def __str__(self) -> str:
        return f"{self.name} {self.pk}"


class StagedPath(models.Model):
    """A file that an attempt may have begun. It is swept if the attempt's worker is lost."""

    attempt = models.ForeignKey(ActivityRun, models.CASCADE, related_name="staged")
    lease = models.UUIDField()
    linked_service = models.CharField(max_length=MAX_RESOURCE_NAME)
    path = models.TextField()
    sweep_at = models.DateTimeField(null=True, db_index=True)

    def __str__(self) -> str:
        return self.path

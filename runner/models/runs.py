"""Pipeline runs and their attempts."""

import uuid
from datetime import timedelta
from typing import Any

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
    TRIGGER = "Trigger"
    ONE_TIME = "OneTime"
    CHECK = "Check"
    """Looks for a slice's data. It is deleted when it ends, and never listed."""


class Phase(models.TextChoices):
    """Where an attempt is, which also says what happens at its `due_at`."""

    PAUSED = "paused"  # Before a retry, or between two polls. It joins the queue.
    WAITING = "waiting"  # On a timer. It succeeds.
    QUEUED = "queued"  # A worker is nudged again.
    CLAIMED = "claimed"  # The lease expires.
    LOOPING = "looping"  # Its inner activities run. It times out.
    CALLING = "calling"  # Its child pipeline runs. The child has ended.
    HELD = "held"  # At a breakpoint. It has no due time: a person lets it go.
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
    trigger_run = models.ForeignKey("TriggerRun", models.SET_NULL, null=True, related_name="runs")
    """What started it, or the run that it repeats. A child has none."""
    parameters = JsonTextField(default=dict)
    """As text, with the secure ones masked."""
    packed_parameters = models.TextField(default="{}")
    return_value = JsonTextField(null=True)
    sealed_secrets = models.TextField(blank=True)
    """The secret values that this run has met, so that they are masked wherever they turn up."""
    server_url = models.CharField(max_length=300, blank=True)
    """Where callbacks reach Headrace."""

    group_id = models.UUIDField(default=uuid.uuid4, db_index=True)
    """Shared by a run and its reruns."""
    is_latest = models.BooleanField(default=True)
    recovery = JsonTextField(null=True)
    """Which earlier run's results it may reuse."""
    breakpoints = JsonTextField(null=True)
    """Where a debug run pauses."""

    parent = models.ForeignKey(
        "self", models.DO_NOTHING, null=True, db_constraint=False, related_name="children"
    )
    parent_attempt_id = models.UUIDField(null=True, db_index=True)
    root_id = models.UUIDField(null=True, db_index=True)
    callers = JsonTextField(default=list)
    """The names of the pipelines above it, from the root down."""
    is_recursive = models.BooleanField(default=False)
    is_runaway = models.BooleanField(default=False)
    """It ran into the limit on depth, so its root's other recursive calls are refused too."""

    attempts_begun = models.PositiveIntegerField(default=0)
    rows_copied = models.BigIntegerField(null=True)
    """By its copies that have succeeded, so that a list need not read a long loop's attempts."""
    pending_scopes = JsonTextField(default=list)
    due_at = models.DateTimeField(null=True, db_index=True)
    """Set when a step stopped with scopes pending, to let other runs have their turn."""

    only_activity = models.CharField(max_length=MAX_RESOURCE_NAME, blank=True)
    inline_activity = JsonTextField(null=True)
    """For work that is in no pipeline, such as a check."""
    window_start = models.DateTimeField(null=True)
    window_end = models.DateTimeField(null=True)
    message = MessageField(blank=True)
    is_counted = models.BooleanField(default=False)
    """It has ended, is in the tallies, and has raised its alerts."""

    class Meta:
        indexes = (
            models.Index(fields=["factory", "environment", "-started_at"], name="runs_by_time"),
            *(
                models.Index(fields=["factory", "environment", field, "-started_at"], name=name)
                for field, name in (
                    ("status", "runs_by_status"),
                    ("pipeline_name", "runs_by_pipeline"),
                    ("purpose", "runs_by_purpose"),
                    ("invoked_by", "runs_by_invoker"),
                    ("parent", "runs_by_parent"),
                )
            ),
            models.Index(fields=["status", "environment"], name="queued_runs"),
            models.Index(
                fields=["environment", "ended_at"],
                condition=models.Q(is_counted=False),
                name="uncounted_runs",
            ),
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
    """`container's id/iteration`, or empty at the top."""
    name = models.CharField(max_length=MAX_RESOURCE_NAME)
    attempt = models.PositiveIntegerField(default=0)
    position = models.PositiveIntegerField()
    """The order in which the run's attempts began."""
    type_name = models.CharField(max_length=128)
    was_retried = models.BooleanField(default=False)
    is_reused = models.BooleanField(default=False)
    """It did not run: a rerun took it over from the earlier run."""

    evaluated = JsonTextField(default=dict)
    """The activity's `typeProperties`, `policy`, references and so on, as people may see them."""
    sealed_evaluated = models.TextField(blank=True)
    """The real thing, encrypted, if that hides anything."""
    output = JsonTextField(null=True)
    """As people may see it. While the attempt runs, this is its progress."""
    sealed_output = models.TextField(blank=True)
    summary = JsonTextField(default=dict)
    """The few figures of the output that lists show, since the whole may be huge."""
    error = JsonTextField(null=True)
    sealed_error = models.TextField(blank=True)
    packed_state = models.TextField(blank=True)
    """A container's place in its loop, or what a paused attempt wants back."""

    phase = models.CharField(max_length=8, choices=Phase)
    due_at = models.DateTimeField(null=True, db_index=True)
    lease = models.UUIDField(null=True)
    queue = models.CharField(max_length=MAX_RESOURCE_NAME, blank=True)
    """In a cluster, the runtime whose workers take it. Empty for the default queue."""
    worker = models.CharField(max_length=128, blank=True)
    stop_as = models.CharField(max_length=16, blank=True)
    """Cancelled or TimedOut, once its worker has been asked to stop."""
    queued_at = models.DateTimeField(null=True)
    """When it last joined the queue."""
    first_claimed_at = models.DateTimeField(null=True)
    callback_digest = models.CharField(max_length=64, blank=True, db_index=True)
    sealed_callback = models.TextField(blank=True)
    mocked_by = models.CharField(max_length=256, blank=True)
    """The mock that answered in its place."""
    times_lost = models.PositiveSmallIntegerField(default=0)
    losses = JsonTextField(null=True)
    """For the log: each lost `worker`, when it `claimed` the attempt, and when it was `lost`."""
    commit_intent = JsonTextField(null=True)
    """Set just before it changes anything. Without it, a lost attempt is known to be harmless."""

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["run", "scope", "name", "attempt"], name="one_attempt"),
        )
        indexes = (
            models.Index(fields=["run", "position"], name="attempts_in_order"),
            models.Index(
                fields=["run", "status", "was_retried", "position", "scope"],
                name="attempts_by_status",
            ),
            models.Index(fields=["ended_at"], name="attempts_by_end"),
        )

    def __str__(self) -> str:
        return f"{self.name} {self.pk}"

    @property
    def running_for(self) -> timedelta | None:
        """While a worker has it."""
        is_held = self.phase == Phase.CLAIMED
        return clock.now() - self.first_claimed_at if is_held and self.first_claimed_at else None

    @property
    def input(self) -> Any:
        return self.evaluated.get("typeProperties")


class RunVariable(models.Model):
    run = models.ForeignKey(PipelineRun, models.CASCADE, related_name="variables")
    name = models.CharField(max_length=64)
    """A digest, since a variable's name has no limit."""
    packed_value = models.TextField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["run", "name"], name="one_variable"),)

    def __str__(self) -> str:
        return self.name


class StagedPath(models.Model):
    """A file that an attempt may have begun. It is swept if the attempt's worker is lost."""

    JOB = "//job"
    """In place of a path: a job on a cluster, which is stopped only if the attempt ends first."""

    attempt = models.ForeignKey(ActivityRun, models.CASCADE, related_name="staged")
    lease = models.UUIDField()
    sealed_reference = models.TextField()
    """To its linked service, with any parameters."""
    path = models.TextField()
    sweep_at = models.DateTimeField(null=True, db_index=True)

    def __str__(self) -> str:
        return self.path

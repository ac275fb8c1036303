"""Version 2 triggers. A window's fate is kept as a `SliceRange`, under its trigger's key."""

from django.db import models

from factories import clock
from factories.calendars.windows import Window
from factories.database import JsonTextField, MessageField
from factories.definitions.names import MAX_RESOURCE_NAME
from factories.definitions.node import JsonObject
from factories.models import RESOURCE_KEY_LENGTH, Factory
from factories.sealing import unseal
from runner.models.runs import Timed

MISSED = "Missed"
"""The status of a record that stands for scheduled times that passed with no scheduler up."""


class TriggerState(models.Model):
    """It changes under its factory's lock, but for a look's lease and outcome."""

    factory = models.ForeignKey(Factory, models.CASCADE)
    environment = models.CharField(max_length=64)
    trigger_key = models.CharField(max_length=RESOURCE_KEY_LENGTH)
    started_at = models.DateTimeField(null=True)
    """None while it is stopped. A change of a watch's filters moves it to the last look."""
    basis = JsonTextField(null=True)
    """The `type` and `typeProperties` that the rest was worked out from."""
    due_at = models.DateTimeField(null=True, db_index=True)
    """When the scheduler next has something to do for it."""
    trouble = MessageField(blank=True)
    """Why it cannot fire, or why the last look at its store failed."""

    blocked_window = models.DateTimeField(null=True)
    """The start of the oldest window that waits on a dependency."""
    blocked_since = models.DateTimeField(null=True)

    watches = models.BooleanField(default=True)
    """Storage events come from looking at the store, and not from Event Grid."""
    look = models.UUIDField(null=True)
    """Only the look that holds this may record what it saw."""
    looked_at = models.DateTimeField(null=True)
    """None after a change of its filters: blobs older than `started_at` are then only noted."""

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["factory", "environment", "trigger_key"], name="one_trigger_state"
            ),
        )

    def __str__(self) -> str:
        return f"{self.trigger_key} in {self.environment}"


class TriggerRun(Timed):
    """What a trigger did about one time, window or event. Its pipeline runs are `runs`."""

    factory = models.ForeignKey(Factory, models.CASCADE, related_name="trigger_runs")
    environment = models.CharField(max_length=64)
    trigger_key = models.CharField(max_length=RESOURCE_KEY_LENGTH)
    trigger_name = models.CharField(max_length=MAX_RESOURCE_NAME)
    type_name = models.CharField(max_length=128)
    occasion = models.CharField(max_length=64)
    """The scheduled time, the window's start, or a digest of the event."""
    number = models.PositiveIntegerField(default=1)
    """1 for the first run, and one more for each rerun."""

    scheduled_at = models.DateTimeField(null=True)
    window_start = models.DateTimeField(null=True)
    window_end = models.DateTimeField(null=True)
    body = JsonTextField(null=True)
    """What `triggerBody()` gives, with its secrets masked."""
    sealed_body = models.TextField(blank=True, default="")
    """The whole body and its secrets, encrypted, if it has any."""
    message = MessageField(blank=True)
    retries = models.PositiveIntegerField(default=0)
    retry_at = models.DateTimeField(null=True)
    is_counted = models.BooleanField(default=False)
    """It has ended, is in the totals, and has raised its alerts."""

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["factory", "environment", "trigger_key", "occasion", "number"],
                name="one_run_for_an_occasion",
            ),
        )
        indexes = (
            models.Index(fields=["factory", "environment", "-started_at"], name="fired_by_time"),
            models.Index(
                fields=["factory", "environment", "trigger_key", "-started_at"],
                name="fired_by_trigger",
            ),
            models.Index(
                fields=["factory", "environment", "status", "-started_at"], name="fired_by_status"
            ),
            models.Index(
                fields=["environment", "ended_at"],
                condition=models.Q(is_counted=False),
                name="uncounted_firings",
            ),
        )

    def __str__(self) -> str:
        return f"{self.trigger_name} {self.pk}"

    @property
    def whole_body(self) -> JsonObject | None:
        body: JsonObject | None = (
            unseal(self.sealed_body)["body"] if self.sealed_body else self.body
        )
        return body

    @property
    def secrets(self) -> list[str]:
        return list(unseal(self.sealed_body)["secrets"]) if self.sealed_body else []

    @property
    def window(self) -> Window | None:
        if self.window_start and self.window_end:
            return Window(self.window_start, self.window_end)
        return None


class WatchedFile(models.Model):
    """A blob as the last look found it."""

    state = models.ForeignKey(TriggerState, models.CASCADE, related_name="files")
    path = models.TextField()
    signature = models.CharField(max_length=128)

    def __str__(self) -> str:
        return self.path


class EventKey(models.Model):
    """What proves that a delivery of events may start a factory's triggers."""

    factory = models.ForeignKey(Factory, models.CASCADE)
    environment = models.CharField(max_length=64)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=clock.now)

    def __str__(self) -> str:
        return f"An event key of {self.factory}"

"""Version 1 slices. They are computed from the grid: only what has happened to them is stored."""

from django.db import models

from factories import clock
from factories.calendars.windows import Window
from factories.database import JsonTextField, MessageField
from factories.definitions.names import MAX_RESOURCE_NAME
from factories.models import RESOURCE_KEY_LENGTH, Factory, Version
from runner.models.runs import PipelineRun


class SliceSpan(models.Model):
    factory = models.ForeignKey(Factory, models.CASCADE)
    environment = models.CharField(max_length=64)
    dataset_key = models.CharField(max_length=RESOURCE_KEY_LENGTH)
    start = models.DateTimeField()
    end = models.DateTimeField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.dataset_key} from {self.start} to {self.end}"

    @property
    def window(self) -> Window:
        return Window(self.start, self.end)


class SliceRange(SliceSpan):
    """Neighbouring slices with the same mark. It outlives the history of their runs."""

    mark = models.CharField(max_length=24)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["factory", "environment", "dataset_key", "mark", "start"], name="one_range"
            ),
        )
        indexes = (models.Index(fields=["factory", "environment", "mark"], name="ranges_by_mark"),)


class SliceRun(SliceSpan):
    """Ties a run to the slice that it produces."""

    number = models.PositiveIntegerField()
    """1 for the first run, and one more for each rerun."""
    dataset_name = models.CharField(max_length=MAX_RESOURCE_NAME)
    run = models.OneToOneField(PipelineRun, models.CASCADE, related_name="slice")
    is_active = models.BooleanField(default=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["factory", "environment", "dataset_key", "start", "number"],
                name="one_run_for_a_slice",
            ),
        )
        indexes = (
            models.Index(
                fields=["factory", "environment", "dataset_key", "is_active"], name="active_slices"
            ),
        )


class Backfill(SliceSpan):
    """A range that someone asked to run again. Its progress is read from the ranges."""

    total = models.BigIntegerField()
    """How many slices it put back to Waiting."""
    already_ended = JsonTextField(default=dict)
    """How many slices in the range it left as they were, by state."""
    requested_by = models.CharField(max_length=150)
    requested_at = models.DateTimeField(default=clock.now)


class OneTimePipeline(models.Model):
    """It outlives the history of its run, so that the pipeline never runs twice by itself."""

    factory = models.ForeignKey(Factory, models.CASCADE)
    environment = models.CharField(max_length=64)
    pipeline_key = models.CharField(max_length=RESOURCE_KEY_LENGTH)
    revision_id = models.BigIntegerField()
    created_at = models.DateTimeField(default=clock.now)
    status = models.CharField(max_length=16, blank=True)
    """Of its latest run. Empty until it has begun."""

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["factory", "environment", "pipeline_key"], name="one_time_only"
            ),
        )

    def __str__(self) -> str:
        return self.pipeline_key


class SliceCheck(SliceSpan):
    """Slices whose data is being looked for. It is kept after a failure, for its message."""

    is_external = models.BooleanField()
    checks_made = models.PositiveIntegerField(default=0)
    message = MessageField(blank=True)
    version = models.ForeignKey(Version, models.CASCADE, null=True)
    """What the last check read the dataset from."""
    run = models.OneToOneField(PipelineRun, models.SET_NULL, null=True, related_name="+")
    due_at = models.DateTimeField(null=True)
    """None while a check runs, and after the last one."""
    is_counted = models.BooleanField(default=False)
    """It has failed for good, and has raised its alerts."""

    class Meta:
        indexes = (
            models.Index(
                fields=["factory", "environment", "dataset_key", "due_at"], name="due_checks"
            ),
            models.Index(
                fields=["environment", "due_at"],
                condition=models.Q(is_counted=False),
                name="uncounted_checks",
            ),
        )

"""Sums over the runs that have ended. They outlive those runs."""

from django.db import models

from factories.database import MessageField
from factories.definitions.names import MAX_RESOURCE_NAME
from factories.models import Factory


class Sums(models.Model):
    factory = models.ForeignKey(Factory, models.CASCADE, db_index=False)
    environment = models.CharField(max_length=64)
    name = models.CharField(max_length=MAX_RESOURCE_NAME)
    status = models.CharField(max_length=16)

    runs = models.BigIntegerField(default=0)
    seconds = models.FloatField(default=0)
    longest = models.FloatField(default=0)
    rows = models.BigIntegerField(default=0)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.runs} of {self.name}: {self.status}"


class Tally(Sums):
    """A pipeline's runs that began in one period."""

    hours = models.PositiveSmallIntegerField()
    start = models.DateTimeField()

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["factory", "environment", "hours", "start", "name", "status"],
                name="one_tally",
            ),
        )


class Total(Sums):
    """All the runs that a pipeline or trigger has ever had, and the last of them."""

    kind = models.CharField(max_length=16)
    activity = models.CharField(max_length=MAX_RESOURCE_NAME, blank=True)
    """In version 1, where one activity's success says nothing of another's."""
    last_id = models.UUIDField(null=True)
    last_ended_at = models.DateTimeField(null=True)
    last_message = MessageField(blank=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["factory", "environment", "kind", "name", "activity", "status"],
                name="one_total",
            ),
        )

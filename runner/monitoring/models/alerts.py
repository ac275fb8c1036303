"""Who is told of what, and what they have been told."""

import uuid
from functools import cached_property

from django.db import models

from factories import clock
from factories.database import JsonTextField, MessageField
from factories.definitions.names import MAX_RESOURCE_NAME
from factories.models import Factory


class Event(models.TextChoices):
    FAILED = "failed"
    LONG = "long"
    LATE = "late"
    MISSED = "missed"
    ZERO_ROWS = "zeroRows"
    TEST = "test"


class Channel(models.TextChoices):
    MAIL = "mail", "E-mail"
    SLACK = "slack", "Slack"
    TEAMS = "teams", "Microsoft Teams"
    JSON = "json", "JSON webhook"


class Fate(models.TextChoices):
    PENDING = "Pending"
    SENT = "Sent"
    FAILED = "Failed"


class AlertRule(models.Model):
    factory = models.ForeignKey(Factory, models.CASCADE, related_name="alert_rules")
    environment = models.CharField(max_length=64)
    name = models.CharField(max_length=100)
    is_enabled = models.BooleanField(default=True)
    pipelines = JsonTextField(default=list)
    """None listed means all, and those to come."""

    on_failure = models.BooleanField(default=False)
    on_zero_rows = models.BooleanField(default=False)
    long_minutes = models.PositiveIntegerField(null=True)
    late_minutes = models.PositiveIntegerField(null=True)

    recipients = JsonTextField(default=list)
    webhook_format = models.CharField(max_length=8, choices=Channel, blank=True)
    sealed_webhook = models.TextField(blank=True)
    webhook_origin = models.CharField(max_length=300, blank=True)
    """All of the URL that anyone is shown."""
    server_url = models.CharField(max_length=300, blank=True)
    """Where its author reached the studio, for links."""

    since = models.DateTimeField(default=clock.now)
    """When it was made or last turned on. What ended before that is none of its business."""
    watched_until = models.DateTimeField(default=clock.now)
    """What became long or late by then has been dealt with."""
    quiet_until = models.DateTimeField(null=True)
    streak = models.PositiveIntegerField(default=0)
    """How many messages in a row have followed closely on the one before."""

    def __str__(self) -> str:
        return self.name

    def covers(self, *pipelines: str) -> bool:
        return not self.pipelines or any(each.casefold() in self._keys for each in pipelines)

    @cached_property
    def _keys(self) -> set[str]:
        return {name.casefold() for name in self.pipelines}


class Alert(models.Model):
    """It waits here for its rule's next message."""

    rule = models.ForeignKey(AlertRule, models.CASCADE, related_name="alerts")
    event = models.CharField(max_length=16, choices=Event)
    kind = models.CharField(max_length=16)
    name = models.CharField(max_length=MAX_RESOURCE_NAME)
    """Of the pipeline, trigger or dataset."""
    count = models.BigIntegerField(default=1)
    title = MessageField()
    detail = MessageField(blank=True)
    run_id = models.UUIDField(null=True)
    path = models.TextField()
    at = models.DateTimeField(default=clock.now)

    def __str__(self) -> str:
        return str(self.title)


class Delivery(models.Model):
    """One message to one destination. It is the history too."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    factory = models.ForeignKey(Factory, models.CASCADE, related_name="deliveries")
    environment = models.CharField(max_length=64)
    rule = models.ForeignKey(AlertRule, models.SET_NULL, null=True, related_name="deliveries")
    channel = models.CharField(max_length=8, choices=Channel)
    destination = models.TextField()
    """As people may see it."""
    digest = JsonTextField()
    is_test = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=clock.now)

    fate = models.CharField(max_length=8, choices=Fate, default=Fate.PENDING)
    tries = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(null=True, db_index=True)
    """When it is next tried. During a try, when its worker counts as lost."""
    ended_at = models.DateTimeField(null=True)
    trouble = MessageField(blank=True)

    class Meta:
        indexes = (
            models.Index(fields=["factory", "environment", "-created_at"], name="sent_by_time"),
        )

    def __str__(self) -> str:
        return f"{self.channel} to {self.destination}"

"""Gathering a rule's waiting alerts into one message for each of its destinations.

The first alert goes at once. While more keep coming the pauses grow, so a backlog of failing
slices makes a few messages that count them.
"""

from datetime import timedelta
from typing import TypedDict
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import Exists, Max, OuterRef, Q, Sum

from factories import clock
from factories.definitions.times import format_time
from runner.monitoring import links
from runner.monitoring.models import Alert, AlertRule, Channel, Delivery, Event
from runner.monitoring.turns import turn
from runner.outbound.guard import loopback_addresses

PAUSES = (timedelta(minutes=1), timedelta(minutes=5), timedelta(minutes=15))
MOST_TOLD_SINGLY = 10
MOST_LINES = 50
RULES_IN_A_PASS = 20


class Line(TypedDict):
    """One alert or, if `count` is over 1, the latest of that many like it."""

    event: str
    kind: str
    name: str
    count: int
    title: str
    detail: str
    runId: str | None
    url: str
    time: str


class Digest(TypedDict):
    """It is the body of a JSON webhook too, so its names are a contract."""

    factory: str
    environment: str
    rule: str
    title: str
    count: int
    alerts: list[Line]
    url: str


def gather_alerts(environment: str) -> None:
    ready = AlertRule.objects.filter(
        Exists(Alert.objects.filter(rule=OuterRef("pk"))),
        Q(quiet_until=None) | Q(quiet_until__lte=clock.now()),
        environment=environment,
    )
    for rule_id in list(ready.values_list("pk", flat=True)[:RULES_IN_A_PASS]):
        with turn(environment):
            if rule := ready.filter(pk=rule_id).first():
                _gather(rule)


def queue_test(rule: AlertRule, person: str) -> None:
    """It takes the road that real alerts take, and does not count towards the pauses."""
    alert = Alert(
        event=Event.TEST,
        kind="rule",
        name=rule.name,
        title=f"A test of the alert rule {rule.name}",
        detail=f"{person} sent it from the studio. Nothing is wrong.",
        path=links.dashboard_path(rule.factory),
    )
    _queue(rule, [alert], 1, is_test=True)


def _gather(rule: AlertRule) -> None:
    waiting, now = rule.alerts.all(), clock.now()
    alerts = list(waiting.order_by("at", "pk")[: MOST_TOLD_SINGLY + 1])
    count = waiting.aggregate(count=Sum("count"))["count"]
    if len(alerts) > MOST_TOLD_SINGLY:
        groups = waiting.values("event", "kind", "name").annotate(last=Max("pk"), size=Sum("count"))
        sizes = dict(groups.order_by("-size", "last").values_list("last", "size")[:MOST_LINES])
        alerts = list(waiting.filter(pk__in=sizes).order_by("at", "pk"))
        for alert in alerts:
            alert.count = sizes[alert.pk]
    _queue(rule, alerts, count)
    waiting.delete()
    has_calmed = rule.quiet_until is None or now >= rule.quiet_until + PAUSES[-1]
    streak = 0 if has_calmed else min(rule.streak + 1, len(PAUSES) - 1)
    AlertRule.objects.filter(pk=rule.pk).update(streak=streak, quiet_until=now + PAUSES[streak])


def _queue(rule: AlertRule, alerts: list[Alert], count: int, *, is_test: bool = False) -> None:
    server = _server_url(rule)
    digest = Digest(
        factory=rule.factory.name,
        environment=rule.environment,
        rule=rule.name,
        title=alerts[0].title + (f", and {count - 1:,} more" if count > 1 else ""),
        count=count,
        alerts=[_line(alert, server) for alert in alerts],
        url=server + links.dashboard_path(rule.factory),
    )
    destinations = {
        Channel.MAIL: ", ".join(rule.recipients),
        rule.webhook_format: rule.webhook_origin,
    }
    Delivery.objects.bulk_create(
        Delivery(
            factory=rule.factory,
            environment=rule.environment,
            rule=rule,
            channel=channel,
            destination=destination,
            digest=digest,
            is_test=is_test,
            due_at=clock.now(),
        )
        for channel, destination in destinations.items()
        if destination
    )


def _server_url(rule: AlertRule) -> str:
    """With no public URL, the address that its author used is the best guess at what works."""
    is_remote = rule.server_url and not loopback_addresses(urlsplit(rule.server_url).hostname or "")
    known = [settings.HEADRACE_PUBLIC_URL, is_remote and rule.server_url, settings.HEADRACE_OWN_URL]
    return str(next(filter(None, known), rule.server_url))


def _line(alert: Alert, server: str) -> Line:
    return Line(
        event=alert.event,
        kind=alert.kind,
        name=alert.name,
        count=alert.count,
        title=alert.title,
        detail=alert.detail,
        runId=str(alert.run_id) if alert.run_id else None,
        url=server + alert.path,
        time=format_time(alert.at),
    )

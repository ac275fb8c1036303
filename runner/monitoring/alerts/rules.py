"""Saving, testing and deleting alert rules."""

from factories import clock
from factories.sealing import seal
from runner.monitoring.alerts.digests import queue_test
from runner.monitoring.models import AlertRule, Fate
from runner.monitoring.turns import turn
from runner.outbound.urls import Url

SETTINGS = (
    *("name", "is_enabled", "pipelines", "on_failure", "on_zero_rows", "long_minutes"),
    *("late_minutes", "recipients", "webhook_format", "server_url"),
)


def save_rule(rule: AlertRule, webhook: Url | None = None) -> None:
    """With no URL given, a rule that keeps its webhook keeps the stored one."""
    if not rule.webhook_format:
        rule.sealed_webhook = rule.webhook_origin = ""
    elif webhook:
        rule.sealed_webhook, rule.webhook_origin = seal(webhook.whole), webhook.origin
    with turn(rule.environment):
        before = AlertRule.objects.filter(pk=rule.pk).first()
        if before is None:
            rule.since = rule.watched_until = clock.now()
            rule.save()
            return
        fields = [*SETTINGS, "sealed_webhook", "webhook_origin"]
        if not before.is_enabled:
            rule.since = clock.now()
            fields.append("since")
        if not before.is_enabled or _limits(before) != _limits(rule):
            rule.watched_until = clock.now()
            fields.append("watched_until")
        if not rule.is_enabled:
            rule.alerts.all().delete()
        rule.save(update_fields=fields)


def delete_rule(rule: AlertRule) -> None:
    """What it sent stays in the history."""
    with turn(rule.environment):
        rule.delete()


def send_test(rule: AlertRule, person: str) -> bool:
    """False if the last test is still on its way."""
    with turn(rule.environment):
        if rule.deliveries.filter(is_test=True, fate=Fate.PENDING).exists():
            return False
        queue_test(rule, person)
    return True


def _limits(rule: AlertRule) -> tuple[int | None, int | None]:
    return rule.long_minutes, rule.late_minutes

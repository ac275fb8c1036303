"""Sending the messages that are due, and trying again. A worker's process does this.

It is not a job in the queue: an alert about long runs must not wait for them to free a thread.
"""

import logging
from datetime import timedelta

from django.db.models import F

from factories import clock
from factories.database import writing
from factories.sealing import WrongKey
from runner.errors import Failure
from runner.monitoring.alerts.sending import Undelivered, send_mail, send_webhook
from runner.monitoring.models import Channel, Delivery, Fate

LEASE_LENGTH = timedelta(minutes=5)
RETRY_PAUSES = tuple(timedelta(minutes=each) for each in (1, 5, 15, 60, 180, 360, 720))

logger = logging.getLogger(__name__)


def deliver_next(environment: str | None) -> bool:
    """Of that environment, or of any. Returns whether one was due."""
    due = Delivery.objects.filter(due_at__lte=clock.now())
    if environment:
        due = due.filter(environment=environment)
    delivery = due.select_related("rule").order_by("due_at").first()
    if delivery is None:
        return False
    with writing():
        unclaimed = due.filter(pk=delivery.pk, tries=delivery.tries)
        is_ours = unclaimed.update(tries=F("tries") + 1, due_at=clock.now() + LEASE_LENGTH)
    if is_ours:
        delivery.tries += 1
        _try(delivery)
    return True


def _try(delivery: Delivery) -> None:
    try:
        note = _send(delivery)
    except Undelivered as fault:
        _failed(delivery, fault)
    except Failure as refusal:
        _failed(delivery, Undelivered(refusal.message, may_pass=False))
    except WrongKey as error:
        _failed(delivery, Undelivered(str(error), may_pass=True))
    except Exception:
        logger.exception("The alert %s met a fault in Headrace.", delivery.pk)
        message = "A fault in Headrace itself. The worker's log has the details."
        _failed(delivery, Undelivered(message, may_pass=True))
    else:
        _record(delivery, fate=Fate.SENT, trouble=note, due_at=None, ended_at=clock.now())


def _send(delivery: Delivery) -> str:
    """To where the rule points now, so that mending an address saves what is being retried."""
    rule = delivery.rule
    if rule is None or not (rule.is_enabled or delivery.is_test):
        raise Undelivered("Its rule was deleted or turned off.", may_pass=False)
    if delivery.channel == Channel.MAIL and rule.recipients:
        delivery.destination = ", ".join(rule.recipients)
        return send_mail(delivery, rule)
    if delivery.channel != Channel.MAIL and rule.sealed_webhook:
        delivery.channel, delivery.destination = rule.webhook_format, rule.webhook_origin
        send_webhook(delivery, rule)
        return ""
    raise Undelivered("Its rule no longer has this destination.", may_pass=False)


def _failed(delivery: Delivery, fault: Undelivered) -> None:
    # Whoever sent a test is waiting for the answer.
    if fault.may_pass and not delivery.is_test and delivery.tries <= len(RETRY_PAUSES):
        asked = min(fault.wait or timedelta(), RETRY_PAUSES[-1])
        pause = max(RETRY_PAUSES[delivery.tries - 1], asked)
        _record(delivery, trouble=str(fault), due_at=clock.now() + pause)
    else:
        logger.warning("An alert was not sent to %s. %s", delivery.destination, fault)
        _record(delivery, fate=Fate.FAILED, trouble=str(fault), due_at=None, ended_at=clock.now())


def _record(delivery: Delivery, **columns: object) -> None:
    with writing():
        Delivery.objects.filter(pk=delivery.pk, tries=delivery.tries).update(
            channel=delivery.channel, destination=delivery.destination, **columns
        )

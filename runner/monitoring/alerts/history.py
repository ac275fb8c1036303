"""What was sent, and what was not."""

from datetime import timedelta

from django.db.models import Q, QuerySet

from factories import clock
from factories.models import Factory
from runner.monitoring.models import Delivery, Fate

UNDELIVERED = Q(fate=Fate.FAILED) | Q(fate=Fate.PENDING) & ~Q(trouble="")
"""Given up, or being tried again."""


def deliveries_of(factory: Factory, environment: str) -> QuerySet[Delivery]:
    """Newest first."""
    return factory.deliveries.filter(environment=environment).order_by("-created_at", "channel")


def undelivered_lately(factory: Factory, environment: str) -> int:
    since = clock.now() - timedelta(days=1)
    real = deliveries_of(factory, environment).filter(is_test=False, created_at__gte=since)
    return real.filter(UNDELIVERED).count()

"""What load balancers, monitors and Prometheus ask."""

import logging

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from factories.environments.stored import current_environment
from runner.monitoring.health import health_of
from runner.monitoring.metrics import FactoryCollector
from studio.access.grants import factories_of
from studio.frame.requests import signed_in

PARTS = ("database", "scheduler", "workers", "queue")

logger = logging.getLogger(__name__)


def health(request: HttpRequest, part: str | None = None) -> HttpResponse:
    """Anyone may ask, so it says nothing but up or down."""
    try:
        known = {"database": True, **health_of(current_environment()).parts}
    except DatabaseError as error:
        logger.warning("The health check cannot use the database: %s", error)
        known = {}
    asked = {name: known.get(name, False) for name in ([part.lower()] if part else PARTS)}
    is_well = all(asked.values())
    body = {name: "up" if is_up else "down" for name, is_up in {"status": is_well, **asked}.items()}
    return JsonResponse(body, status=200 if is_well else 503)


def metrics(request: HttpRequest) -> HttpResponse:
    registry = CollectorRegistry()
    registry.register(FactoryCollector(factories_of(signed_in(request)), current_environment()))
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return HttpResponse(encode(registry), content_type=content_type)

"""What every Storage page starts from: a linked service, and a place in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from factories.definitions.resources import Kind
from factories.environments.stored import current_environment
from factories.models import Factory
from runner.browsing.listing import trail_of
from runner.browsing.opening import is_on_the_web, looking, service_type_of, stores_in
from runner.catalog import CATALOG
from runner.copy.datasets.locations import (
    container_key,
)
from runner.copy.sides import location_type
from runner.environments import connector_for
from runner.errors import Failure
from runner.stores.base import Store
from studio.access.audit import audit
from studio.frame.requests import draft_of


class Visit:
    def __init__(self, request: HttpRequest, factory: Factory, name: str) -> None:
        definitions = draft_of(request, factory).definitions()
        service = definitions.find(Kind.LINKED_SERVICE, name)
        if service is None or service_type_of(service):
            raise Http404
        self.request, self.factory, self.service = request, factory, service
        self.connector = connector_for(factory, current_environment(), definitions)
        trail = trail_of(request.GET.get("path", ""))
        self.path = trail[-1][1] if trail else ""
        self.shown: dict[str, Any] = {
            "factory": factory,
            "services": stores_in(definitions),
            "service_name": service.name,
            "warnings": self.connector.warnings,
            "path": self.path,
            "trail": trail,
            "has_containers": bool(container_key(location_type(service, CATALOG))),
        }

    @contextmanager
    def looking(self) -> Iterator[Store]:
        with looking(self.connector, self.service) as store:
            self.shown |= {
                "stand_in": store.stand_in,
                "is_on_the_web": is_on_the_web(store),
            }
            yield store

    @contextmanager
    def showing_failure(self) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            self.shown["failure"] = failure.message

    def page(self, template: str) -> HttpResponse:
        status = 422 if self.request.method == "POST" and "failure" in self.shown else 200
        return render(self.request, f"storage/{template}.html", self.shown, status=status)

    def address(self, path: str, **more: str) -> str:
        page = reverse("browse", args=[self.factory.name, self.service.name])
        return f"{page}?{urlencode({'path': path, **more})}"

    def audit(self, action: str, subject: str) -> None:
        where = f"linked service '{self.service.name}'" + " (stand-in)" * bool(
            self.connector.stand_ins_for(self.service.name)
        )
        audit(self.request, self.factory, action, f"{subject} in {where}")


def page_number(text: str) -> int:
    return max(int(text), 1) if text.isdecimal() and len(text) < 7 else 1

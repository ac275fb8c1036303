"""The studio's pages for what a figure or an alert is about."""

from datetime import datetime
from uuid import UUID

from django.urls import reverse

from factories.definitions.resources import Kind
from factories.definitions.times import format_time
from factories.models import Factory
from runner.scheduling.outlook import Expected


def dashboard_path(factory: Factory) -> str:
    return reverse("dashboard", args=[factory.name])


def run_path(factory: Factory, run_id: UUID | None) -> str:
    return reverse("run", args=[factory.name, run_id])


def trigger_run_path(factory: Factory, run_id: UUID | None) -> str:
    return reverse("trigger-run", args=[factory.name, run_id])


def slice_path(factory: Factory, dataset: str, start: datetime) -> str:
    return reverse("slice", args=[factory.name, dataset, format_time(start)])


def expected_path(factory: Factory, expected: Expected) -> str:
    resource = expected.resource
    if resource.kind == Kind.DATASET and expected.window:
        return slice_path(factory, resource.name, expected.window.start)
    return reverse("trigger", args=[factory.name, resource.name])

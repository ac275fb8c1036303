"""The address of one activity in one iteration of a run."""

from urllib.parse import urlencode

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from factories.models import Factory
from runner.history.attempts import place_of
from runner.models import ActivityRun


def place_query(scope: str, activity: str = "") -> str:
    container, number = place_of(scope)
    parts = {"inside": container, "iteration": number, "activity": activity}
    return "?" + urlencode({name: value for name, value in parts.items() if value})


def activity_url(factory: Factory, attempt: ActivityRun) -> str:
    page = reverse("run", args=[factory.name, attempt.run_id])
    return page + place_query(attempt.scope, attempt.name)


def in_place(url: str, scope: str = "", activity: str = "") -> SafeString:
    """Attributes for a link that changes the run's page without losing the reader's place."""
    return format_html(
        'href="{0}" hx-get="{0}" hx-target="#live" hx-select="#live" hx-swap="outerMorph" '
        'hx-sync="#live:replace" hx-replace-url="true"',
        url + place_query(scope, activity).removesuffix("?"),
    )

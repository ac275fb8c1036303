"""Template tags and filters, available in every template."""

import re
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from django import template
from django.conf import settings
from django.templatetags.static import static
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from factories.definitions.json_text import dump_document
from factories.definitions.times import format_time
from factories.environments.stored import current_environment
from runner.copy.messages import plain_message
from runner.history.causes import gist
from runner.models import ActivityRun
from runner.monitoring.health import workers_of
from studio.monitoring.links import activity_url, in_place
from studio.wording import counted, progress_of, rough_duration, spoken_duration

register = template.Library()

_KIND_ICONS = {
    "pipeline": "route",
    "dataset": "table",
    "linkedService": "plug",
    "trigger": "clock",
    "dataflow": "sitemap",
}
_STATUS_LOOKS = {
    "Succeeded": ("good", "circle-check"),
    "Started": ("good", "player-play"),
    "Ready": ("good", "circle-check"),
    "Failed": ("bad", "circle-x"),
    "TimedOut": ("bad", "circle-x"),
    "InProgress": ("busy", "loader-2"),
    "Canceling": ("busy", "loader-2"),
    "Queued": ("waiting", "clock"),
    "Paused": ("waiting", "player-pause"),
    "Waiting": ("waiting", "clock"),
    "Missed": ("bad", "clock-exclamation"),
}
_STATUS_WORDS = {"InProgress": "In progress", "TimedOut": "Timed out"}


@register.simple_tag
def icon(name: str) -> SafeString:
    href = f"{static('vendor/icons.svg')}#{name}"
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}"></use></svg>', href)


@register.simple_tag
def kind_icon(kind: str) -> SafeString:
    return icon(_KIND_ICONS.get(kind, "file"))


@register.simple_tag
def status(name: str, words: str = "") -> SafeString:
    look, symbol = _STATUS_LOOKS.get(name, ("idle", "circle-minus"))
    words = words or _STATUS_WORDS.get(name, name)
    return format_html('<span class="status {}">{}{}</span>', look, icon(symbol), words)


@register.simple_tag(takes_context=True)
def awaited_worker(context: template.Context, attempt: ActivityRun) -> str:
    whose = f" of the runtime {attempt.queue}" if attempt.queue else ""
    if not settings.HEADRACE_BROKER_URL:
        return "waiting for a worker"
    # Asked once for the page, however many wait.
    page: Any = context.render_context.dicts[0]
    page["workers"] = workers = page.get("workers") or workers_of(current_environment())
    return (
        f"waiting for a worker{whose}{'' if workers.takes(attempt.queue) else ', and none is up'}"
    )


@register.simple_tag
def refreshes(url: str, element_id: str = "live", every: str = "1s") -> SafeString:
    """Attributes for an element that keeps itself up to date from the page at `url`."""
    return format_html(
        'id="{1}" hx-get="{0}" hx-trigger="every {2}" hx-select="#{1}" hx-target="this" '
        'hx-swap="outerMorph" hx-sync="this:drop" data-refreshes',
        url,
        element_id,
        every,
    )


@register.filter
def utc(moment: datetime | None, timespec: str = "seconds") -> SafeString | str:
    if moment is None:
        return ""
    shown = moment.replace(tzinfo=None).isoformat(" ", timespec)
    return format_html('<time datetime="{0}" title="{0}">{1}</time>', format_time(moment), shown)


@register.filter
def local_path(url: str) -> str:
    """For a stored link to the studio, whose address may have changed since."""
    return urlsplit(url).path


@register.filter
def wrappable(name: str) -> SafeString:
    """So that a long name breaks between its words, where it has no spaces."""
    words = re.split(r"(?<=_)|(?<=[a-z])(?=[A-Z])", name)
    return SafeString("<wbr>".join(map(escape, words)))


@register.filter
def pretty_json(value: Any) -> str:
    return dump_document(value, indent=2)


register.simple_tag(activity_url)
register.simple_tag(in_place)
register.filter("gist", gist)
register.filter("counted", counted)
register.filter("duration", spoken_duration)
register.filter("roughly", rough_duration)
register.filter("progress_of", progress_of)
register.filter("plain_message", plain_message)
register.filter("iso", format_time)

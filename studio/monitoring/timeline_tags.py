"""Template tags for slices, windows and their calendars."""

import math
from datetime import datetime

from django import template
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from factories.definitions.resources import Kind, Resource
from factories.definitions.times import format_time
from factories.models import Factory
from runner.scheduling.census import Census, Tally
from runner.scheduling.heat_map import Cell, Row
from runner.scheduling.timeline import Timeline
from studio.monitoring.cadence import every, fires_when

register = template.Library()

_WORDS = {"running": "in progress", "future": "not due yet"}


@register.simple_tag
def timeline_url(factory: Factory, resource: Resource, start: datetime | None = None) -> str:
    """A dataset's or a trigger's page or, with a time, that of its slice or window."""
    whole, one = (
        ("trigger", "window") if resource.kind is Kind.TRIGGER else ("dataset-slices", "slice")
    )
    if start is None:
        return reverse(whole, args=[factory.name, resource.name])
    return reverse(one, args=[factory.name, resource.name, format_time(start)])


@register.filter
def state_words(look: str, noun: str) -> str:
    return "succeeded" if (look, noun) == ("ready", "window") else _WORDS.get(look, look)


@register.simple_tag
def tally_bar(tally: Tally) -> SafeString:
    """Of what is due. A rare state is drawn wider than its share, so that it can be seen."""
    shares = [
        (name, max(count / tally.due, 0.006)) for name, count in tally.parts if name != "future"
    ]
    scale, left, parts = 100 / (sum(share for _, share in shares) or 1), 0.0, []
    for name, share in shares:
        parts.append((name, f"{left:.2f}", f"{share * scale:.2f}"))
        left += share * scale
    rects = format_html_join("", '<rect class="is-{}" x="{}%" width="{}%" height="100%"/>', parts)
    return format_html('<svg class="tally-bar" aria-hidden="true">{}</svg>', rects)


@register.simple_tag
def heat_cells(factory: Factory, timeline: Timeline, row: Row) -> SafeString:
    """Not in the template, which takes several times as long over a month of hours."""
    page = timeline_url(factory, timeline.resource)

    def link(cell: Cell | None) -> SafeString:
        if cell is None:
            return SafeString("<i></i>")
        tally, (start, end) = cell.tally, map(format_time, cell.span)
        states = ", ".join(
            f"{f'{count:,} ' * (tally.total > 1)}{state_words(name, timeline.noun)}"
            for name, count in tally.parts
        )
        # What has succeeded fills the cell from the left, and never hides the rest.
        done = min(3, math.ceil(4 * tally.ready / tally.due)) if 0 < tally.ready < tally.due else 0
        return format_html(
            '<a class="is-{}{}" href="{}" data-start="{}" data-end="{}" title="{}: {}"></a>',
            tally.look,
            f" done-{done}" if done else "",
            f"{page}?zoom={cell.inside}" if cell.inside else f"{page}{start}/",
            start,
            end,
            start[:16].replace("T", " "),
            states,
        )

    return SafeString("".join(map(link, row.cells)))


@register.simple_tag
def latest_cells(page: str, census: Census) -> SafeString:
    cells = (
        (look, page, format_time(w.start), _WORDS.get(look, look)) for w, look in census.latest
    )
    link = '<a class="is-{0}" href="{1}{2}/" title="{2}: {3}" tabindex="-1"></a>'
    return format_html('<div class="cells">{}</div>', format_html_join("", link, cells))


register.filter("every", every)
register.filter("fires_when", fires_when)

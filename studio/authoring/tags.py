"""Template tags for the workspace and its forms."""

from collections.abc import Iterable
from urllib.parse import quote

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from factories.definitions.errors import Place
from studio.authoring.canvas.triggers import trigger_menu
from studio.authoring.document import Selection

register = template.Library()
register.simple_tag(trigger_menu)


@register.simple_tag
def options(choices: Iterable[tuple[str, str]], chosen: str) -> SafeString:
    """Not a loop in the template, which is slow over thousands of datasets."""
    rows = ((value, " selected" * (value == chosen), label) for value, label in choices)
    return format_html_join("", '<option value="{}"{}>{}</option>', rows)


@register.filter
def jump_to(place: Place) -> str:
    return quote(str(Selection(focus=list(place.path))), safe="")

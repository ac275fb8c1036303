"""Template tags for the workspace and its forms."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from factories.definitions.errors import Place
from factories.environments.stored import current_environment
from runner.history import runs_of
from studio.authoring.canvas.debug_pane import Look, pane_of, unfinished_run
from studio.authoring.canvas.triggers import trigger_menu
from studio.authoring.document import Selection
from studio.authoring.forms.parts import op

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


@register.inclusion_tag("authoring/canvas/first_status.html", takes_context=True)
def first_debug_status(context: template.RequestContext) -> dict[str, Any]:
    """Of the run that Debug has just begun or, when a page opens, of one that is still going."""
    factory, request, run = context["factory"], context.request, context.get("debugged")
    if request.method == "GET":
        runs = runs_of(factory, current_environment())
        run = unfinished_run(runs, context["editor"].opened_as, request.user.get_username())
    return {"factory": factory, "may": context["may"], **pane_of(run, Look())} if run else {}


@register.filter
def jump_op(place: Place) -> str:
    return op("jump", place.path)

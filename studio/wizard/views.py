from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from factories.definitions.errors import DefinitionError
from factories.drafts.base import Draft, DraftError
from factories.models import Factory
from runner.browsing.layouts import DELIMITERS
from runner.errors import Failure
from studio.access.audit import audit
from studio.frame.requests import draft_of
from studio.storage.layout_form import layout_form
from studio.wizard.answers import Answers
from studio.wizard.blueprint import Blueprint, Unanswered, add_to_draft
from studio.wizard.copy_data import STEPS, CopyData
from studio.wizard.gallery import TEMPLATES

Shown = dict[str, Any]
_ROWS_SHOWN = 20


def _draft(request: HttpRequest, factory: Factory) -> Draft:
    """The templates need version 2's loops and lookups."""
    draft = draft_of(request, factory)
    if draft.definitions().adf_version != 2:
        raise Http404
    return draft


@contextmanager
def _noting(shown: Shown, *, is_asked: bool = True) -> Iterator[None]:
    """What has not been said yet is a fault only once the person wants to go on."""
    try:
        yield
    except Unanswered as gap:
        if is_asked:
            shown.setdefault("failure", str(gap))
    except (Failure, DefinitionError, DraftError) as error:
        shown.setdefault("failure", str(error))


def _added(request: HttpRequest, draft: Draft, draw: Callable[[Blueprint], None]) -> HttpResponse:
    blueprint = add_to_draft(draft, draw)
    names = ", ".join(str(each.root.place) for each in blueprint.resources)
    audit(request, draft.factory, "added to a draft", names)
    messages.success(request, "It is in your draft. Nothing runs by itself until you publish.")
    pipeline = blueprint.pipeline
    address = reverse("edit", args=[draft.factory.name, pipeline.kind, pipeline.name])
    return (
        HttpResponseClientRedirect(address)
        if "HX-Request" in request.headers
        else redirect(address)
    )


def copy_data(request: HttpRequest, factory: Factory) -> HttpResponse:
    draft = draft_of(request, factory)
    wizard = CopyData(Answers(factory, draft.definitions(), request.POST.dict()))
    asked = request.POST.get("go") or request.POST.get("step", "")
    wanted = int(asked) if asked in map(str, range(len(STEPS) + 1)) else 0
    shown: Shown = {"factory": factory, "wizard": wizard, "steps": STEPS}
    step = 0
    with _noting(shown):
        for check in wizard.checks[:wanted]:
            check()
            step += 1
        if step == len(STEPS):
            return _added(request, draft, wizard.draw)
    step = min(step, len(STEPS) - 1)
    with _noting(shown, is_asked=False):
        _SHOWS[step](wizard, shown)
    shown |= {
        "step": step,
        "kept": str(wizard.answers),
        "warnings": wizard.answers.connector.warnings,
    }
    return render(request, f"wizard/{STEPS[step].lower()}.html", shown)


def _show_source(wizard: CopyData, shown: Shown) -> None:
    source = wizard.source
    if source.holds == "tables":
        shown["tables"] = source.tables()
    elif source.holds == "files" and not source.said.get("path"):
        shown["listing"] = source.listing()
    if layout := source.layout:
        shown |= {"layout": layout, "layout_form": layout_form(layout, "layout:")}
    if not source.is_binary:
        shown["sample"] = replace(source.sample, rows=source.sample.rows[:_ROWS_SHOWN])


def _show_sink(wizard: CopyData, shown: Shown) -> None:
    sink, shown["delimiters"] = wizard.sink, list(DELIMITERS.items())
    if sink.holds == "tables":
        shown["tables"] = sink.tables()
    elif sink.holds == "files":
        shown["listing"] = sink.listing()


def _show_mapping(wizard: CopyData, shown: Shown) -> None:
    if not wizard.source.is_binary:
        shown |= {"lines": wizard.columns.lines, "sample": wizard.columns.sample}
        shown["sinks"] = list((wizard.columns.sinks or {}).items())


def _show_summary(wizard: CopyData, shown: Shown) -> None:
    shown["replaces_a_file"] = wizard.sink.replaces_a_file
    wizard.draw(blueprint := Blueprint(wizard.answers.definitions))
    shown["resources"] = blueprint.resources


_SHOWS: list[Callable[[CopyData, Shown], None]] = [
    _show_source,
    _show_sink,
    _show_mapping,
    lambda wizard, shown: None,
    _show_summary,
]


def gallery(request: HttpRequest, factory: Factory) -> HttpResponse:
    _draft(request, factory)
    return render(
        request, "wizard/gallery.html", {"factory": factory, "templates": TEMPLATES.values()}
    )


def use_template(request: HttpRequest, factory: Factory, key: str) -> HttpResponse:
    draft, form = _draft(request, factory), request.POST.dict()
    if (template := TEMPLATES.get(key)) is None:
        raise Http404
    shown: Shown = {"factory": factory, "template": template}
    if request.method == "POST":
        with _noting(shown):
            return _added(request, draft, partial(template.fill, form=form))
    offered = template.offered(draft.definitions())
    shown["needs"] = [(need, names, form.get(need.key, "")) for need, names in offered]
    return render(request, "wizard/template.html", shown, status=422 if "failure" in shown else 200)

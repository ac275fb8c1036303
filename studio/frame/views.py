"""The list of factories, and each one's Home."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.definitions.resources import Kind
from factories.environments.stored import current_environment
from factories.lifecycle import BadFactoryName, create_factory
from factories.models import Factory
from runner.history import runs_of, summarise
from runner.monitoring.figures import LAST_DAY, figures_of, unfinished_runs
from studio.access.audit import audit
from studio.access.grants import factories_of
from studio.frame.requests import draft_of, signed_in
from studio.monitoring.figure_links import RunLinks


class FactoryForm(forms.Form):
    name = forms.CharField(help_text="Letters, digits and hyphens, such as sales-etl.")
    adf_version = forms.TypedChoiceField(
        label="ADF version",
        choices=[(2, "Version 2: pipelines and triggers"), (1, "Version 1: datasets and slices")],
        coerce=int,
        initial=2,
        widget=forms.RadioSelect,
    )


def start(request: HttpRequest) -> HttpResponse:
    served = factories_of(signed_in(request)).exclude(folder="").first()
    return redirect("home", served.name) if served else redirect("factories")


def factories(request: HttpRequest) -> HttpResponse:
    form = FactoryForm(request.POST if request.method == "POST" else None, label_suffix="")
    if form.is_valid():
        try:
            factory = create_factory(**form.cleaned_data)
            audit(request, factory, "created the factory", factory)
            return redirect("home", factory.name)
        except BadFactoryName as error:
            form.add_error("name", str(error))
    listed = factories_of(signed_in(request)).select_related("published")
    return render(request, "frame/factories.html", {"factories": listed, "form": form})


def home(request: HttpRequest, factory: Factory) -> HttpResponse:
    definitions = draft_of(request, factory).definitions()
    runs = runs_of(factory, current_environment())
    figures = figures_of(factory, current_environment(), LAST_DAY)
    context = {
        "factory": factory,
        "pipelines": definitions.of_kind(Kind.PIPELINE),
        "datasets": definitions.of_kind(Kind.DATASET),
        "services": definitions.of_kind(Kind.LINKED_SERVICE),
        "total": figures.total,
        "unfinished": dict(unfinished_runs(factory, current_environment())),
        "links": RunLinks(factory, figures.start),
        "summaries": summarise(runs[:8]),
    }
    return render(request, "frame/home.html", context)

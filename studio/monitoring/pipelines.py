"""One pipeline's runs."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from factories.models import Factory


def pipeline_page(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    return redirect(reverse("runs", args=[factory.name], query={"pipeline": name}))

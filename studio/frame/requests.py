"""From a request to the person, factory and draft that it is about."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from factories.definitions.folder import UnreadableFactory
from factories.drafts.base import Draft
from factories.drafts.folder import FolderDraft
from factories.drafts.personal import PersonalDraft
from factories.models import Factory
from factories.sealing import WrongKey
from runner.catalog import CATALOG

View = Callable[..., HttpResponse]


def signed_in(request: HttpRequest) -> User:
    return cast(User, request.user)


def in_factory(view: View) -> View:
    """Turn the factory's name in the URL into the factory."""

    @wraps(view)
    def respond(request: HttpRequest, factory_name: str, **arguments: Any) -> HttpResponse:
        factory = get_object_or_404(Factory.objects.served(), key=factory_name.lower())
        try:
            return view(request, factory, **arguments)
        except (UnreadableFactory, WrongKey) as error:
            context = {"title": f"{factory} cannot be opened", "explanation": str(error)}
            return render(request, "frame/problem.html", context, status=409)

    return respond


def draft_of(request: HttpRequest, factory: Factory) -> Draft:
    if factory.folder:
        return FolderDraft(factory, CATALOG)
    return PersonalDraft(factory, CATALOG, f"user/{request.user.pk}")

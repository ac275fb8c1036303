"""From a request to the person and draft that it is about."""

from typing import cast

from django.contrib.auth.models import User
from django.http import HttpRequest

from factories.drafts.base import Draft
from factories.drafts.folder import FolderDraft
from factories.git.personal import personal_draft
from factories.models import Factory
from runner.catalog import CATALOG
from studio.git.drafts import branch_draft


def signed_in(request: HttpRequest) -> User:
    return cast(User, request.user)


def draft_of(request: HttpRequest, factory: Factory) -> Draft:
    if factory.folder:
        return FolderDraft(factory, CATALOG)
    return branch_draft(request, factory) or personal_draft(factory, signed_in(request).pk, CATALOG)

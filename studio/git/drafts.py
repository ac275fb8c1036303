"""From a request to the branch that it is about."""

from django.http import Http404, HttpRequest

from factories.git.branches import branch_of, repository_of
from factories.git.drafts import BranchDraft
from factories.git.objects import Person
from factories.models import Factory
from runner.catalog import CATALOG
from studio.access.rules import Denied


def branch_draft(request: HttpRequest, factory: Factory) -> BranchDraft | None:
    """A page names its branch, so one that is open while another tab switches stays on it."""
    repository, named = repository_of(factory), request.POST.get("on_branch")
    if repository is None:
        return None
    if not named:
        return BranchDraft(branch_of(repository, request.user.pk or 0), CATALOG)
    if branch := repository.branches.filter(name=named).first():
        return BranchDraft(branch, CATALOG)
    raise Denied(409, "Conflict", f"The branch '{named}' has been removed. Reload the page.")


def required_draft(request: HttpRequest, factory: Factory) -> BranchDraft:
    if draft := branch_draft(request, factory):
        return draft
    raise Http404


def author_of(request: HttpRequest) -> Person:
    name, email = request.user.get_username(), getattr(request.user, "email", "")
    full_name = getattr(request.user, "get_full_name", str)()
    return Person(full_name or name, email or (name if "@" in name else f"{name}@headrace.invalid"))

"""The Git page: a branch's changes and commits, and all that can be done with it."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.definitions.errors import DefinitionError
from factories.drafts.base import DraftError
from factories.git import branches, committing, connecting, personal, syncing
from factories.git.drafts import BranchDraft
from factories.git.merging import Choices, Conflicts
from factories.git.remotes import Remote
from factories.git.snapshots import snapshot
from factories.git.status import status_of
from factories.git.trees import readable
from factories.models import Factory
from studio.access.audit import audit
from studio.access.roles import Role
from studio.access.rules import View, require_role
from studio.authoring.comparisons import Comparison, page_of
from studio.frame.requests import signed_in
from studio.git.drafts import author_of, required_draft
from studio.git.transports import remote_at

_SIDE = "side:"


def page(request: HttpRequest, factory: Factory) -> HttpResponse:
    return _page(request, required_draft(request, factory))


def _page(request: HttpRequest, draft: BranchDraft, refusal: object = None) -> HttpResponse:
    branch, changes = draft.current(), draft.uncommitted()
    keys = snapshot(draft.objects, branch.head).keys() | draft.files.keys()
    listed = {each.key for change in changes for each in (change.before, change.after) if each}
    context = {
        "factory": draft.factory,
        "draft": draft,
        "branch": branch,
        "repository": draft.repository,
        "names": branches.branch_names(draft.repository),
        "status": status_of(draft),
        "mark": committing.mark_of(draft),
        "laid_out": [readable(path) for path in branch.edits if keys.get(path) not in listed],
        "left_behind": personal.left_behind(draft, signed_in(request).pk),
        "refusal": refusal,
        **page_of(request, changes),
    }
    return render(request, "git/branch.html", context, status=422 if refusal else 200)


def action(act: Callable[[HttpRequest, BranchDraft], str]) -> View:
    """`act` says what it did. After conflicts, it is asked for again with the sides chosen."""

    @wraps(act)
    def respond(request: HttpRequest, factory: Factory) -> HttpResponse:
        draft = required_draft(request, factory)
        try:
            messages.success(request, act(request, draft))
        except Conflicts as found:
            context = {
                "factory": factory,
                "branch": draft.branch,
                "found": found,
                "has_moved": _choices(request).mark not in ("", found.mark),
                "conflicts": [(c, Comparison(c.key, c.ours, c.theirs)) for c in found.conflicts],
            }
            return render(request, "git/conflicts.html", context, status=409)
        except (DraftError, DefinitionError) as error:
            return _page(request, required_draft(request, factory), error)
        return redirect("git", factory.name)

    return respond


def _remote(draft: BranchDraft) -> Remote:
    return remote_at(connecting.address_of(draft.repository))


def _choices(request: HttpRequest) -> Choices:
    posted = request.POST.dict()
    sides = {key.removeprefix(_SIDE): side for key, side in posted.items() if key.startswith(_SIDE)}
    return Choices(posted.get("conflicts", ""), sides)


@action
def switch(request: HttpRequest, draft: BranchDraft) -> str:
    name, repository = request.POST.get("name", ""), draft.repository
    branch = repository.branches.filter(name=name).first()
    if branch is None:
        require_role(request, Role.CONTRIBUTOR, "Fetching a branch")
        branch = branches.open_branch(repository, _remote(draft), name, draft.catalog)
    branches.check_out(branch, signed_in(request).pk)
    return f"You are on '{branch}'."


@action
def create(request: HttpRequest, draft: BranchDraft) -> str:
    name = request.POST.get("name", "").strip()
    branch = branches.create_branch(draft, name, moves_work="moves_work" in request.POST)
    branches.check_out(branch, signed_in(request).pk)
    audit(request, draft.factory, "created the branch", f"{branch}, from {draft.branch}")
    return f"You are on the new branch '{branch}'."


@action
def remove(request: HttpRequest, draft: BranchDraft) -> str:
    name = draft.branch.name
    branches.remove_branch(draft)
    audit(request, draft.factory, "removed the branch", name)
    return f"Removed '{name}' from Headrace."


@action
def commit(request: HttpRequest, draft: BranchDraft) -> str:
    message, mark = request.POST.get("message", ""), request.POST.get("mark", "")
    sha = committing.commit(draft, author_of(request), message, mark)
    audit(request, draft.factory, "committed", f"{sha[:7] or 'secrets'}, on {draft.branch}")
    return f"Committed {sha[:7]}." if sha else "Only secrets changed, so there is nothing to push."


@action
def revert(request: HttpRequest, draft: BranchDraft) -> str:
    key = request.POST.get("resource", "")
    committing.revert(draft, key, request.POST.get("mark", ""))
    audit(request, draft.factory, "discarded a draft of", f"{key or 'all'}, on {draft.branch}")
    return "Discarded."


@action
def bring(request: HttpRequest, draft: BranchDraft) -> str:
    changes = personal.bring_along(draft, signed_in(request).pk)
    places = ", ".join(str(each.resource.root.place) for each in changes)
    audit(request, draft.factory, "saved a draft of", f"{places}, on {draft.branch}")
    return f"Your earlier changes are on '{draft.branch}' now."


@action
def fetch(request: HttpRequest, draft: BranchDraft) -> str:
    syncing.fetch(draft, _remote(draft))
    return "Fetched the remote's branches."


@action
def pull(request: HttpRequest, draft: BranchDraft) -> str:
    if not syncing.pull(draft, _remote(draft), author_of(request), _choices(request)):
        return "There was nothing to pull."
    audit(request, draft.factory, "pulled", f"{draft.current()}, to {draft.branch.head[:7]}")
    return f"Pulled '{draft.branch}'."


@action
def push(request: HttpRequest, draft: BranchDraft) -> str:
    if not syncing.push(draft, _remote(draft)):
        return "There was nothing to push."
    audit(request, draft.factory, "pushed", f"{draft.branch}, at {draft.branch.head[:7]}")
    return f"Pushed '{draft.branch}'."


@action
def update(request: HttpRequest, draft: BranchDraft) -> str:
    main = draft.repository.collaboration_branch
    if not syncing.update(draft, _remote(draft), author_of(request), _choices(request)):
        return f"'{draft.branch}' has all of '{main}' already."
    audit(request, draft.factory, "merged", f"{main} into {draft.branch}")
    return f"Merged '{main}' into '{draft.branch}'."


@action
def deliver(request: HttpRequest, draft: BranchDraft) -> str:
    main = draft.repository.collaboration_branch
    if not syncing.deliver(draft, _remote(draft), author_of(request), _choices(request)):
        return f"'{main}' has all of '{draft.branch}' already."
    audit(request, draft.factory, "merged", f"{draft.branch} into {main}")
    return f"Merged '{draft.branch}' into '{main}', and pushed that."

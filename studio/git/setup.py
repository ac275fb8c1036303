"""Manage > Git: connecting a remote, changing how it is reached, and disconnecting it."""

import re

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from factories.definitions.errors import DefinitionError
from factories.drafts.base import DraftError
from factories.git import connecting
from factories.git.branches import repository_of
from factories.git.connecting import Address
from factories.git.models import LONGEST_BRANCH_NAME, Repository
from factories.models import Factory
from runner.catalog import CATALOG
from studio.access.audit import audit
from studio.frame.requests import signed_in
from studio.git.drafts import author_of
from studio.git.transports import remote_at

_MAY_HOLD_A_SECRET = re.compile(r"[?#]|^(?!ssh://[\w.-]+@).*:.*@")


class _Unshown(forms.Textarea):
    """A key has several lines, so a password's input would not do."""

    def format_value(self, value: object) -> None:
        return None


class RemoteForm(forms.Form):
    url = forms.CharField(
        label="Repository URL",
        max_length=1024,
        help_text="https://host/path, git@host:path, or a bare repository's folder on this server.",
    )
    branch = forms.CharField(
        label="Collaboration branch",
        max_length=LONGEST_BRANCH_NAME,
        help_text="Only this branch is published.",
    )
    root = forms.CharField(
        label="Root folder",
        max_length=400,
        required=False,
        help_text="The folder that holds pipeline/, dataset/ and linkedService/.",
    )
    username = forms.CharField(
        label="User name", max_length=200, required=False, help_text="If the token needs one."
    )
    credential = forms.CharField(
        label="Token or private key",
        max_length=20_000,
        required=False,
        widget=_Unshown({"rows": 1, "autocomplete": "off", "spellcheck": "false"}),
        help_text="It is stored encrypted, and never shown again.",
    )
    host_key = forms.RegexField(
        r"^SHA256:[A-Za-z0-9+/]{43}$",
        label="SSH host key",
        required=False,
        strip=True,
        help_text="For SSH only: the fingerprint that the host publishes.",
        error_messages={"invalid": "A fingerprint is SHA256: and 43 more characters."},
    )


def _form(request: HttpRequest, factory: Factory, repository: Repository | None) -> RemoteForm:
    last = repository or Repository.objects.filter(factory=factory).order_by("fetched_at").last()
    initial = {"branch": "main", "root": "/"}
    if last:
        initial = {"branch": last.collaboration_branch, "root": f"/{last.root}"}
        initial |= {"url": last.url, "username": last.username, "host_key": last.host_key}
    form = RemoteForm(request.POST if request.method == "POST" else None, initial=initial)
    form.fields["root"].disabled = bool(repository)
    if repository and repository.sealed_credential:
        form.fields["credential"].help_text = "Leave it empty to keep the one that is stored."
    return form


@sensitive_post_parameters()
def setup(request: HttpRequest, factory: Factory) -> HttpResponse:
    repository = repository_of(factory)
    form = _form(request, factory, repository)
    if form.is_valid():
        try:
            _save(request, factory, repository, form.cleaned_data)
            return redirect("git-setup" if repository else "git", factory.name)
        except (DraftError, DefinitionError) as error:
            form.add_error(None, str(error))
    if form.is_bound and _MAY_HOLD_A_SECRET.search(form.data.get("url", "")):
        form.data = {**request.POST.dict(), "url": ""}
    context = {"factory": factory, "repository": repository_of(factory), "form": form}
    return render(request, "git/setup.html", context, status=422 if form.is_bound else 200)


def _save(
    request: HttpRequest, factory: Factory, repository: Repository | None, given: dict[str, str]
) -> None:
    address = Address(given["url"], given["username"], given["credential"], given["host_key"])
    branch = given["branch"]
    if repository:
        address = connecting.with_stored_credential(address, repository)
        remote = remote_at(address)
        connecting.reconfigure(repository, address, remote, branch=branch, catalog=CATALOG)
    else:
        connecting.connect(
            factory,
            address,
            remote_at(address),
            branch=branch,
            root=given["root"],
            author=author_of(request),
            catalog=CATALOG,
        )
    audit(request, factory, "connected to git", f"{address.url}, branch {branch}")
    messages.success(request, "Connected.")


def disconnect(request: HttpRequest, factory: Factory) -> HttpResponse:
    if repository := repository_of(factory):
        connecting.disconnect(repository, signed_in(request).pk, CATALOG)
        audit(request, factory, "disconnected from git", repository.url)
        messages.success(request, "Disconnected. Unpublished work is in each person's draft.")
    return redirect("git-setup", factory.name)

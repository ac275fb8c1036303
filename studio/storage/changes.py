"""Changing files: upload, new folder, edit and delete."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect

from factories.models import Factory
from runner.browsing.changes import TAKEN, Changer, child_of
from runner.browsing.listing import entry_at
from runner.browsing.opening import opened
from runner.browsing.texts import MOST_EDITED, REFUSED, read_text
from runner.errors import Failure
from runner.stores.files import FileStore
from studio.storage.visit import Visit


def is_taken(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    """Asked before an upload, so that a large file is not sent only to be refused."""
    visit = Visit(request, factory, name)
    try:
        with visit.looking() as store:
            path = child_of(visit.path, request.GET.get("name", ""))
            return JsonResponse({"isTaken": Changer(store, visit.connector).is_taken(path)})
    except Failure as failure:
        return JsonResponse({"refusal": failure.message}, status=422)


def upload(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    visit, length = Visit(request, factory, name), request.headers.get("Content-Length", "")
    # Without a length, a file that broke off could not be told from a whole one.
    if not length.isdecimal() or "Transfer-Encoding" in request.headers:
        return JsonResponse({"refusal": "An upload needs a Content-Length."}, status=411)
    try:
        path = child_of(visit.path, request.GET.get("name", ""))
        with opened(visit.connector, visit.service) as store:
            changer = Changer(store, visit.connector)
            changer.upload(path, request.read, int(length), replaces="replace" in request.GET)
        visit.audit("uploaded", f"'{path}' ({int(length):,} bytes)")
        # A stand-in takes a new fixture when it is opened, which may take longer than a look may.
        with opened(visit.connector, visit.service):
            return JsonResponse({"path": path}, status=201)
    except Failure as failure:
        status = 409 if failure.code == TAKEN else 422
        return JsonResponse({"refusal": failure.message}, status=status)


def create_folder(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    visit = Visit(request, factory, name)
    try:
        path = child_of(visit.path, request.POST.get("name", "").strip())
        with visit.looking() as store:
            is_there = Changer(store, visit.connector).create_folder(path)
    except Failure as failure:
        messages.error(request, failure.message)
        return redirect(visit.address(visit.path, new=""))
    if is_there:
        visit.audit("created", f"'{path}'")
    return redirect(visit.address(path) if is_there else visit.address(path, new=""))


def delete(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    visit = Visit(request, factory, name)
    try:
        with visit.looking() as store:
            Changer(store, visit.connector).delete(visit.path)
    except Failure as failure:
        messages.error(request, failure.message)
        return redirect(visit.address(visit.path))
    visit.audit("deleted", f"'{visit.path}'")
    messages.success(request, f"Deleted '{visit.path}'.")
    return redirect(visit.address(visit.path.rpartition("/")[0], new=""))


def edit(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    visit, form = Visit(request, factory, name), request.POST
    encoding = request.GET.get("encoding", "")
    if "text" in form:
        visit.shown |= {"typed": form["text"], "digest": form.get("digest", "")}
    with visit.showing_failure(), visit.looking() as store:
        changer = Changer(store, visit.connector)
        if request.method == "POST":
            # The digest is the form's last field, so a text that was cut short comes without it.
            if "text" not in form or "digest" not in form:
                raise Failure(REFUSED, "Only part of the text arrived, so it was not saved.")
            changer.save_text(visit.path, form["text"], encoding, form["digest"])
            visit.audit("edited", f"'{visit.path}'")
            messages.success(request, f"Saved '{visit.path}'.")
            return redirect(visit.address(visit.path, encoding=encoding))
        if isinstance(store, FileStore):
            text = read_text(store, entry_at(store, visit.path), encoding, MOST_EDITED)
            if text.why_not_editable:
                raise Failure(REFUSED, f"'{visit.path}' cannot be edited. {text.why_not_editable}")
            visit.shown |= {"file": text, "typed": text.text, "digest": text.digest}
            visit.shown["is_fixture"] = changer.is_fixture(text.entry)
    return visit.page("edit")

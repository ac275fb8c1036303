"""Looking at files and tables."""

from collections.abc import Generator
from contextlib import suppress
from functools import partial

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from factories.models import Factory
from runner.browsing.changes import BLOCK_SIZE, Changer
from runner.browsing.layouts import location_of
from runner.browsing.listing import Listing, entry_at, list_collections, list_folder, list_tables
from runner.browsing.opening import browsable, opened, safe_to_show, stores_in
from runner.browsing.proposals import propose_layout
from runner.browsing.records import collection_sample
from runner.browsing.samples import table_sample
from runner.browsing.texts import ENCODINGS, read_text
from runner.errors import Failure
from runner.stores.base import Store
from runner.stores.files import Entry, FileStore
from runner.stores.records import RecordStore
from runner.stores.tables import TableName, TableStore
from runner.stores.web.files import HttpFiles
from studio.frame.requests import draft_of
from studio.storage.layout_form import layout_form
from studio.storage.visit import Visit, page_number


def overview(request: HttpRequest, factory: Factory) -> HttpResponse:
    services = stores_in(draft_of(request, factory).definitions())
    return render(request, "storage/base.html", {"factory": factory, "services": services})


def browse(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    visit = Visit(request, factory, name)
    with visit.showing_failure(), visit.looking() as store:
        if isinstance(store, TableStore):
            _show_tables(visit, store)
        elif isinstance(files := browsable(store), FileStore):
            _show_files(visit, store, files)
        elif isinstance(store, RecordStore):
            _show_collections(visit, store)
    kinds = (kind for kind in ("file", "folder", "table", "tables") if kind in visit.shown)
    return visit.page(next(kinds, "base"))


def _show_tables(visit: Visit, store: TableStore) -> None:
    asked = visit.request.GET
    if "table" in asked:
        table = visit.shown["table"] = TableName(asked.get("schema") or None, asked["table"])
        visit.shown["sample"] = table_sample(store, table)
    else:
        page = page_number(asked.get("page", ""))
        visit.shown["tables"] = list_tables(store, asked.get("filter", ""), page)


def _show_collections(visit: Visit, store: RecordStore) -> None:
    asked = visit.request.GET
    visit.shown["has_records"] = True
    if "table" in asked:
        visit.shown["table"] = TableName(None, asked["table"])
        visit.shown["sample"] = collection_sample(store, asked["table"])
    else:
        page = page_number(asked.get("page", ""))
        visit.shown["tables"] = list_collections(store, asked.get("filter", ""), page)


def _show_files(visit: Visit, store: Store, files: FileStore) -> None:
    asked, shown = visit.request.GET, visit.shown
    if "new" in asked and not files.stat(visit.path):
        shown |= {"folder": Listing([]), "is_new": True}
        return
    entry = entry_at(files, visit.path)
    if entry.is_folder:
        page = page_number(asked.get("page", ""))
        shown["folder"] = list_folder(files, visit.path, asked.get("filter", ""), page)
        return
    text = read_text(files, entry, asked.get("encoding", ""))
    is_table = asked.get("view") == "table" or ("view" not in asked and text.is_binary)
    shown |= {"file": text, "encodings": ENCODINGS, "view": "table" if is_table else "text"}
    with suppress(Failure):
        shown["is_fixture"] = Changer(store, visit.connector).is_fixture(entry)
    if is_table:
        location = location_of("FileServerLocation", visit.path, is_folder=False)
        if isinstance(files, HttpFiles):
            location = location_of("HttpServerLocation", "", is_folder=False)
        layout = propose_layout(location, files, visit.connector).corrected(asked.dict())
        shown |= {"layout": layout, "layout_form": layout_form(layout)}
        if layout.format != "Binary":
            shown["sample"] = layout.sample(location, files, visit.connector)


def download(request: HttpRequest, factory: Factory, name: str) -> HttpResponseBase:
    visit, found = Visit(request, factory, name), list[Entry]()

    def blocks() -> Generator[bytes, None, None]:
        with opened(visit.connector, visit.service) as store:
            if not isinstance(files := browsable(store), FileStore):
                raise Failure("NoFiles", "This linked service has no files.")
            found.append(entry_at(files, visit.path))
            with files.open(visit.path) as stream:
                yield b""
                yield from iter(partial(stream.read, BLOCK_SIZE), b"")

    content = blocks()
    # Once the answer has begun, a fault can no longer be told.
    with visit.showing_failure(), safe_to_show(visit.connector):
        next(content)
    if "failure" in visit.shown:
        return render(request, "storage/base.html", visit.shown, status=404)
    visit.audit("downloaded", f"'{visit.path}'")
    # Whatever the file holds, no browser may take it for a page, a script or a picture.
    response = StreamingHttpResponse(content, content_type="application/octet-stream")
    name = "".join(each if each.isprintable() else "_" for each in found[0].name)
    response["Content-Disposition"] = content_disposition_header(True, name) or "attachment"
    response["Content-Length"] = found[0].size
    return response

"""Browse, Preview data, Import schema and Import schemas. Each connects, so readers have none."""

from dataclasses import replace

from factories.definitions.errors import DefinitionError
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import Kind
from factories.definitions.views import Dataset
from factories.expressions.binding import dynamic_nodes
from runner.browsing.documents import arrays_in
from runner.browsing.listing import list_collections, list_folder, list_tables, trail_of
from runner.browsing.matching import title_of
from runner.browsing.opening import in_time, is_on_the_web, looking, safe_to_show
from runner.browsing.samples import Sample, sample_of_upload
from runner.browsing.schemas import (
    columns_node,
    declared_columns,
    mapped_columns,
    schema_for,
    without_structure,
)
from runner.copy.datasets.base import Table, as_table_store, resolve
from runner.copy.datasets.web import Records
from runner.copy.translator import Translator
from runner.errors import Failure
from runner.formats.json_values import json_text
from runner.formats.kinds import ExcelFormat, OrcFormat, ParquetFormat
from runner.stores.files import FileStore
from runner.stores.records import RecordStore
from runner.stores.tables import NoSuchTable, TableStore
from studio.authoring.data.dialogs import Dialog, dialog
from studio.authoring.data.subjects import Subject
from studio.authoring.forms.parts import op
from studio.authoring.mappings import Mappings
from studio.storage.visit import page_number

LARGEST_SAMPLE = 4 << 20
"""The browser sends no more of a file than this."""
_MOST_DOCUMENTS_SHOWN = 10


@dialog("browse")
def browse(dialog: Dialog) -> None:
    subject, form = dialog.subject(), dialog.request.POST
    if any(dynamic_nodes(Dataset.of(subject.resource).linked_service.node, 2)):
        dialog.ask_about(subject)
    with safe_to_show(subject.connector):
        service = subject.dataset(only_its_service=True).linked_service
    containing, page = form.get("browse_filter", ""), page_number(form.get("browse_page", ""))
    path = form.get("browse_to", form.get("browse_path", ""))
    containing = "" if "browse_to" in form else containing
    dialog.shown |= {"service_name": service.name, "path": path, "containing": containing}
    dialog.shown["trail"] = trail_of(path)
    with looking(subject.connector, service) as store:
        if store.open_borrower and Dataset.of(subject.resource).node.is_a("AzureTable"):
            store = store.open_borrower()
        if isinstance(store, RecordStore):
            found = dialog.shown["listing"] = list_collections(store, containing, page)
            dialog.shown["tables"] = [
                (each, op("choose-table", table=each.table, family="")) for each in found.entries
            ]
        elif isinstance(store, TableStore):
            tables = dialog.shown["listing"] = list_tables(store, containing, page)
            dialog.shown["tables"] = [
                (
                    each,
                    op("choose-table", schema=each.schema, table=each.table, family=store.family),
                )
                for each in tables.entries
            ]
        elif isinstance(store, FileStore) and not is_on_the_web(store):
            files = dialog.shown["listing"] = list_folder(store, path, containing, page)
            dialog.shown["files"] = [(e, op("locate", file=e.path)) for e in files.entries]
            dialog.shown["choose_folder"] = op("locate", folder=path)
        else:
            raise Failure("NoListing", "A web server cannot be browsed. Type the relative URL.")


@dialog("preview")
def preview(dialog: Dialog) -> None:
    dialog.ask_about(subject := dialog.subject())
    sample = dialog.shown["sample"] = dialog.sample(subject)
    documents = (sample.documents or [])[:_MOST_DOCUMENTS_SHOWN]
    dialog.shown["documents"] = "\n".join(json_text(each)[:5000] for each in documents)


@dialog("schema")
def import_schema(dialog: Dialog) -> None:
    subject, document = dialog.subject(), dialog.document
    if document.kind is not Kind.DATASET:
        raise document.shown.root.error("Only a dataset has a schema.")
    if "from_file" in dialog.request.POST:
        dialog.shown["from_file"] = True
        if "sample" not in dialog.request.FILES:
            return
        sample = _uploaded(dialog, subject)
    else:
        dialog.ask_about(subject)
        sample = dialog.sample(subject, heeds_structure=False)
    if not sample.columns:
        raise Failure("NoSample", "It is empty, so it names no columns.")
    dataset = Dataset.of(document.shown)
    node = columns_node(dataset, document.adf_version)
    schema = schema_for(sample, dataset, document.adf_version)
    names = {each.name for each in sample.columns}
    before = [
        str(c["name"]) for c in declared_columns(dataset, document.adf_version) if "name" in c
    ]
    dialog.shown |= {
        "sample": replace(sample, rows=sample.rows[:5]),
        "dropped": [name for name in before if name not in names and sample.has_names],
        "apply": op("set", node.place.path, value=schema),
    }


def _uploaded(dialog: Dialog, subject: Subject) -> Sample:
    upload, connector = dialog.request.FILES.getlist("sample")[0], subject.connector
    dataset = Dataset.of(subject.resource)
    # Where its files are does not matter here, and that is what most parameters are for.
    places = ("location", "folderpath", "filename", "relativeurl", "partitionedby")
    members = dataset.type_properties.members()
    kept: JsonObject = {key: m.value for key, m in members.items() if key.casefold() not in places}
    if dataset.type_properties.get("location").present:
        kept["location"] = {"type": "FileServerLocation"}
    dataset = dataset.with_type_properties(kept)
    with in_time(connector), safe_to_show(connector):
        if any(dynamic_nodes(dataset.type_properties, dialog.document.adf_version)):
            dialog.ask_about(subject)
            dataset = subject.dataset()
        data = resolve(without_structure(dataset), dialog.document.catalog)
        is_indexed = isinstance(getattr(data, "format", 0), ParquetFormat | OrcFormat | ExcelFormat)
        if is_indexed and (upload.size or 0) >= LARGEST_SAMPLE:
            limit = f"under {LARGEST_SAMPLE >> 20} MB"
            raise Failure("NoSample", f"A sample of this format must be {limit}, to be read whole.")
        return sample_of_upload(data, upload, connector)


@dialog("mapping")
def import_mapping(dialog: Dialog) -> None:
    source, sink = dialog.subject("source"), dialog.subject("sink")
    if source.activity is None or not source.activity.node.is_a("Copy"):
        raise dialog.document.shown.root.error("Only a Copy activity has a mapping.")
    dialog.ask_about(source, sink)
    translator = source.activity.type_properties.get("translator")
    sample = dialog.sample(source)
    if not sample.columns:
        raise Failure("NoSample", "The source is empty, so it names no columns.")
    collection = Translator(translator).collection
    dataset = Dataset.of(source.resource)
    sources = mapped_columns(sample, dataset, collection)
    mappings = Mappings(dialog.document, source.activity)
    if mappings.is_editable and mappings.is_older:
        sources = [{"name": each.name} for each in sample.columns]
    sinks, holds_documents = _sink_columns(dialog, sink)
    imported: JsonObject = {
        "sources": sources,
        "sinks": sinks,
        "as_paths": holds_documents and dialog.document.adf_version == 2,
        "arrays": [str(each) for each in arrays_in(sample.documents or [])],
    }
    matching = mappings.matching(Node(imported, translator.place))
    dialog.shown |= {
        "pairs": [(title_of(source), title_of(sink)) for source, sink in matching.pairs],
        "sources_left": list(map(title_of, matching.sources_left)),
        "sinks_left": list(map(title_of, matching.sinks_left)),
        "kept": len(mappings.rows),
        "apply": op("import-mapping", translator.place.path, **imported),
    }


def _sink_columns(dialog: Dialog, sink: Subject) -> tuple[Json, bool]:
    """None for a sink that takes any. A file's present contents do not bind the next copy."""
    connector, version = sink.connector, dialog.document.adf_version
    with safe_to_show(connector):
        dataset = sink.dataset()
        data = resolve(dataset, dialog.document.catalog)
    declared = declared_columns(dataset, version)
    named: Json = declared if declared and all("name" in each for each in declared) else None
    if not isinstance(data, Table) or isinstance(data, Records):
        return named, data.holds_documents
    side = sink.activity.type_properties.get("sink") if sink.activity else dataset.node
    if side.get("sqlWriterStoredProcedureName").value:
        if named is None:
            raise DefinitionError(side.place, "List the table type's columns in the sink's schema.")
        return named, False
    with looking(connector, dataset.linked_service) as store:
        tables = as_table_store(store, data)
        try:
            return mapped_columns(Sample(tables.describe(data.name(tables))), dataset), False
        except NoSuchTable:
            if str(side.get("tableOption").value).casefold() != "autocreate":
                raise
            return named, False

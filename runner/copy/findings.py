"""What Validate says of a copy, without connecting to anything."""

from collections.abc import Iterator
from contextlib import suppress

from factories.catalog import Catalog
from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.node import Node
from factories.definitions.resources import Definitions, Kind, Reference
from factories.definitions.views import Activity, Dataset, LinkedService
from factories.validation.findings import Finding
from runner.copy.datasets.base import Files, Table, resolve, settings_of
from runner.copy.datasets.records import Documents
from runner.copy.mapping import MappingFault, listing, pair_columns
from runner.copy.plan import Plan, endpoints
from runner.copy.selection import has_wildcard
from runner.copy.settings import CopySettings, Side
from runner.stores.base import StoreType


def inspect_copy(
    activity: Activity, definitions: Definitions, catalog: Catalog
) -> Iterator[Finding]:
    references = endpoints(activity)
    if definitions.adf_version == 2 and len(activity.inputs) > 1:
        yield Finding.warning(activity.inputs[1].node.place, "A copy reads only its first input.")
    for reference in references:
        yield from format_refusals(reference, definitions, catalog)
    yield from _source_only(references[1], definitions, catalog)
    settings = CopySettings(activity.type_properties)
    try:
        source, sink = (
            resolve(Dataset.of(definitions.follow(each)), catalog) for each in references
        )
        plan = Plan(settings, definitions.adf_version, [source], sink)
        findings = [*map(Finding.of, plan.refusals())] or [
            *_wrong_kind(settings.source, source),
            *_wrong_kind(settings.sink, sink),
            *_azure_would_refuse(plan),
            *_repeated_rows(plan, activity, definitions),
            *_unusable_sink(plan, references[1].node),
            *_mapping_faults(plan),
        ]
    except DefinitionError:
        # It is reported where it stands, or is an expression that only a run can evaluate.
        return
    yield from findings
    plan.verified()


def format_refusals(
    reference: Reference, definitions: Definitions, catalog: Catalog
) -> Iterator[Finding]:
    """For an activity that reads or writes what is in a dataset's files."""
    # Any other fault is reported where it stands.
    with suppress(DefinitionError):
        dataset = Dataset.of(definitions.follow(reference))
        yield from map(Finding.of, settings_of(dataset, catalog).refusals(dataset))


def _source_only(sink: Reference, definitions: Definitions, catalog: Catalog) -> Iterator[Finding]:
    with suppress(DefinitionError):
        dataset = Dataset.of(definitions.follow(sink))
        if dataset.type_properties.get("location").present:
            # The plan itself refuses that.
            return
        service = definitions.follow(dataset.linked_service)
        store = catalog.find(LinkedService.of(service))
        if isinstance(store, StoreType) and not store.is_sink:
            advice = f"Headrace only reads the linked service '{service.name}'."
            yield Finding.of(Unsupported(sink.node.place, f"a copy to {store.label}", advice))


def _has_expression(node: Node) -> bool:
    texts = (each.value for each in node.walk() if isinstance(each.value, str))
    return any(text.startswith(("@", "$$")) or "@{" in text for text in texts)


def _wrong_kind(side: Side, data: Files | Table) -> Iterator[Finding]:
    has_files = isinstance(data, Files)
    if side.is_for_tables if has_files else side.is_for_files:
        kind = side.node.get("type")
        yield Finding.warning(
            kind.place,
            f"A {kind.value} is for {'tables' if has_files else 'files'}, but the dataset "
            f"'{data.dataset.name}' is of type {data.dataset.type_name}. The dataset decides.",
        )


def _azure_would_refuse(plan: Plan) -> Iterator[Finding]:
    quote_all = plan.settings.sink.format.node.get("quoteAllText")
    if str(quote_all.value).lower() == "false":
        yield Finding.warning(
            quote_all.place,
            "Headrace quotes only what needs it, but Azure would refuse 'quoteAllText: false'.",
        )
    for side, data in ((plan.settings.source, plan.source), (plan.settings.sink, plan.sink)):
        if isinstance(data, Files) and data.dialect and data.dialect.quote:
            if data.is_legacy and data.dialect.escape:
                fault = "both 'quoteChar' and 'escapeChar'"
            elif not data.is_legacy and not data.dialect.escape:
                fault = "a 'quoteChar' and an empty 'escapeChar'"
            else:
                continue
            yield Finding.warning(
                side.node.place,
                f"The dataset '{data.dataset.name}' has {fault}. That runs here, but Azure would "
                "refuse it.",
            )


def _repeated_rows(plan: Plan, activity: Activity, definitions: Definitions) -> Iterator[Finding]:
    sink, source = plan.settings.sink, plan.source.dataset
    if plan.version != 1 or not isinstance(plan.sink, Table) or sink.script or sink.slice_column:
        return
    if isinstance(plan.sink, Documents):
        return
    pipeline = definitions.find(Kind.PIPELINE, activity.node.place.resource.partition("/")[2])
    if pipeline and str(pipeline.properties.get("pipelineMode").value).casefold() == "onetime":
        return
    varies = (
        source.type_properties.get("partitionedBy").value
        or _has_expression(source.type_properties)
        or _has_expression(plan.settings.source.node)
        or _has_expression(plan.sink.dataset.type_properties)
    )
    if not (varies or sink.procedure or sink.is_upsert):
        yield Finding.warning(
            sink.node.place,
            f"Every slice appends the same {'file' if isinstance(plan.source, Files) else 'rows'} "
            f"again, because '{source.name}' does not depend on the slice's time. Set "
            "'sqlWriterCleanupScript' to clear earlier rows, or 'sliceIdentifierColumnName' so "
            "that at least a rerun replaces its own.",
        )


def _unusable_sink(plan: Plan, reference: Node) -> Iterator[Finding]:
    sink, problem = plan.sink, ""
    if isinstance(sink, Table):
        has_procedure = plan.settings.sink.node.get("sqlWriterStoredProcedureName").value
        problem = "" if sink.is_named or has_procedure else "names no table"
    elif has_wildcard(sink.path(sink.name)) and not _has_expression(sink.dataset.type_properties):
        problem = "has a wildcard in its path"
    if problem:
        message = f"The dataset '{sink.dataset.name}' {problem}, so a copy cannot write to it."
        yield Finding.fatal(reference.place, message)


def _mapping_faults(plan: Plan) -> Iterator[Finding]:
    """They are warnings, because ADF publishes such a pipeline and fails only when it runs."""
    translator, source = plan.settings.translator, plan.source
    if plan.copies_bytes or _has_expression(translator.node) or any(translator.problems()):
        return
    if isinstance(source, Files) and source.format and not translator.pairs:
        return
    mappings = translator.pairs
    place = translator.node.place if translator.node.present else plan.settings.sink.node.place
    sink_names = [column.name for column in plan.sink.structure] or None
    names = [] if plan.settings.source.runs_sql else [column.name for column in source.structure]
    has_no_names = isinstance(source, Files) and not plan.read_dialect(source).header and not names
    if has_no_names and not mappings and isinstance(plan.sink, Table) and not sink_names:
        sink = plan.settings.sink
        if plan.version == 2 and sink.table_option != "autoCreate" and not sink.procedure:
            yield Finding.warning(
                place,
                f"The dataset '{source.dataset.name}' has no header, so its columns match none of "
                "the table's. Set 'firstRowAsHeader', or map them by 'ordinal'.",
            )
        return
    if plan.settings.source.node.get("additionalColumns").value:
        names = []
    if not names and not mappings:
        return
    if not names:
        # The source's columns are not known, so let it have whichever the mapping asks for.
        widest = max(each.source.ordinal or 0 for each in mappings)
        asked = dict.fromkeys(each.source.key for each in mappings if each.source.key)
        names = [*asked, *[""] * min(widest, 10_000)]
    if (
        not sink_names
        and isinstance(plan.sink, Table)
        and any(each.sink.ordinal for each in mappings)
    ):
        return
    try:
        pairs = pair_columns(names, sink_names, mappings, positions=[sink_names or []])
    except MappingFault as fault:
        at = fault.mapping.node.place if fault.mapping else place
        yield Finding.fatal(at, f"This copy will fail: {fault.message}")
        return
    unfilled = [name for name in sink_names or () if name not in {pair.sink for pair in pairs}]
    if unfilled and isinstance(plan.sink, Files):
        yield Finding.fatal(
            place, f"This copy will fail: nothing fills the sink's {listing(unfilled)}."
        )
    elif unfilled and plan.version == 1:
        yield Finding.warning(
            place,
            f"Nothing fills the sink's {listing(unfilled)}. That runs here, but Azure would refuse "
            "a copy that does not cover the sink's structure.",
        )

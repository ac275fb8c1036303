"""A flow as people look at it: its graph, each step's columns, its faults, and a preview."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from factories.catalog import Catalog
from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.parameters import resource_scope
from factories.definitions.resources import Definitions, Kind, Reference, Resource
from factories.definitions.views import Dataset, LinkedService
from factories.expressions.binding import Scope, bind
from factories.validation.findings import Finding
from runner.cancel import CancelToken
from runner.copy.datasets.base import Files, resolve
from runner.copy.datasets.records import Documents
from runner.dataflows.arguments import given_terms
from runner.dataflows.compiler import Compiler, empty_stream, parameters_of
from runner.dataflows.database import Database
from runner.dataflows.ends.file_sink import with_paths
from runner.dataflows.ends.fitting import Fitter
from runner.dataflows.ends.locating import Access, dataset_of, is_delta
from runner.dataflows.ends.options import allowed_policies, check_data, check_sink, check_source
from runner.dataflows.ends.sources import Sources
from runner.dataflows.errors import Lacking, Position, ScriptError
from runner.dataflows.flow import read_flow
from runner.dataflows.functions import FUNCTIONS
from runner.dataflows.samples import sample
from runner.dataflows.scope import Shared
from runner.dataflows.sql import null
from runner.dataflows.streams import POLICY, Field, Stream
from runner.dataflows.syntax import Term, is_cache
from runner.dataflows.types import STRING
from runner.dataflows.work import Work
from runner.errors import Failure
from runner.stores.base import StoreType
from runner.stores.opening import Connector
from runner.stores.tables import TableStore

SOURCE_ROWS = 1000


@dataclass(frozen=True)
class GraphStep:
    name: str
    operation: str
    inputs: tuple[str, ...]
    """Each is `step` or `step@branch`."""
    branches: tuple[str, ...]
    caches: tuple[str, ...]
    """The cache sinks that it reads."""
    line: int
    span: tuple[int, int]
    """Its statement's place in the script, as offsets."""


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    type: str
    stream: str
    is_drifted: bool


@dataclass(frozen=True)
class Problem:
    finding: Finding
    step: str = ""
    line: int = 0
    """From 1, as is the column. Both are 0 for a fault outside the script."""
    column: int = 0

    @classmethod
    def of(cls, error: DefinitionError) -> "Problem":
        if isinstance(error, ScriptError | Lacking):
            return cls(Finding.of(error), error.at.step, error.at.line, error.at.column)
        return cls(Finding.of(error))


@dataclass
class Analysis:
    schemas: dict[str, list[ColumnInfo]] = field(default_factory=dict)
    """By `step` or `step@branch`. Drifted columns show only in a preview."""
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class Preview:
    columns: list[ColumnInfo]
    rows: list[list[Json]]
    policies: list[str]
    """For each row, such as `update`. Empty before any alter row step."""
    warnings: list[str]


def graph(resource: Resource) -> list[GraphStep]:
    """In the script's order. Raises DefinitionError if the script cannot be read."""
    return [
        GraphStep(
            step.name,
            step.operation,
            step.inputs,
            step.branches,
            tuple(dict.fromkeys(step.needs[len(step.inputs) :])),
            step.at.line,
            (step.at.offset, step.end),
        )
        for step in read_flow(resource).steps.values()
    ]


def _columns(stream: Stream) -> list[ColumnInfo]:
    return [ColumnInfo(f.name, str(f.value.type), f.stream, f.is_drifted) for f in stream.fields]


def analyse(
    resource: Resource,
    definitions: Definitions,
    catalog: Catalog,
    given: Mapping[str, Term] | None = None,
    visit: Callable[[Work, Stream], None] = lambda work, stream: None,
) -> Analysis:
    """Compiles every step against empty sources. It connects to nothing, and raises nothing.

    `given` has parameters' values. `visit` sees each source, and then each sink that is no cache.
    """
    found = Analysis()

    def note(error: DefinitionError) -> None:
        found.problems.append(Problem.of(error))

    def warn(at: Position, message: str) -> None:
        # After a step that failed, no column is known.
        if not any(
            each.finding.severity == "error" or each.finding.unsupported for each in found.problems
        ):
            finding = Finding.warning(at.origin.place, f"{at}: {message}")
            found.problems.append(Problem(finding, at.step, at.line, at.column))

    def read(work: Work) -> Stream:
        declared = work.declared()
        try:
            check_source(work)
            _check_end(work, None, definitions, catalog)
            for each in declared:
                if not each.type.parts:
                    Fitter(work).conversion(null(STRING), each.type)
        except DefinitionError as error:
            note(error)
        if (own := work.text("rowUrlColumn")) and own.casefold() not in (
            c.name.casefold() for c in declared
        ):
            declared = [*declared, Term("declaration", work.at, own, type=STRING)]
        stream = empty_stream(work, declared, is_open=work.takes_drift)
        visit(work, stream)
        return stream

    try:
        flow = read_flow(resource)
        with Database(CancelToken()) as database:
            shared = Shared(
                database,
                FUNCTIONS,
                warn,
                is_check=True,
                parameters=parameters_of(flow, given or {}),
            )
            compiler = Compiler(flow, shared, definitions, read, note)
            compiler.build(list(flow.steps.values()))
            for output in compiler.outputs:
                try:
                    check_sink(output.work)
                    if not is_cache(output.work.step):
                        visit(output.work, output.stream)
                        _check_end(output.work, output.stream, definitions, catalog)
                except DefinitionError as error:
                    note(error)
        for step in flow.steps.values():
            for name in [f"{step.name}@{each}" for each in step.branches] or [step.name]:
                if stream := compiler.streams.get(name.casefold()):
                    found.schemas[name] = _columns(stream)
    except DefinitionError as error:
        note(error)
    except Failure as failure:
        note(resource.root.error(failure.message))
    found.problems = list(dict.fromkeys(found.problems))
    return found


def _check_end(
    work: Work, written: Stream | None, definitions: Definitions, catalog: Catalog
) -> None:
    def stored(reference: Reference) -> Dataset:
        return Dataset.of(definitions.follow(reference))

    dataset = dataset_of(work, Node(None, work.at.origin.place), stored)
    try:
        data = resolve(dataset, catalog)
    except Unsupported as error:
        raise work.at.lacks(error.feature) from None
    except DefinitionError:
        # The dataset's own check names its faults, and knows which values are expressions.
        return
    check_data(work, data, written)
    service = definitions.find(Kind.LINKED_SERVICE, dataset.linked_service.name)
    store = catalog.find(LinkedService.of(service)) if service else None
    if service and isinstance(store, StoreType) and not isinstance(data, Files | Documents):
        if not issubclass(store.interface, TableStore):
            raise work.at.lacks(f"a table of '{service.type_name}' in a data flow")
        changes = set(allowed_policies(work)) - {"insert"} or work.flag("recreate")
        if written and changes and store.sql_dialect not in ("tsql", "postgres"):
            raise work.at.lacks(f"a data flow's sink that does more than insert into {store.label}")
    if written and isinstance(data, Files) and not is_delta(work):
        with_paths(work, written, data, "")


def preview(
    resource: Resource,
    stream: str,
    connector: Connector,
    given: JsonObject | None = None,
    *,
    rows: int = 100,
    source_rows: int = SOURCE_ROWS,
    check_query: Callable[[str, str], None] | None = None,
) -> Preview:
    """The rows of `step` or `step@branch`, from the first rows of each source. Nothing is written.

    `given` is as the activity's `dataflow`: `parameters` and `datasetParameters`, evaluated.
    Raises DefinitionError or Failure.
    """
    flow, values, warnings = (
        read_flow(resource),
        Node(given or {}, resource.root.place),
        list[str](),
    )
    step = flow.step(stream)

    def dataset(reference: Reference) -> Dataset:
        own = connector.definitions.follow(reference)
        return bind(
            Dataset.of(own), resource_scope(own, reference, Scope(2, None, connector.expressions))
        )

    def warn(at: Position, message: str) -> None:
        warnings.append(f"Step '{at.step}': {message}")

    access = Access(connector.catalog, dataset, connector.open, connector.cancel, warnings.append)
    with Database(connector.cancel) as database:
        parameters = parameters_of(flow, given_terms(values.get("parameters")))
        shared = Shared(database, FUNCTIONS, warn, parameters=parameters)
        sources = Sources(access, values, source_rows, check_query)
        compiler = Compiler(flow, shared, connector.definitions, sources.read)
        compiler.build([step])
        name = f"{stream}@{step.branches[0]}" if step.branches and "@" not in stream else stream
        if (result := compiler.streams.get(name.casefold())) is None:
            raise step.at.error(f"There is no stream '{stream}'.")
        marks = [Field.new("", result.policy, "")] * (POLICY in result.marks)
        found = sample(database, replace(result, fields=(*result.fields, *marks)), step.at, rows)
    policies = [str(row.pop()) for row in found] if marks else []
    return Preview(_columns(result), found, policies, warnings)


def check_arguments(given: Node, definitions: Definitions) -> Iterator[Finding]:
    """Of an activity that is not evaluated yet. Validate drops what it finds in an expression."""
    resource = definitions.find(Kind.DATA_FLOW, Reference(Kind.DATA_FLOW, given).name)
    flow = None
    with suppress(DefinitionError):
        flow = read_flow(resource) if resource else None
    if flow is None:
        return
    if not flow.doing("sink") and not flow.doing("compose"):
        yield Finding.fatal(given.place, f"The data flow '{flow.resource.name}' has no sink.")
    values = given.get("parameters")
    used = {
        t.name.casefold()
        for step in flow.steps.values()
        for t in step.terms()
        if t.kind == "parameter"
    }
    for each in flow.parameters:
        if each.name.casefold() in used and not (each.parts or values.get(each.name).present):
            yield Finding.fatal(
                given.place, f"The data flow's parameter '{each.name}' needs a value."
            )
    for name, node in values.members().items():
        try:
            terms = given_terms(Node({name: node.value}, values.place))
            parameters_of(flow, terms)
            for term in (inner for each in terms.values() for inner in each.walk()):
                if term.kind == "call" and term.name.casefold() not in FUNCTIONS:
                    raise term.at.lacks(f"the data flow function '{term.name}'")
        except Unsupported as error:
            yield Finding.of(error)
        except DefinitionError as error:
            yield Finding.fatal(node.place, error.message)

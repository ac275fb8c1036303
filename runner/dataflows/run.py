"""One attempt at ExecuteDataFlow: work out every sink's rows, then write the sinks in turn."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import Kind, Reference
from factories.definitions.views import Activity
from runner.activities.base import Outcome, WorkContext, adf_error
from runner.copy.datasets.base import Files, Table, as_file_store, as_table_store, resolve
from runner.copy.datasets.records import Documents
from runner.dataflows.arguments import given_terms
from runner.dataflows.compiler import Compiler, Output, parameters_of
from runner.dataflows.database import Database
from runner.dataflows.ends import choosing
from runner.dataflows.ends.cosmos import write_container
from runner.dataflows.ends.file_sink import files_set_aside, write_files
from runner.dataflows.ends.locating import Access, dataset_of, is_delta
from runner.dataflows.ends.options import check_data, check_sink
from runner.dataflows.ends.sinks import Delivery, set_aside
from runner.dataflows.ends.sources import Sources
from runner.dataflows.ends.table_sink import write_table
from runner.dataflows.errors import USER_ERROR, Position, ScriptError
from runner.dataflows.flow import read_flow
from runner.dataflows.functions import FUNCTIONS
from runner.dataflows.samples import sample
from runner.dataflows.scope import Shared
from runner.dataflows.streams import Stream
from runner.dataflows.syntax import is_cache
from runner.dataflows.types import INTEGER
from runner.errors import Cancelled, Failure, OutcomeUnknown
from runner.stores.tables import TableStore

_MOST_CACHED_ROWS = 5000


@dataclass(frozen=True)
class _Sink:
    output: Output
    data: Files | Table | None
    """None for a cache."""
    stream: Stream

    @property
    def name(self) -> str:
        return self.output.work.step.name


def run_flow(activity: Activity, context: WorkContext) -> Outcome:
    run = _Run(activity.type_properties, context)
    try:
        if settled := _settle(context):
            return Outcome(settled)
        with Database(context.cancel) as database:
            run.perform(database)
        return Outcome(run.output())
    except Cancelled:
        if run.written:
            context.warn(run.what_was_written)
        raise
    except (Failure, DefinitionError) as fault:
        if not (isinstance(fault, Failure | ScriptError) or run.written):
            raise
        is_failure = isinstance(fault, Failure)
        message = f"{fault.message if is_failure else fault} {run.what_was_written}".strip()
        code = fault.code if isinstance(fault, Failure) else USER_ERROR
        is_harmless = run.is_repeatable or not (run.written or run.is_piecemeal)
        may_retry = is_failure and is_harmless and not isinstance(fault, OutcomeUnknown)
        return Outcome(run.output(), adf_error(code, message, activity.name), may_retry)


@dataclass
class _Run:
    settings: Node
    context: WorkContext
    written: list[str] = field(default_factory=list)
    is_repeatable: bool = True
    """Whether running again would leave what one run leaves."""
    is_piecemeal: bool = False
    """Whether a sink that cannot roll back has begun to take rows."""
    _metrics: JsonObject = field(default_factory=dict)
    _cached: JsonObject = field(default_factory=dict)
    _stand_ins: JsonObject = field(default_factory=dict)
    _claims: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def what_was_written(self) -> str:
        return f"These sinks were already written: {', '.join(self.written)}." * bool(self.written)

    def output(self, more: JsonObject | None = None) -> JsonObject:
        status: JsonObject = {
            "computeAcquisitionDuration": 0,
            "metrics": self._metrics | (more or {}),
        }
        return {
            "runStatus": status | ({"output": {**self._cached}} if self._cached else {}),
            "effectiveIntegrationRuntime": "Headrace",
            **({"standIns": {**self._stand_ins}} if self._stand_ins else {}),
        }

    def _claimed(self, data: Files | Table) -> dict[str, str]:
        service = data.dataset.linked_service
        values = (
            service.node.get("parameters").value if isinstance(service.node.value, dict) else {}
        )
        return self._claims.setdefault(f"{service.name.casefold()} {values or ''}", {})

    def _warn(self, at: Position, message: str) -> None:
        self.context.warn(f"Step '{at.step}': {message}")

    def perform(self, database: Database) -> None:
        context, given = self.context, self.settings.get("dataflow")
        definitions = context.connector.definitions
        flow = read_flow(definitions.follow(Reference(Kind.DATA_FLOW, given)))
        parameters = parameters_of(flow, given_terms(given.get("parameters")))
        access = Access(
            context.catalog,
            lambda each: context.datasets(each)[0],
            context.open_store,
            context.cancel,
            context.warn,
        )
        self._sources = Sources(access, given)
        shared = Shared(database, FUNCTIONS, self._warn, parameters=parameters)
        compiler = Compiler(flow, shared, definitions, self._sources.read)
        # A flowlet with no outputs may hold sinks.
        needed = {name.casefold() for step in flow.steps.values() for name in step.needs}
        last = [each for each in flow.doing("compose") if each.name.casefold() not in needed]
        targets = flow.doing("sink") + last
        if not targets:
            raise flow.resource.root.error("The data flow has no sink.")
        compiler.build(targets)
        listed = [each.name for each in flow.steps.values()]
        outputs = sorted(
            compiler.outputs,
            key=lambda each: (
                each.work.option("saveOrder", INTEGER, 0),
                # ADF promises no order here. This way, no update hits a row of the same run.
                each.work.flag("insertable", True),
                listed.index(each.work.step.name) if each.work.flow is flow else len(listed),
            ),
        )
        sinks = [self._prepared(each, access, given) for each in outputs]
        moves = []
        for source in self._sources.opened:
            source.feed.finish()
            if source.store.stand_in:
                self._stand_ins[source.work.step.name] = source.store.stand_in
            if isinstance(source.data, Files):
                found = choosing.moves(source.work, source.data, source.files)
                moves += [(source.data, source.store, *each) for each in found.items()]
                reason = f"the source '{source.work.step.name}' is to move or delete"
                self._claimed(source.data).update(dict.fromkeys(found, reason))
            else:
                source.store.close()
        self._write_all(sinks, ends_run=not moves)
        if moves:
            self.is_repeatable = False
            context.about_to_commit({"target": "The source's files", "written": [*self.written]})
        for files, store, old, new in moves:
            choosing.move(context, files, as_file_store(store, files), old, new)

    def _prepared(self, output: Output, access: Access, given: Node) -> _Sink:
        work, stream = output.work, output.stream
        check_sink(work)
        if is_cache(work.step):
            return _Sink(output, None, stream)
        data = resolve(dataset_of(work, given, access.dataset), access.catalog)
        check_data(work, data, stream)
        if isinstance(data, Files) and not is_delta(work):
            stream = files_set_aside(work, stream, data, self.context.attempt_id)
        else:
            stream = set_aside(work, stream, has_policies=True)
        return _Sink(output, data, stream)

    def _write_all(self, sinks: list[_Sink], *, ends_run: bool) -> None:
        goes_on, failures = self.settings.get("continueOnError"), list[Failure]()
        for sink in sinks:
            try:
                self._write(sink, is_last=ends_run and sink is sinks[-1] and not failures)
            except Failure as failure:
                if isinstance(failure, OutcomeUnknown) or not (goes_on.present and goes_on.flag()):
                    raise
                failures.append(failure)
            self.context.report(self.output())
        if failures:
            raise Failure(failures[0].code, " ".join(each.message for each in failures))

    def _write(self, sink: _Sink, *, is_last: bool) -> None:
        work, data, started = sink.output.work, sink.data, time.monotonic()
        after = work.texts("postSQLs")

        def metrics(count: int) -> JsonObject:
            reads = [
                each for each in self._sources.opened if each.work.step.name in sink.output.sources
            ]
            sources: JsonObject = {s.work.step.name: {"rowsRead": s.feed.rows_read} for s in reads}
            took = round((time.monotonic() - started) * 1000)
            own: JsonObject = {"rowsWritten": count, "sinkProcessingTime": took, "sources": sources}
            # As in ADF, a sink that wrote no rows is absent.
            return {sink.name: own} if count else {}

        def about_to_commit(intent: JsonObject, count: int) -> None:
            self.is_piecemeal |= bool(intent.get("isPiecemeal"))
            self.is_repeatable &= bool(intent["repeatable"]) and not self._feeds_a_source(sink)
            intent |= {"repeatable": self.is_repeatable, "target": f"The sink '{sink.name}'"}
            intent |= {
                "written": [*self.written],
                "service": data.dataset.linked_service.node.value if data else None,
            }
            if is_last and not after:
                intent["output"] = self.output(metrics(count))
            self.context.about_to_commit(intent)

        claimed = self._claimed(data) if data else {}
        delivery = Delivery(work, sink.stream, self.context, about_to_commit, claimed)
        if data is None:
            self._cache(delivery)
            self._metrics |= metrics(delivery.count)
            return
        if not sink.stream.fields:
            self._warn(work.at, "It has no columns, so nothing was written.")
            return
        with self.context.open_store(data.dataset.linked_service) as store:
            if store.stand_in:
                self._stand_ins[sink.name] = store.stand_in
            if isinstance(data, Documents):
                count = write_container(delivery, data, store)
            elif isinstance(data, Table):
                count = write_table(delivery, data, as_table_store(store, data))
            elif is_delta(work):
                from runner.dataflows.ends.delta import write_delta

                count = write_delta(delivery, data, as_file_store(store, data))
            else:
                count = write_files(delivery, data, as_file_store(store, data))
            self.written.append(sink.name)
            self._metrics |= metrics(count)
            for script in after:
                as_table_store(store, data).execute(script)

    def _feeds_a_source(self, sink: _Sink) -> bool:
        """Whether a second run might read what this one writes."""
        for source in self._sources.opened:
            read, written = source.data, sink.data
            if isinstance(read, Table) and isinstance(written, Table):
                return True
            if isinstance(read, Files) and isinstance(written, Files):
                paths = [
                    read.container if source.work.step.option("wildcardPaths") else read.path(),
                    written.path(),
                ]
                shorter, longer = sorted((f"{each}/".lstrip("/") for each in paths), key=len)
                if longer.casefold().startswith(shorter.casefold()):
                    return True
        return False

    def _cache(self, delivery: Delivery) -> None:
        work = delivery.work
        if not work.flag("output"):
            return
        only_first = self.settings.get("cacheSinks").get("firstRowOnly")
        is_one = not only_first.present or only_first.flag()
        rows = sample(
            work.database,
            delivery.stream,
            work.at,
            1 if is_one else _MOST_CACHED_ROWS + 1,
            for_output=True,
        )
        if len(rows) > _MOST_CACHED_ROWS:
            raise work.at.failure(
                f"It has over {_MOST_CACHED_ROWS:,} rows, too many for an output."
            )
        names = [each.name for each in delivery.stream.fields]
        self._cached[work.step.name] = {
            "value": [dict(zip(names, row, strict=True)) for row in rows],
            "count": len(rows),
        }


def _settle(context: WorkContext) -> JsonObject | None:
    """The output of a lost attempt whose last commit took effect. None if the flow is to run."""
    if (intent := context.unsettled_commit) is None:
        return None
    committed, receipt, output = None, intent.get("receipt"), intent.get("output")
    if isinstance(receipt, str):
        reference = Reference(Kind.LINKED_SERVICE, Node(intent["service"], Place("")))
        with suppress(Failure), context.open_store(reference) as store:
            committed = store.was_committed(receipt) if isinstance(store, TableStore) else None
    if committed and isinstance(output, dict):
        return output
    before = intent.get("written")
    if intent.get("repeatable") or (committed is False and not before):
        return None
    done = (
        f" These sinks were written before it: {', '.join(map(str, before))}."
        if isinstance(before, list) and before
        else ""
    )
    raise OutcomeUnknown(
        f"{intent.get('target')}: the worker was lost during or after its commit. Running the flow "
        f"again could double the data, so look at the sinks before you rerun.{done}"
    )

"""One attempt at a copy, from the evaluated activity to ADF's output."""

from dataclasses import replace

from factories.definitions.errors import DefinitionError
from factories.definitions.node import JsonObject
from factories.definitions.views import Activity
from runner.activities.base import Outcome, WorkContext, adf_error
from runner.copy.datasets.base import Files, resolve
from runner.copy.datasets.records import Documents, seen_by
from runner.copy.job import Job
from runner.copy.log import CopyLog
from runner.copy.messages import adf_message
from runner.copy.moving import settle_move
from runner.copy.naming import refuse_wildcards
from runner.copy.plan import Plan, endpoints
from runner.copy.progress import Progress
from runner.copy.settings import CopySettings
from runner.errors import Cancelled, Failure, OutcomeUnknown
from runner.stores.records import RecordStore
from runner.stores.tables import TableStore

_COPY_ERROR = "2200"


def run_copy(activity: Activity, context: WorkContext) -> Outcome:
    intent = context.unsettled_commit
    try:
        return _attempt(activity, context)
    except (Failure, DefinitionError) as fault:
        if intent is None or intent.get("repeatable"):
            raise
        # It did not get as far as asking, and a retry would know nothing of that commit.
        raise _unknown(intent, f" Asking the store failed: {fault}") from None


def _attempt(activity: Activity, context: WorkContext) -> Outcome:
    plan = _plan(activity, context)
    with (
        context.open_store(plan.source.dataset.linked_service) as source,
        context.open_store(plan.sink.dataset.linked_service) as sink,
    ):
        if isinstance(source, RecordStore):
            plan = replace(plan, sources=[seen_by(e, source) for e in plan.sources]).verified()
        for data, store in ((plan.source, source), (plan.sink, sink)):
            # An account's tables have another stand-in than its blobs.
            if isinstance(data, Documents):
                data.store(store)
        plan.settings.source.prepare(source)
        progress = Progress(context.report)
        log = CopyLog(plan.settings, activity.name, context, progress)
        job = Job(plan, context, progress, source, sink, log)
        job.cleanup.callback(log.close)
        stand_ins = {"source": source.stand_in, "sink": sink.stand_in}
        job.progress.stand_ins = {side: path for side, path in stand_ins.items() if path}
        try:
            return Outcome(settle_move(job) or _settle(job) or _copy(job))
        except Cancelled:
            _forget_rolled_back(job)
            raise
        except Failure as failure:
            if not isinstance(failure, OutcomeUnknown):
                _forget_rolled_back(job)
            _publish_what_is_left(job)
            message = adf_message(failure.code, failure.message)
            return Outcome(
                job.output({"Code": int(_COPY_ERROR), "Message": message}),
                adf_error(_COPY_ERROR, message, activity.name),
                may_retry=job.may_retry and not isinstance(failure, OutcomeUnknown),
            )
        finally:
            job.cleanup.close()


def _plan(activity: Activity, context: WorkContext) -> Plan:
    source, sink = endpoints(activity)
    sources = [resolve(dataset, context.catalog) for dataset in context.datasets(source)]
    target = resolve(context.datasets(sink)[0], context.catalog)
    settings = CopySettings(activity.type_properties).verified()
    return Plan(settings, context.adf_version, sources, target).verified()


def _copy(job: Job) -> JsonObject:
    plan = job.plan
    if isinstance(plan.source, Files):
        job.progress.add(filesRead=0)
    if isinstance(plan.sink, Files):
        job.progress.add(filesWritten=0)
        refuse_wildcards(plan.sink)
    if plan.copies_bytes and isinstance(plan.sink, Files):
        from runner.copy.binary import copy_bytes

        copy_bytes(job, plan.sink)
    else:
        # Only now is Arrow needed.
        from runner.copy.rows import copy_rows

        job.progress.add(rowsRead=0, rowsCopied=0)
        if plan.settings.skip_rows:
            job.progress.add(rowsSkipped=0)
        copy_rows(job)
    _publish_what_is_left(job)
    job.log.warn_of_skips()
    if truncated := job.progress.truncated:
        counts = ", ".join(f"{count:,} in '{name}'" for name, count in truncated.items())
        job.context.warn(f"Values were cut or rounded, as 'allowDataTruncation' allows: {counts}.")
    return job.output()


def _publish_what_is_left(job: Job) -> None:
    """The copy's outcome is settled, so a fault here can only warn."""
    try:
        job.log.publish()
    except Failure as failure:
        job.context.warn(failure.message)


def _forget_rolled_back(job: Job) -> None:
    if not job.progress["filesWritten"] and not job.has_written:
        job.progress.nothing_written()


def _settle(job: Job) -> JsonObject | None:
    """The output of a lost attempt whose commit took effect. None if the copy is to be run."""
    intent = job.context.unsettled_commit
    if intent is None:
        return None
    committed, why = None, ""
    receipt, output = intent.get("receipt"), intent.get("output")
    if isinstance(receipt, str) and isinstance(job.sink_store, TableStore):
        try:
            committed = job.sink_store.was_committed(receipt)
        except Failure as failure:
            why = f" Asking the store failed: {failure.message}"
    if committed and isinstance(output, dict):
        return output
    if committed is False or intent.get("repeatable"):
        return None
    raise _unknown(intent, why)


def _unknown(intent: JsonObject, why: str) -> OutcomeUnknown:
    return OutcomeUnknown(
        f"{intent.get('target')}: the worker was lost while it committed, and it is not known "
        "whether the data arrived. Copying again could double it, so look at the sink before you "
        f"rerun.{why}"
    )

"""A store of records as a copy's sink."""

import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from decimal import Decimal
from itertools import groupby
from typing import IO, Any

from runner.copy.datasets.web import Records
from runner.copy.documents import document_texts, key_paths, layout
from runner.copy.job import Job
from runner.copy.row_checks import verify_counts
from runner.copy.sources import Parts
from runner.copy.typed_rows import typed_rows
from runner.errors import Cancelled, Failure, OutcomeUnknown, no_room
from runner.formats import json_values as values
from runner.formats.json_writer import json_texts
from runner.rows.columns import LogicalType as T
from runner.stores.documents.values import parsed
from runner.stores.records import READ_FAULT, WRITE_FAULT, Intake, PartlyWritten
from runner.stores.web.rest_settings import batch_size

_TYPED: dict[T, Callable[[Any], Any]] = {
    **dict.fromkeys((T.BYTE, T.INT16, T.INT32), values.Int32),
    **dict.fromkeys((T.SINGLE, T.DOUBLE), float),
    T.DECIMAL: Decimal,
    T.BYTES: values.Binary,
    T.GUID: values.Guid,
    T.DATE: values.Day,
    T.DATE_TIME: values.Moment,
    T.DATE_TIME_OFFSET: values.OffsetMoment,
}


def send_records(job: Job, sink: Records, parts: Parts) -> None:
    """Nothing can be taken back, so nothing is sent until all of the source has been read."""
    node = job.plan.settings.sink.node
    size = batch_size(node)
    intake = sink.store(job.sink_store).intake(sink.collection(node))
    with tempfile.TemporaryFile(prefix="headrace-") as spool:
        count = spool_lines(_encoded(job, parts, intake) if intake else _plain(job, parts), spool)
        verify_counts(job, count)
        if count:
            is_repeatable = bool(intake and intake.is_repeatable)
            job.context.about_to_commit({"repeatable": is_repeatable, "target": sink.label})
            spool.seek(0)
            _send(job, sink, in_batches(spool, size, intake), count, is_repeatable)


def _plain(job: Job, parts: Parts) -> Generator[list[str], None, None]:
    """Lines of a key, which may be empty, a tab and a document."""
    with closing(document_texts(job, parts)) as batches:
        for texts in batches:
            yield [f"\t{text}\n" for text in texts.to_pylist()]


def _encoded(job: Job, parts: Parts, intake: Intake) -> Generator[list[str], None, None]:
    rows = typed_rows(
        job,
        parts,
        finish=json_texts,
        hold=intake.column,
        is_fixed=False,
        keeps_offsets=intake.keeps_offsets,
    )
    number = 0
    with closing(rows):
        for batch in (each for each in rows if each.arrays):
            shape = (batch.pairs, batch.columns, intake.separator)
            places = zip(key_paths(*shape), batch.columns, strict=True)
            typed = [(path, _TYPED[each.type]) for path, each in places if each.type in _TYPED]
            lines = []
            for text in layout(job, *shape).objects(batch.arrays).to_pylist():
                number += 1
                try:
                    encoded = intake.encode(_with_types(parsed(text), typed))
                except (ValueError, ArithmeticError, TypeError) as error:
                    raise Failure(
                        "UserErrorInvalidDataValue",
                        f"{job.plan.sink.label}, row {number:,}: {error} Nothing was written.",
                    ) from None
                lines.append(f"{intake.key(encoded) or ''}\t{values.json_text(encoded)}\n")
            yield lines


def _with_types(document: Any, typed: Sequence[tuple[list[str], Callable[[Any], Any]]]) -> Any:
    for (*steps, name), make in typed:
        holder = document
        for step in steps:
            holder = holder[step]
        if holder[name] is not None:
            holder[name] = make(holder[name])
    return document


def spool_lines(batches: Generator[list[str], None, None], spool: IO[bytes]) -> int:
    count = 0
    with closing(batches):
        for lines in batches:
            try:
                spool.write("".join(lines).encode())
                spool.flush()
            except OSError as error:
                raise no_room("The rows", error) from None
            count += len(lines)
    return count


def in_batches(spool: IO[bytes], most: int, intake: Intake | None) -> Iterator[list[str]]:
    """A key that comes again begins a new one, so that the later document wins."""
    most = min(most, intake.batch_size) if intake else most
    batch: list[str] = []
    keys: set[bytes] = set()
    size = 0
    for line in spool:
        key, _, text = line[:-1].partition(b"\t")
        is_large = intake and size + len(text) > intake.batch_bytes
        if batch and (len(batch) == most or is_large or (key and key in keys)):
            yield batch
            batch, keys, size = [], set(), 0
        batch.append(text.decode())
        keys.add(key)
        size += len(text)
    yield batch


def _send(
    job: Job, sink: Records, batches: Iterable[list[str]], count: int, is_repeatable: bool
) -> None:
    store, collection = sink.store(job.sink_store), sink.collection(job.plan.settings.sink.node)
    sent = 0
    for batch in batches:
        taken = f"The first {sent:,} of {count:,} rows were sent, and stay."
        taken = taken if sent else "No rows were sent before."
        in_hand = f"rows {sent + 1:,} to {sent + len(batch):,}"
        try:
            job.progress.add(dataWritten=store.write(collection, batch), rowsCopied=len(batch))
        except Cancelled:
            job.context.warn(f"{sink.label}: {in_hand} may have arrived. {taken}")
            raise
        except Failure as failure:
            said, has_effect = failure.message, sent or isinstance(failure, OutcomeUnknown)
            if isinstance(failure, PartlyWritten):
                job.progress.add(rowsCopied=len(failure.written))
                job.has_written |= bool(failure.written)
                said += f" {account_of(failure, sent)}"
                has_effect = has_effect or bool(failure.written or failure.unknown)
            # A retry would send those again.
            job.may_retry = is_repeatable or not has_effect
            code = WRITE_FAULT if failure.code == READ_FAULT else failure.code
            raise Failure(code, f"{sink.label}, {in_hand}: {said} {taken}") from None
        sent += len(batch)
        job.has_written = True
        if store.stand_in:
            job.progress.stand_ins["sink"] = store.stand_in


def account_of(failure: PartlyWritten, before: int) -> str:
    said = f"Written of these: {_ranges(failure.written, before) or 'none'}."
    return said + (f" Perhaps written: {_ranges(failure.unknown, before)}." * bool(failure.unknown))


def _ranges(places: Sequence[int], before: int) -> str:
    grouped = groupby(enumerate(places), lambda pair: pair[1] - pair[0])
    runs = [[before + place + 1 for _, place in run] for _, run in grouped]
    return ", ".join(f"{run[0]}" if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)

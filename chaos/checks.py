"""The promises, as tests of what the state database and the stores hold in the end."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from chaos.faults import Blow
from chaos.plan import Kind
from chaos.state import Attempt
from chaos.stores import ROWS, Contents, Rows
from chaos.workloads import Change, Order

UNKNOWN = "CommitOutcomeUnknown"

_MOST_RESTARTS = 3
_CANNOT_ASK = ("stand-in", "flow")
"""The stand-in keeps no record of its transactions, and a flow has more than one."""
_COUNTS_ROWS = ("postgres", "stand-in")


@dataclass(frozen=True)
class Evidence:
    orders: Sequence[Order]
    attempts: Sequence[Attempt]
    contents: Mapping[str, Contents]
    blows: Sequence[Blow] = ()
    unended: Sequence[str] = ()
    unswept: Sequence[str] = ()


def by_key(attempts: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    found = defaultdict(list)
    for each in attempts:
        found[each.key].append(each)
    return dict(found)


def broken_promises(evidence: Evidence) -> Iterator[str]:
    yield from (f"Never ended: {each}." for each in evidence.unended)
    yield from (f"Never swept: {each}." for each in evidence.unswept)
    tried, strangers = by_key(evidence.attempts), dict(evidence.contents)
    for order in evidence.orders:
        attempts = tried.pop(order.key, [])
        held = [strangers.pop(f"{each.store}/{order.key}", {}) for each in order.changes]
        faults = [
            *_of_runs(order, attempts),
            *_of_ending(order, attempts, evidence.blows),
            *_of_stores(order, attempts, held),
        ]
        said = f" Its error: {attempts[-1].error}" if attempts and attempts[-1].error else ""
        yield from (f"{order.key}: {fault}{said}" for fault in faults)
    yield from (f"{key}: it ran, and nothing asked for it." for key in tried)
    for address, contents in strangers.items():
        yield f"Left behind in {address}: {', '.join(contents)}."
    has_cause = {each.run for each in evidence.attempts if each.status != "Succeeded"}
    failed = {each.run for each in evidence.attempts if each.run_status == "Failed"}
    yield from (f"The run {run} failed, and none of its copies did." for run in failed - has_cause)


def _of_runs(order: Order, attempts: Sequence[Attempt]) -> Iterator[str]:
    times = len({each.activity for each in attempts})
    if times > 1:
        yield f"it was run {times} times."
    if not times and order.is_certain:
        yield "it was missed."
    if any(each.status == "Succeeded" or UNKNOWN in each.error for each in attempts[:-1]):
        yield "it was tried again after it had, or might have, succeeded."


def _of_ending(order: Order, attempts: Sequence[Attempt], blows: Sequence[Blow]) -> Iterator[str]:
    """Failing would keep every other promise, so a failure needs a cause."""
    for each in attempts:
        if each.error.startswith("InternalError"):
            yield f"a fault was taken for a bug: {each.error}"
    if not attempts or (last := attempts[-1]).status != "Failed":
        return
    near = [each.fault for each in blows if each.span.meets(last.span)]
    was_restarted = any(each.kind is Kind.RESTART and each.target == "store" for each in near)
    was_harmed = was_restarted or any(each.kind in (Kind.CUT, Kind.FILL) for each in near)
    # A worker that wakes can spoil the blocks of the one that took over.
    was_harmed |= order.workload == "blobs" and last.times_lost > 0
    if last.times_lost > _MOST_RESTARTS:
        return
    if UNKNOWN in last.error:
        cannot_ask = order.workload in _CANNOT_ASK and (last.times_lost or was_harmed)
        if not (was_restarted or cannot_ask or (last.times_lost and was_harmed)):
            yield "its outcome is called unknown, though it could be known."
    elif not was_harmed:
        yield "it failed, though its stores were sound."


def _of_stores(order: Order, attempts: Sequence[Attempt], held: list[Contents]) -> Iterator[str]:
    has_succeeded = bool(attempts) and attempts[-1].status == "Succeeded"
    for change, contents in zip(order.changes, held, strict=True):
        for name in sorted({*change.before, *change.after, *contents}):
            found, place = contents.get(name), f"{name} in {change.store}"
            before, after = change.before.get(name), change.after.get(name)
            if before is None and after is None:
                yield f"{place} was left behind."
            elif found not in (before, after):
                yield f"{place} has {_size(found)}, where a whole copy leaves {_size(after)}."
            elif has_succeeded and found != after:
                yield f"it succeeded, but {place} is as it was."
            elif change.store == "source":
                if found is None and held[0].get(name) != before:
                    yield f"{name} was deleted, and is not in the sink."
            elif not has_succeeded and found == after and not _is_reported(change, name, attempts):
                yield f"it did not succeed, and does not say that {place} was written."
    counts_rows = has_succeeded and order.changes[0].store in _COUNTS_ROWS
    if counts_rows and (count := attempts[-1].output.get("rowsCopied")) != len(ROWS):
        yield f"it reports {count} rows, and wrote {len(ROWS)}."


def _is_reported(change: Change, name: str, attempts: Sequence[Attempt]) -> bool:
    return any(
        UNKNOWN in each.error
        or "data may have been written" in each.error
        or (change.sink_name or name) in each.error.partition(" written: ")[2]
        for each in attempts
    )


def _size(rows: Rows | None) -> str:
    return "nothing" if rows is None else f"{len(rows)} rows ({len(set(rows))} distinct)"

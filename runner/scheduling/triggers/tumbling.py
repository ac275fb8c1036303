"""Starting the windows that are due, and recording how each ends."""

from contextlib import suppress
from datetime import datetime, timedelta
from itertools import chain, islice

from factories import clock
from factories.calendars.grid import EARLIEST, shifted
from factories.calendars.windows import Window, gaps, intersect
from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind
from runner.engine.decide import UNFINISHED, Status
from runner.models import PipelineRun, Purpose, TriggerRun, TriggerState
from runner.scheduling.ledger import FAILURES, Ledger, Mark
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.firing import close, occasion_at, record, start_pipelines
from runner.scheduling.triggers.types import TUMBLING_WINDOW
from runner.scheduling.triggers.windows import WAITED_TOO_LONG, TriggerWindows

LONGEST_WAIT = timedelta(days=7)
_DOWNTIME = timedelta(hours=1)
"""A scheduler that comes this late was not running."""

_MARKS: dict[str, Mark] = {
    Status.SUCCEEDED: Mark.READY,
    Status.FAILED: Mark.FAILED,
    Status.CANCELLED: Mark.CANCELED,
}


def start_due_windows(windows: TriggerWindows, state: TriggerState) -> None:
    now, grid = clock.now(), windows.grid
    active, backlog = list(windows.active), windows.backlog()
    unblocked = windows.unblocked(backlog)
    blocked = intersect(backlog, gaps(Window(EARLIEST, now), unblocked))
    upcoming = windows.indexes[len(windows.due(now)) :][:1]
    moments = [
        *map(windows.due_time, upcoming),
        *(each.retry_at for each in active if each.retry_at and each.retry_at > now),
        _give_up_on_the_long_blocked(windows, state, blocked),
    ]
    # First, since a run that ends at once asks for another look.
    state.due_at = min(filter(None, moments), default=None)
    state.save()
    for fired in active:
        is_due = fired.retry_at and fired.retry_at <= now
        # A rerun by hand may yet mend it, and the two must not load one window at once.
        if is_due and not fired.runs.filter(status__in=UNFINISHED).exists():
            fired.retries, fired.retry_at = fired.retries + 1, None
            fired.save()
            _start(windows, fired, fired.runs.filter(purpose=Purpose.TRIGGER).latest("started_at"))
    slots = max(0, windows.settings.concurrency - len(active))
    for index in islice(chain.from_iterable(map(grid.within, unblocked)), slots):
        window, due = grid.slice(index), windows.due_time(index)
        windows.ledger.add(Mark.TAKEN, window)
        occasion = occasion_at(window.start)
        _start(
            windows, record(windows.schedule, windows.resource, occasion, window, scheduled_at=due)
        )


def _start(windows: TriggerWindows, fired: TriggerRun, earlier: PipelineRun | None = None) -> None:
    if refusal := start_pipelines(windows.schedule, windows.resource, fired, earlier):
        end_window(fired, Status.FAILED, refusal)


def _give_up_on_the_long_blocked(
    windows: TriggerWindows, state: TriggerState, blocked: list[Window]
) -> datetime | None:
    """Gives when to look again. The wait starts anew whenever the oldest blocked window changes,
    so that a long backlog in which each waits for the last does not run out of time.
    So it does after downtime, in which nothing upstream could move.
    """
    now, grid = clock.now(), windows.grid
    oldest = blocked[0].start if blocked else None
    if oldest != state.blocked_window or now - (state.due_at or now) > _DOWNTIME:
        state.blocked_window, state.blocked_since = oldest, now
    if not oldest or not state.blocked_since:
        return None
    deadline = shifted(
        max(state.blocked_since, windows.due_time(grid.index_at(oldest))), LONGEST_WAIT
    )
    if deadline > now:
        return deadline
    overdue = intersect(blocked, [grid.span(windows.due(now - LONGEST_WAIT))])
    windows.ledger.put(Mark.TIMED_OUT, overdue)
    fired = record(
        windows.schedule, windows.resource, occasion_at(oldest), grid.whole(Window(oldest, oldest))
    )
    others = sum(len(grid.within(each)) for each in overdue) - 1
    close(fired, Status.FAILED, WAITED_TOO_LONG + (f" So did {others:,} more." if others else ""))
    rest = intersect(blocked, [Window(overdue[-1].end, now)])
    state.blocked_window = rest[0].start if rest else None
    return now


def end_window_run(run: PipelineRun) -> None:
    """A rerun by hand counts only if it succeeds, and then it mends the window."""
    windowed = TriggerRun.objects.filter(
        pk=run.trigger_run_id or run.pk, window_start__isnull=False
    )
    if not windowed.exists():
        return
    run.factory.lock()
    fired = windowed.select_related("factory").get()
    if run.purpose != Purpose.TRIGGER:
        if run.status == Status.SUCCEEDED and (fired.retry_at or _stands_as_failed(fired)):
            end_window(fired, Status.SUCCEEDED)
        elif fired.retry_at and (windows := _windows_of(fired)):
            windows.wake()
    elif fired.status == Status.IN_PROGRESS:
        windows = _windows_of(fired)
        if (
            windows
            and run.status == Status.FAILED
            and fired.retries < windows.settings.retries.count
        ):
            fired.retry_at, fired.message = (
                clock.now() + windows.settings.retries.pause,
                run.message,
            )
            fired.save()
            windows.wake()
        else:
            end_window(fired, run.status, run.message)


def end_window(fired: TriggerRun, status: str, message: str = "") -> None:
    close(fired, status, message)
    ledger = _ledger_of(fired)
    # It is untaken if its trigger was deleted meanwhile.
    if fired.window and not ledger.untaken(fired.window):
        ledger.end(_MARKS[status], fired.window)
    if windows := _windows_of(fired):
        windows.wake()


def _stands_as_failed(fired: TriggerRun) -> bool:
    return bool(fired.window and _ledger_of(fired).marked(FAILURES, fired.window))


def _ledger_of(fired: TriggerRun) -> Ledger:
    return Ledger(fired.factory_id, fired.environment, fired.trigger_key)


def _windows_of(fired: TriggerRun) -> TriggerWindows | None:
    """By the latest definition, if it is still a tumbling trigger."""
    schedule = Schedule.released(fired.factory, fired.environment)
    trigger = schedule.definitions.find(Kind.TRIGGER, fired.trigger_name) if schedule else None
    with suppress(DefinitionError):
        if schedule and trigger and TUMBLING_WINDOW.of(trigger):
            return TriggerWindows(schedule, trigger)
    return None

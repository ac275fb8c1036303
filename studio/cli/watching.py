"""Running the engine in the foreground, and telling the terminal what it does."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from factories.definitions.folder import FactoryFolder
from factories.definitions.times import format_time
from factories.drafts.folder import open_folder
from factories.models import Version
from factories.versions import store_snapshot
from runner.catalog import CATALOG
from runner.copy.messages import plain_message
from runner.engine.embedded import embedded_workers
from runner.environments import current_environment
from runner.models import ActivityRun, Phase, Purpose
from runner.scheduling.foreground import cancel_everything, until_settled
from runner.scheduling.schedule import Schedule
from studio import config
from studio.cli.output import note
from studio.wording import amount_moved, spoken_duration

_CLEAR_LINE = "\r" + " " * 79 + "\r"


def load_version(folder: FactoryFolder) -> Version:
    return store_snapshot(open_folder(folder), folder.definitions, CATALOG, author="")


@contextmanager
def engine() -> Iterator[None]:
    with embedded_workers(config.worker_threads()):
        yield


def watch(schedule: Schedule | None = None) -> bool:
    """Returns when all has ended: True if that is because of Ctrl-C, which cancels the runs."""
    environment, progress = current_environment(), _Progress()
    with _catching_interrupt() as interrupted:
        for _ in until_settled(environment, schedule):
            progress.show()
            if interrupted.is_set():
                note("Cancelling. Press Ctrl-C again to leave at once.")
                cancel_everything(environment)
                for _ in until_settled(environment):
                    progress.show()
                return True
    return False


@contextmanager
def _catching_interrupt() -> Iterator[threading.Event]:
    """An exception could land in the middle of a transaction, so the first signal sets a flag."""
    interrupted = threading.Event()

    def on_signal(*frame: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    before = {
        number: signal.signal(number, on_signal) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield interrupted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _Progress:
    def __init__(self) -> None:
        self._attempts = ActivityRun.objects.exclude(run__purpose=Purpose.CHECK).select_related(
            "run"
        )
        self._told: set[UUID] = set()
        self._said: set[str] = set()

    def show(self) -> None:
        if sys.stderr.isatty():
            sys.stderr.write(_CLEAR_LINE)
        ended = set(self._attempts.filter(phase=Phase.DONE).values_list("pk", flat=True))
        news = self._attempts.in_bulk(ended - self._told).values()
        self._told = ended
        for attempt in sorted(news, key=lambda each: each.ended_at or each.started_at):
            self._tell(attempt)
        if sys.stderr.isatty():
            running = self._attempts.filter(phase__in=[Phase.CLAIMED, Phase.WAITING, Phase.PAUSED])
            line = "; ".join(f"{each.name!r} {_activity(each)}" for each in running[:3])
            sys.stderr.write(line[:79])
            sys.stderr.flush()

    def _tell(self, attempt: ActivityRun) -> None:
        window = attempt.run.window
        facts = [spoken_duration(attempt.duration)]
        if not attempt.error and amount_moved(attempt.output):
            facts.insert(0, amount_moved(attempt.output))
        if attempt.was_retried:
            facts.append("will be tried again")
        slice_start = f"{format_time(window.start)}  " if window else ""
        note(f"{attempt.status:<10} {slice_start}{attempt.name} ({', '.join(facts)})")
        remarks = [f"warning: {text}" for text in (attempt.output or {}).get("warnings", [])]
        remarks += [plain_message(attempt.error["message"])] if attempt.error else []
        # A thousand slices can fail for one reason.
        for remark in remarks:
            if remark not in self._said:
                self._said.add(remark)
                note(f"           {remark}")


def _activity(attempt: ActivityRun) -> str:
    if attempt.phase == Phase.PAUSED:
        return "waits to be tried again"
    return f"{amount_moved(attempt.output)} {spoken_duration(attempt.duration)}".strip()

"""Running the engine in the foreground, and telling the terminal what it does."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.apps import apps
from django.conf import settings
from django.db.models import Max, Q

from factories.calendars.grid import EARLIEST
from factories.database import writing
from factories.definitions.folder import FactoryFolder
from factories.definitions.times import format_time
from factories.drafts.folder import open_folder
from factories.environments.stored import current_environment
from factories.models import Version
from factories.publishing import publish_definitions
from factories.versions import store_snapshot
from runner.catalog import CATALOG
from runner.copy.messages import plain_message
from runner.engine.embedded import embedded_workers
from runner.engine.recording import BULKY
from runner.engine.sweeping import sweep
from runner.models import ActivityRun, Phase, Purpose, StagedPath
from runner.scheduling.foreground import cancel_everything, until_settled
from runner.scheduling.schedule import Schedule
from studio.cli.output import note
from studio.wording import progress_of, spoken_duration

_CLEAR_LINE = "\r" + " " * 79 + "\r"
_MOST_WAITS = 5


def load_version(folder: FactoryFolder) -> Version:
    factory, definitions = open_folder(folder), folder.definitions
    if definitions.adf_version == 1 or not apps.is_installed("studio.access"):
        return store_snapshot(factory, definitions, CATALOG, author="")
    # The API, which a Web activity may call, knows only what is published.
    with writing():
        return publish_definitions(
            factory, definitions, CATALOG, author="", environment=current_environment()
        )


@contextmanager
def engine() -> Iterator[None]:
    with embedded_workers(settings.HEADRACE_WORKER_THREADS):
        yield
    # There is no later turn for stopping the job of an activity that was cancelled or timed out.
    jobs = StagedPath.objects.filter(path=StagedPath.JOB, sweep_at__isnull=False)
    for attempt_id in jobs.values_list("attempt", flat=True):
        sweep(attempt_id)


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
        attempts = ActivityRun.objects.exclude(run__purpose=Purpose.CHECK)
        self._attempts = attempts.select_related("run").defer(
            *BULKY, "run__parameters", "run__packed_parameters"
        )
        self._since = EARLIEST
        self._told: set[UUID] = set()
        self._said: set[str] = set()

    def show(self) -> None:
        if sys.stderr.isatty():
            sys.stderr.write(_CLEAR_LINE)
        # Inside a loop, only what went to a worker or went wrong is worth a line.
        worth_telling = (
            Q(scope="", run__parent=None)
            | Q(first_claimed_at__isnull=False)
            | Q(error__isnull=False)
        )
        until = ActivityRun.objects.aggregate(last=Max("ended_at"))["last"] or EARLIEST
        news = list(
            self._attempts.filter(worth_telling, ended_at__gte=self._since).order_by(
                "ended_at", "position"
            )
        )
        for attempt in news:
            if attempt.pk not in self._told:
                self._told.add(attempt.pk)
                self._tell(attempt)
        self._since = until
        self._tell_of_waits()
        if sys.stderr.isatty():
            running = self._attempts.filter(due_at__isnull=False).exclude(phase=Phase.QUEUED)
            line = "; ".join(f"{each.name!r} {_activity(each)}" for each in running[:3])
            sys.stderr.write(line[:79])
            sys.stderr.flush()

    def _tell_of_waits(self) -> None:
        """A Validation may wait for days, and would otherwise look like a hang."""
        paused = self._attempts.filter(
            type_name__iexact="Validation", phase=Phase.PAUSED, due_at__isnull=False
        )
        for name, output in paused.values_list("name", "output")[:_MOST_WAITS]:
            reason = output.get("waitingBecause") if isinstance(output, dict) else None
            if reason and (line := f"{'Waiting':<10} {name}: {reason}") not in self._said:
                self._said.add(line)
                note(line)

    def _tell(self, attempt: ActivityRun) -> None:
        window = attempt.run.window
        facts = [spoken_duration(attempt.duration)]
        if not attempt.error and (done := progress_of(attempt.summary, None)):
            facts.insert(0, done)
        if attempt.mocked_by:
            facts.insert(0, f"mocked by {attempt.mocked_by}")
        if attempt.was_retried:
            facts.append("will be tried again")
        where = f"{format_time(window.start)}  " if window else ""
        where += f"{attempt.run.pipeline_name}: " if attempt.run.parent_id else ""
        note(f"{attempt.status:<10} {where}{attempt.name} ({', '.join(facts)})")
        remarks = [f"warning: {text}" for text in attempt.summary.get("warnings", [])]
        if attempt.error and attempt.error["errorCode"] not in (
            "ActivityFailed",
            "ChildPipelineFailed",
        ):
            remarks.append(plain_message(attempt.error["message"]))
        # A thousand slices can fail for one reason.
        for remark in remarks:
            if remark not in self._said:
                self._said.add(remark)
                note(f"           {remark}")


def _activity(attempt: ActivityRun) -> str:
    if attempt.phase == Phase.PAUSED and not attempt.first_claimed_at:
        return "waits to be tried again"
    return (
        f"{spoken_duration(attempt.duration)} {progress_of(attempt.summary, attempt.running_for)}"
    )

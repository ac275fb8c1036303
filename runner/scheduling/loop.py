"""The scheduler: a thread that fires timers and starts due slices, beside the web server."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime

from django.conf import settings
from django.db import DatabaseError, close_old_connections, connection

from factories import clock
from factories.environments.stored import current_environment
from factories.models import Factory, Release
from runner.engine.embedded import embedded_workers
from runner.engine.nudges import scheduler_wakeup, sent_through
from runner.engine.outages import locks_expiring
from runner.engine.timers import fire_due_timers, remind_of_queue
from runner.scheduling.faults import Faults
from runner.scheduling.passes import start_due_work
from runner.scheduling.schedule import Schedule

SECONDS_BETWEEN_PASSES = 0.25
SECONDS_AFTER_A_FAULT = 5

logger = logging.getLogger(__name__)

_faults: Faults[int] = Faults()


def released_schedules(environment: str) -> list[Schedule]:
    releases = Release.objects.filter(
        environment=environment, factory__in=Factory.objects.served().filter(adf_version=1)
    )
    return [Schedule.of(release) for release in releases.select_related("factory")]


def wait_for_work(next_timer: datetime | None) -> None:
    seconds = SECONDS_BETWEEN_PASSES
    if next_timer:
        seconds = min(seconds, max(0, (next_timer - clock.now()).total_seconds()))
    scheduler_wakeup.wait(seconds)
    scheduler_wakeup.clear()


@contextmanager
def background_work() -> Iterator[None]:
    """Run the scheduler and, unless there is a broker, the workers."""
    from runner.monitoring.threads import beside_scheduler

    stop = threading.Event()
    with (
        # Longer than a worker's, since Publish validates a whole factory in its transaction.
        locks_expiring(leases=10),
        _workers(),
        beside_scheduler(current_environment()) as note_pass,
    ):
        thread = threading.Thread(
            target=_keep_scheduling, args=[stop, note_pass], name="scheduler", daemon=True
        )
        thread.start()
        try:
            yield
        finally:
            stop.set()
            scheduler_wakeup.set()
            thread.join()


@contextmanager
def _workers() -> Iterator[None]:
    from runner.monitoring.threads import beside_workers

    if settings.HEADRACE_BROKER_URL:
        from runner.engine.tasks import send_to_broker

        with sent_through(send_to_broker):
            yield
    else:
        threads = settings.HEADRACE_WORKER_THREADS
        with embedded_workers(threads), beside_workers(current_environment(), threads):
            yield


def _keep_scheduling(stop: threading.Event, note_pass: Callable[[], None]) -> None:
    from runner.scheduling.triggers.passes import fire_due_triggers

    environment = current_environment()
    has_just_started = was_away = True
    while not stop.is_set():
        try:
            close_old_connections()
            if has_just_started:
                remind_of_queue(environment)
                has_just_started = False
            if was_away:
                _tell_of_what_is_overdue(environment)
                was_away = False
            next_timer = fire_due_timers(environment)
            note_pass()
            fire_due_triggers(environment)
            start_due_slices(environment)
        except DatabaseError as error:
            logger.warning("The scheduler cannot use its database: %s", error)
            was_away = True
            stop.wait(SECONDS_AFTER_A_FAULT)
        except Exception:
            logger.exception("A pass of the scheduler failed.")
            stop.wait(SECONDS_AFTER_A_FAULT)
        else:
            wait_for_work(next_timer)
    connection.close()


def _tell_of_what_is_overdue(environment: str) -> None:
    """Before catching up, since what has begun no longer looks late."""
    from runner.monitoring.alerts import overdue

    faults: Faults[int] = Faults()
    seen: set[int] = set()
    while rules := [each for each in overdue.rules_to_look_at(environment) if each.pk not in seen]:
        for rule in rules:
            seen.add(rule.pk)
            with faults.contained(rule.pk, f"The alert rule {rule.pk}"):
                overdue.look_at(rule)


def start_due_slices(environment: str) -> None:
    resting = _faults.resting
    for schedule in released_schedules(environment):
        if schedule.factory.pk not in resting:
            with _faults.contained(schedule.factory.pk, f"Scheduling {schedule.factory.name}"):
                start_due_work(schedule)

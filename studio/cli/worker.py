"""`headrace worker`."""

import os
import signal
import socket
import threading
from argparse import Namespace

from django.conf import settings

from factories.environments.checking import QUEUE_NAME
from factories.environments.environment import DEFAULT_QUEUE, LOCAL
from studio.cli.home import is_migrated, opening_home, require_right_key
from studio.cli.output import FAILED, SUCCESS, CommandError, say
from studio.cli.temporary import own_temporary_folder


def main(arguments: Namespace) -> int:
    runtimes = arguments.runtimes or [DEFAULT_QUEUE]
    for name in (each for each in runtimes if not QUEUE_NAME.fullmatch(each)):
        raise CommandError(f"'{name}' cannot be the name of a runtime.")
    with opening_home():
        if not settings.HEADRACE_BROKER_URL:
            raise CommandError(
                "A worker needs HEADRACE_BROKER_URL, such as redis://localhost:6379/0, and the "
                "server's HEADRACE_DATABASE_URL. Without a broker, `serve` does the work itself."
            )
        if not is_migrated():
            raise CommandError(
                "The database is not ready for this version. Start `headrace serve` on it first.",
                FAILED,
            )
        require_right_key()
    return _work(runtimes, arguments.threads or settings.HEADRACE_WORKER_THREADS, arguments.drain)


def _work(runtimes: list[str], threads: int, drain_seconds: int) -> int:
    from celery.signals import worker_ready
    from celery.worker import state

    from runner.engine.nudges import sent_through
    from runner.engine.outages import locks_expiring
    from runner.engine.queues import queue_named
    from runner.engine.tasks import app, broker_queue, send_to_broker, shift
    from runner.monitoring.threads import beside_workers

    def greet(**event: object) -> None:
        # Celery's own handlers would try to kill threads, and count Ctrl-C as a failure.
        signal.signal(signal.SIGINT, drain)
        signal.signal(signal.SIGTERM, drain)
        say(f"Worker ready, with {threads} threads, for: {', '.join(runtimes)}.")

    def drain(number: int, frame: object) -> None:
        # Ctrl-C, or a second signal, does not wait.
        waits = number == signal.SIGTERM and not shift.draining.is_set()
        shift.draining.set()
        process.is_draining = True
        timer = threading.Timer(drain_seconds if waits else 0, shift.leaving.set)
        timer.daemon = True
        timer.start()
        state.should_stop = SUCCESS  # type: ignore[assignment]
        if waits:
            say(f"Draining: work in hand has {drain_seconds} seconds to finish.")
        else:
            say("Stopping: work in hand goes back to the queue.")

    shift.queues = sorted(set(map(queue_named, runtimes)))
    worker_ready.connect(greet, weak=False)
    # Threads, because Windows cannot fork. The drivers and Arrow let go of Python's lock.
    worker = app.Worker(
        hostname=f"{os.getpid()}@{socket.gethostname()}",
        queues=list(map(broker_queue, shift.queues)),
        pool="threads",
        concurrency=threads,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    environment = LOCAL if settings.HEADRACE_LOCAL else None
    # The step that follows an activity is taken here, and so are its nudges sent.
    with (
        own_temporary_folder(),
        locks_expiring(leases=1),
        sent_through(send_to_broker),
        beside_workers(environment, threads, shift.queues) as process,
    ):
        worker.start()
    return FAILED if worker.exitcode else SUCCESS

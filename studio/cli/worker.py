"""`headrace worker`."""

import os
import socket
from argparse import Namespace

from django.conf import settings

from studio.cli.home import is_migrated, opening_home
from studio.cli.output import FAILED, SUCCESS, CommandError, say


def main(arguments: Namespace) -> int:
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
    from celery.signals import worker_ready

    from runner.engine.tasks import app
    from runner.environments import LOCAL
    from runner.monitoring.threads import beside_workers

    threads = arguments.threads or settings.HEADRACE_WORKER_THREADS
    worker_ready.connect(lambda **signal: say(f"Worker ready, with {threads} threads."), weak=False)
    # Threads, because Windows cannot fork. The drivers and Arrow let go of Python's lock.
    worker = app.Worker(
        hostname=f"{os.getpid()}@{socket.gethostname()}",
        pool="threads",
        concurrency=threads,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    with beside_workers(LOCAL if settings.HEADRACE_LOCAL else None, threads):
        worker.start()
    return FAILED if worker.exitcode else SUCCESS

"""Workers as threads of this process, for when there is no broker."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from runner.engine.nudges import Job, sent_through
from runner.engine.worker import do_job

SECONDS_TO_STOP = 10


@contextmanager
def embedded_workers(count: int) -> Iterator[None]:
    """On leaving, work in hand is stopped before its commit and goes back to the queue."""
    jobs: queue.SimpleQueue[tuple[Job, str] | None] = queue.SimpleQueue()
    shutdown = threading.Event()

    def work() -> None:
        try:
            while (item := jobs.get()) and not shutdown.is_set():
                do_job(*item, shutdown)
        finally:
            connection.close()

    # Daemons, so that a driver that cannot be interrupted does not hold the process.
    threads = [threading.Thread(target=work, name="worker", daemon=True) for _ in range(count)]
    for thread in threads:
        thread.start()
    try:
        with sent_through(lambda job, row_id: jobs.put((job, row_id))):
            yield
    finally:
        shutdown.set()
        for _ in threads:
            jobs.put(None)
        deadline = time.monotonic() + SECONDS_TO_STOP
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))

"""Workers as Celery processes, reached through a broker."""

import logging
import threading
from dataclasses import dataclass, field

from celery import Celery
from django.conf import settings
from django.db import DatabaseError, close_old_connections
from kombu.exceptions import OperationalError

from runner.engine.nudges import Job
from runner.engine.worker import do_job
from runner.models import ActivityRun

logger = logging.getLogger(__name__)

app = Celery("headrace", broker=settings.HEADRACE_BROKER_URL, fixups=[])
app.conf.update(
    task_default_queue="headrace",
    task_ignore_result=True,
    # A message that is lost here is sent again by the timers, so no caller waits for the broker.
    task_publish_retry=False,
    broker_connection_timeout=2,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={
        "max_retries": 0,
        "socket_connect_timeout": 2,
        "socket_timeout": 10,
        # Else a job that ends while Redis is away cannot be acknowledged, and keeps its thread's
        # place for good. The timers send again what a dead worker held.
        "ack_emulation": False,
    },
    # A message should stay with the broker until a thread is free for it.
    worker_prefetch_multiplier=1,
    task_acks_late=True,
    # Work goes on while the broker is away, as its result goes to the database.
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_hijack_root_logger=False,
    worker_enable_remote_control=False,
)


@dataclass
class Shift:
    """What this process takes on, as a worker."""

    queues: list[str] = field(default_factory=list)
    draining: threading.Event = field(default_factory=threading.Event)
    """It takes no more."""
    leaving: threading.Event = field(default_factory=threading.Event)
    """It also hands back what it has."""


shift = Shift()


def broker_queue(queue: str) -> str:
    return f"headrace.{queue}" if queue else "headrace"


@app.task(name="headrace.do_job")
def do_job_task(job: str, row_id: str) -> None:
    close_old_connections()
    # A message may be older than the setting that moved its work to another queue.
    if shift.draining.is_set() or _queue_of(Job(job), row_id) not in shift.queues:
        send_to_broker(Job(job), row_id)
    else:
        do_job(Job(job), row_id, shift.leaving)


def send_to_broker(job: Job, row_id: str) -> None:
    try:
        if (queue := _queue_of(job, row_id)) is not None:
            do_job_task.apply_async((job.value, row_id), queue=broker_queue(queue))
    except OperationalError as error:
        logger.warning("The broker cannot be reached, so work stays queued: %s", error)


def _queue_of(job: Job, row_id: str) -> str | None:
    """None if that cannot be told. The timers then remind of the job, if it is still there."""
    if job is Job.LOOK:
        return ""
    try:
        return ActivityRun.objects.filter(pk=row_id).values_list("queue", flat=True).first()
    except DatabaseError as error:
        logger.warning("The database cannot be used, so work stays queued: %s", error)
        return None

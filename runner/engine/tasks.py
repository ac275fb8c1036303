"""Workers as Celery processes, reached through a broker."""

import logging
import threading

from celery import Celery
from celery.signals import worker_shutting_down
from django.conf import settings
from kombu.exceptions import OperationalError

from runner.engine.nudges import Job
from runner.engine.worker import do_job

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
    broker_transport_options={"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 10},
    # A message should stay with the broker until a thread is free for it.
    worker_prefetch_multiplier=1,
    task_acks_late=True,
    worker_hijack_root_logger=False,
    worker_enable_remote_control=False,
)

_shutdown = threading.Event()


@app.task(name="headrace.do_job")
def do_job_task(job: str, row_id: str) -> None:
    do_job(Job(job), row_id, _shutdown)


@worker_shutting_down.connect
def _hand_work_back(**signal: object) -> None:
    _shutdown.set()


def send_to_broker(job: Job, row_id: str) -> None:
    try:
        do_job_task.delay(job.value, row_id)
    except OperationalError as error:
        logger.warning("The broker cannot be reached, so work stays queued: %s", error)

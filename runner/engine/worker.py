"""The jobs that a worker does, on an embedded thread or in a Celery task."""

import logging
import os
import socket
import threading
import traceback
from dataclasses import replace
from functools import lru_cache
from typing import cast
from uuid import UUID

from django.db import close_old_connections

from factories import clock
from factories.definitions.errors import DefinitionError
from factories.definitions.masking import secret_values
from factories.definitions.node import JsonObject
from factories.definitions.resources import Kind
from factories.sealing import WrongKey
from factories.versions import definitions_of
from runner.activities.base import (
    NO_RETRY,
    Outcome,
    Pause,
    WorkerActivityType,
    adf_error,
    definition_outcome,
)
from runner.activities.control import ControlActivityType
from runner.catalog import CATALOG
from runner.engine.context import LeasedContext
from runner.engine.heartbeat import heartbeat
from runner.engine.leases import Lease
from runner.engine.mocking import mocked_outcome
from runner.engine.nudges import Job
from runner.engine.outages import OUTAGE
from runner.engine.secrecy import struck_from
from runner.engine.sweeping import sweep
from runner.errors import Cancelled, Failure, OutcomeUnknown
from runner.models import PipelineRun

logger = logging.getLogger(__name__)


def do_job(job: Job, row_id: str, shutdown: threading.Event) -> None:
    """Once `shutdown` is set, work in hand is stopped and goes back to the queue."""
    close_old_connections()
    try:
        if job is Job.SWEEP:
            sweep(UUID(row_id))
        elif job is Job.LOOK:
            from runner.scheduling.triggers.watching import look

            look(int(row_id))
        else:
            run_attempt(UUID(row_id), shutdown)
    except PipelineRun.DoesNotExist:
        logger.info("The run of %s %s was deleted meanwhile.", job, row_id)
    except WrongKey as error:
        logger.error("This worker left %s %s for another. %s", job, row_id, error)
    except Exception:
        # The lease will expire, and the timers will hand the job out again.
        logger.exception("The worker could not record %s %s.", job, row_id)


def run_attempt(attempt_id: UUID, shutdown: threading.Event) -> None:
    # A worker with the wrong key must find that out before it claims anything.
    for version_id in PipelineRun.objects.filter(attempts=attempt_id).values_list("version"):
        definitions_of(*version_id)
    if lease := Lease.claim(attempt_id, f"{socket.gethostname()}:{os.getpid()}"):
        lease.finish(*perform(lease, shutdown))


def perform(lease: Lease, shutdown: threading.Event) -> tuple[Outcome | Pause | None, set[str]]:
    """Do the claimed work. Gives its result, or None if it was stopped, and the secrets it met."""
    if clock.now() >= lease.deadline:
        lease.time_out()
        return None, set()
    context = LeasedContext(lease)
    try:
        with heartbeat(lease, context, shutdown):
            result: Outcome | Pause | None = _run_activity(context)
    except Cancelled:
        result = None
    secrets = context.connector.secrets
    if isinstance(result, Outcome):
        result = _after_a_lost_commit(result, context.unsettled_commit or {})
        output, error = dict(result.output), result.error
        if context.connector.warnings:
            output["warnings"] = struck_from(context.connector.warnings, secrets)
        if error:
            # A failure may be told in the output too.
            output = struck_from(output, secrets)
            error = error | {"message": struck_from(error["message"], secrets)}
        result = replace(result, output=output, error=error)
    return result, secrets - _ordinary_words(lease.attempt.run.version_id)


def _after_a_lost_commit(outcome: Outcome, intent: JsonObject) -> Outcome:
    """Work that was simply repeated, and then failed, has not left its target as it was."""
    if not (outcome.error and intent.get("repeatable")):
        return outcome
    message = (
        f"{outcome.error['message']} Before this, a worker was lost while it committed, so some "
        f"or all of the data may have been written: {intent.get('target')}."
    )
    may_retry = outcome.may_retry and not intent.get(NO_RETRY)
    return replace(outcome, error=outcome.error | {"message": message}, may_retry=may_retry)


@lru_cache(maxsize=32)
def _ordinary_words(version_id: UUID) -> set[str]:
    """Stored passwords so short that masking them in data, and not just errors, would garble it."""
    services = definitions_of(version_id).of_kind(Kind.LINKED_SERVICE)
    return {value for each in services for value in secret_values(each, CATALOG) if len(value) < 10}


def _run_activity(context: LeasedContext) -> Outcome | Pause:
    activity = context.activity
    try:
        if outcome := mocked_outcome(context):
            return outcome
        if isinstance(control := CATALOG.find(activity), ControlActivityType):
            if not control.is_heavy(settings := control.read(activity)):
                raise Failure("MockRemoved", "Its mock was removed just as it began. Run it again.")
            return cast(Outcome, control.run(activity, settings, context.controls()))
        return CATALOG.require(activity, WorkerActivityType).run(activity, context)
    except (Cancelled, *OUTAGE):
        # Without its database the worker is as good as lost, which is not the attempt's fault.
        raise
    except DefinitionError as error:
        return definition_outcome(error, activity.name)
    except Failure as failure:
        refusal = adf_error(failure.code, failure.message, activity.name)
        return Outcome(context.progress or {}, refusal, not isinstance(failure, OutcomeUnknown))
    except Exception as error:
        trace = context.connector.without_secrets(traceback.format_exc())
        logger.error("Activity run %s met a fault in Headrace.\n%s", context.attempt_id, trace)
        message = f"A fault in Headrace itself: {error!r}. The worker's log has the details."
        may_have_committed = context.has_begun_commit or context.unsettled_commit is not None
        if may_have_committed:
            message += " It may have made its change: look before you run it again."
        bug = adf_error("InternalError", message, activity.name, "SystemError")
        return Outcome(context.progress or {}, bug, may_retry=not may_have_committed)

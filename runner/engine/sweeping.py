"""Clearing up after an attempt that was lost, failed or was stopped."""

import logging
from uuid import UUID

from factories.database import writing
from factories.definitions.errors import DefinitionError, Place
from factories.definitions.node import Node
from factories.definitions.resources import Kind, Reference
from factories.sealing import unseal
from factories.versions import definitions_of
from runner.activities.base import (
    WorkerActivityType,
)
from runner.catalog import CATALOG
from runner.engine.plan import plan_of
from runner.engine.reading import PipelineContext
from runner.engine.state import RunState
from runner.environments import connector_for
from runner.errors import Failure
from runner.models import StagedPath
from runner.stores.files import FileStore

logger = logging.getLogger(__name__)


def sweep(attempt_id: UUID) -> None:
    """Remove what a lost or failed attempt staged, and stop its job. Doing it twice is harmless."""
    left = StagedPath.objects.filter(attempt_id=attempt_id, sweep_at__isnull=False)
    for staged in left.select_related("attempt__run__factory"):
        run = staged.attempt.run
        connector = connector_for(run.factory, run.environment, definitions_of(run.version_id))
        connector.expressions = PipelineContext(RunState(run))
        noted = Node(unseal(staged.sealed_reference), Place(""))
        try:
            if staged.path == StagedPath.JOB:
                activity = plan_of(run).activities[staged.attempt.name]
                CATALOG.require(activity, WorkerActivityType).abandon(noted, connector)
            else:
                with connector.open(Reference(Kind.LINKED_SERVICE, noted)) as store:
                    if isinstance(store, FileStore):
                        store.discard_staged(staged.path, staged.lease.hex)
        except (Failure, DefinitionError) as error:
            reason = connector.without_secrets(str(error))
            if staged.path == StagedPath.JOB:
                logger.warning(
                    "The job of '%s' is not stopped yet: %s", staged.attempt.name, reason
                )
            else:
                logger.info("%s is not swept yet: %s", staged.path, reason)
            return
        with writing():
            left.filter(pk=staged.pk).delete()

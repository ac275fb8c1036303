"""What an activity sees of the engine while it runs on a worker."""

import json
from datetime import timedelta

from factories.definitions.node import JsonObject
from factories.definitions.production import grid_of
from factories.definitions.resources import Reference
from factories.definitions.views import Dataset
from factories.expressions.binding import Scope, bind, varies_by_slice
from factories.versions import definitions_of
from runner.activities.base import WorkContext
from runner.catalog import CATALOG
from runner.engine.leases import Lease
from runner.environments import connector_for
from runner.errors import Failure
from runner.stores.base import Store


class LeasedContext(WorkContext):
    def __init__(self, lease: Lease) -> None:
        run = lease.attempt.run
        self._lease = lease
        self._version_id = run.version_id
        self.connector = connector_for(run.factory, run.environment, definitions_of(run.version_id))
        self.progress: JsonObject | None = None
        self.has_begun_commit = False

        self.attempt_id = str(lease.attempt.pk)
        self.adf_version = run.factory.version_of_adf
        self.catalog = CATALOG
        self.cancel = self.connector.cancel
        self.window = run.window
        self.culture = run.factory.culture or None
        self.unsettled_commit = lease.attempt.commit_intent

    def elapsed(self) -> timedelta:
        return self._lease.attempt.duration

    def callback_url(self) -> str:
        raise Failure("NoServer", "There is no server for the callback to reach.")

    def datasets(self, reference: Reference) -> list[Dataset]:
        resource = definitions_of(self._version_id).follow(reference)
        dataset = Dataset.of(resource)
        if self.window is None or not varies_by_slice(dataset):
            return [bind(dataset, Scope(self.adf_version, self.window))]
        grid = grid_of(resource)
        bound = (
            bind(dataset, Scope(1, each)) for each in grid.slices(grid.overlapping(self.window))
        )
        return list({json.dumps(each.type_properties.value): each for each in bound}.values())

    def open_store(self, reference: Reference) -> Store:
        return self.connector.open(reference)

    def report(self, progress: JsonObject) -> None:
        self.progress = dict(progress)

    def warn(self, message: str) -> None:
        self.connector.warn(message)

    def about_to_stage(self, linked_service: Reference, path: str) -> str:
        self._lease.record_staging(linked_service.name, path)
        return self._lease.token.hex

    def about_to_commit(self, intent: JsonObject) -> None:
        self.cancel.check()
        self._lease.record_commit_intent(intent)
        self.has_begun_commit = True

"""What an activity sees of the engine while it runs on a worker."""

import json
from collections.abc import Sequence
from datetime import timedelta

from factories import clock
from factories.definitions.node import JsonObject
from factories.definitions.parameters import resource_scope
from factories.definitions.resources import Reference
from factories.definitions.slicing import SliceInput, grid_of
from factories.definitions.views import Dataset
from factories.expressions.binding import Scope, bind, varies_by_slice
from factories.sealing import seal, unpack, unseal
from runner.activities.base import WorkContext
from runner.catalog import CATALOG
from runner.engine import callbacks
from runner.engine.leases import Lease
from runner.engine.own_api import own_call
from runner.engine.reading import PipelineContext, ScopeContext
from runner.engine.recording import evaluated_activity, is_secure
from runner.engine.state import RunState
from runner.environments import connector_for
from runner.errors import Failure
from runner.models import Purpose
from runner.outbound.messages import Reply, Request
from runner.stores.base import Store


class LeasedContext(WorkContext):
    def __init__(self, lease: Lease) -> None:
        attempt, run = lease.attempt, lease.attempt.run
        state = RunState(run)
        self._lease = lease
        self.attempt = attempt
        self.activity = evaluated_activity(attempt, state.plan.activities[attempt.name])
        self.progress: JsonObject | None = None
        self.has_begun_commit = False

        self.connector = connector_for(run.factory, run.environment, state.plan.definitions)
        self.connector.expressions = PipelineContext(state)
        self.connector.secrets |= state.secrets.values
        self.attempt_id = str(attempt.pk)
        self.adf_version = state.plan.definitions.adf_version
        self.catalog = CATALOG
        self.cancel = self.connector.cancel
        self.window = run.window
        self.culture = run.factory.culture or None
        self.unsettled_commit = attempt.commit_intent
        self.state = unpack(attempt.packed_state) if attempt.packed_state else None
        self.callback = unseal(attempt.sealed_callback) if attempt.sealed_callback else None

    @property
    def visible_progress(self) -> JsonObject | None:
        is_hidden = is_secure(self.attempt.evaluated, self.activity, "output")
        return None if is_hidden else self.progress

    def controls(self) -> ScopeContext:
        """For a control activity that is too heavy to run inside a step."""
        state = RunState(self.attempt.run)
        return ScopeContext(state, state.scope(self.attempt.scope), self.cancel)

    def mark_as_mocked(self, label: str) -> None:
        self._lease.record(mocked_by=label[-256:])

    def elapsed(self) -> timedelta:
        return clock.now() - (self.attempt.first_claimed_at or clock.now())

    def callback_url(self) -> str:
        server = self.attempt.run.server_url
        if not server:
            raise Failure(
                "NoServer", "There is no address for the callback. Set HEADRACE_PUBLIC_URL."
            )
        token, digest = callbacks.new_token()
        self.connector.secrets.add(token)
        self._lease.record(callback_digest=digest, sealed_callback="")
        return server + callbacks.PATH + token

    def answer_for_azure(self, request: Request) -> Reply | None:
        call = own_call(self.attempt.run, self.connector.environment, request)
        if call and call.is_a_cancel:
            reply = call.answer()
            # This raises Cancelled if it was this run, which must not end as Succeeded.
            self._lease.record()
            return reply
        if call and request.method != "GET":
            self.about_to_commit({"request": f"{request.method} to this factory"})
        return call.answer() if call else None

    def datasets(self, reference: Reference) -> list[Dataset]:
        resource = self.connector.definitions.follow(reference)
        dataset = Dataset.of(resource)
        is_sliced = self.window and self.attempt.run.purpose != Purpose.ONE_TIME
        if not self.window or not is_sliced or not varies_by_slice(dataset):
            outer = Scope(self.adf_version, self.window, self.connector.expressions)
            return [bind(dataset, resource_scope(resource, reference, outer))]
        grid = grid_of(resource)
        windows = grid.slices(grid.overlapping(SliceInput(reference.node).range_for(self.window)))
        bound = (bind(dataset, Scope(1, each)) for each in windows)
        return list({json.dumps(each.type_properties.value): each for each in bound}.values())

    def open_store(self, reference: Reference) -> Store:
        return self.connector.open(reference)

    def report(self, progress: JsonObject) -> None:
        self.progress = dict(progress)

    def warn(self, message: str) -> None:
        self.connector.warn(message)

    def about_to_stage(self, linked_service: Reference, path: str) -> str:
        self._lease.record_staging(seal(linked_service.node.value), path)
        return self._lease.token.hex

    def about_to_stage_all(self, linked_service: Reference, paths: Sequence[str]) -> list[str]:
        self._lease.record_staging(seal(linked_service.node.value), *paths)
        return [self._lease.token.hex] * len(paths)

    def note_job(self, job: JsonObject | None) -> None:
        self._lease.record_job(seal(job) if job else None)

    def about_to_commit(self, intent: JsonObject) -> None:
        self.cancel.check()
        self._lease.record(commit_intent=intent)
        self.has_begun_commit = True

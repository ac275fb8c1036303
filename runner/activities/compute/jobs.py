"""Submitting a job once, and asking after it without holding a worker."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar

from factories.catalog import Catalog
from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Settings
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import Definitions, Kind, Reference
from factories.definitions.views import Activity
from factories.expressions.values import text_of
from factories.validation.findings import Finding
from runner.activities.base import (
    Outcome,
    Pause,
    WorkContext,
    WorkerActivityType,
    adf_error,
    completed,
)
from runner.errors import Failure, OutcomeUnknown
from runner.outbound.messages import HttpFailure, NotSent, Request
from runner.outbound.retries import BadStatus, was_turned_away, with_retries
from runner.stores.opening import Connector
from runner.stores.services import ServiceType

S = TypeVar("S", bound=Settings)

SHORTEST_PAUSE = timedelta(seconds=2)
LONGEST_PAUSE = timedelta(seconds=30)
MOST_MISSED_POLLS = 20
MOST_QUOTED = 2000


class Standing(NamedTuple):
    """A job, as the cluster tells of it."""

    output: JsonObject
    has_ended: bool = False
    fault: str = ""


class Cluster(ABC):
    """`mark` tells a job from all others, and is known before the job has an id."""

    def __init__(self, connector: Connector) -> None:
        self.connector = connector

    @abstractmethod
    def submission(self, activity: Activity, mark: str) -> Request:
        """It changes nothing, and gives the same request each time."""

    @abstractmethod
    def id_in(self, reply: Any) -> str: ...

    @abstractmethod
    def find(self, mark: str) -> str | None:
        """The id of the job with that mark, if the cluster lists one."""

    @abstractmethod
    def look(self, job_id: str, mark: str) -> Standing: ...

    @abstractmethod
    def kill(self, job_id: str, mark: str) -> None: ...

    def recover(self, activity: Activity, mark: str) -> str | None:
        """After a submission that got no answer."""
        return self.find(mark)

    def call(self, request: Request, *, is_harmless: bool = True) -> Any:
        def attempt() -> Any:
            reply = self.connector.http.send(request, follow_redirects=False)
            if reply.status >= 300:
                raise BadStatus(replace(reply, body=reply.body[:MOST_QUOTED]))
            try:
                return json.loads(reply.body or b"{}")
            except ValueError:
                raise HttpFailure(f"{reply.url.origin} did not answer in JSON.") from None

        return with_retries(attempt, self.connector.cancel, is_harmless=is_harmless)


def texts(node: Node) -> list[str]:
    return [_text(each) for each in node.items()]


def named_texts(node: Node) -> dict[str, str]:
    return {name: _text(each) for name, each in node.members().items()}


def _text(node: Node) -> str:
    return node.text() if node.is_a("SecureString") else text_of(node.value)


def run_job(activity: Activity, context: WorkContext) -> Outcome | Pause:
    return _Job(context.catalog.require(activity, JobType), activity, context).advance()


@dataclass(frozen=True, kw_only=True)
class JobType(WorkerActivityType[S]):
    service: ServiceType[Any] = field()
    cluster: Callable[[Any, Connector], Cluster]
    """Takes the linked service's settings."""
    code: str
    """ADF's, for its errors."""
    run: Callable[[Activity, WorkContext], Outcome | Pause] = field(default=run_job)
    settles_commits: bool = True

    def inspect(
        self, typed: Activity, definitions: Definitions, catalog: Catalog
    ) -> Iterator[Finding]:
        reference = Reference(Kind.LINKED_SERVICE, typed.node.get("linkedServiceName"))
        # It is a sound choice, and is reported as a type that Headrace lacks.
        if not (reference.node.present and _is_on_demand(reference, definitions)):
            yield from super().inspect(typed, definitions, catalog)

    def opened(self, reference: Reference, connector: Connector) -> Cluster:
        if connector.local:
            # This comes before a missing secret, as a mock is what it needs.
            written = self.service.settings(connector.service(reference).type_properties)
            connector.http.check_reach(written.url)
        return self.cluster(self.service.read(connector.with_secrets(reference)), connector)

    def abandon(self, job: Node, connector: Connector) -> None:
        cluster = self.opened(Reference(Kind.LINKED_SERVICE, job.get("service")), connector)
        mark = job.get("mark").text()
        try:
            if job_id := job.get("id").value or cluster.find(mark):
                cluster.kill(str(job_id), mark)
        except BadStatus as refusal:
            if refusal.reply.status != 404:
                raise


def _is_on_demand(reference: Reference, definitions: Definitions) -> bool:
    return definitions.follow(reference).properties.is_a("HDInsightOnDemand")


class _Job:
    def __init__(self, kind: JobType[Any], activity: Activity, context: WorkContext) -> None:
        self._kind, self._activity, self._context = kind, activity, context
        self._service = Reference(Kind.LINKED_SERVICE, activity.node.get("linkedServiceName"))
        # The attempt keeps its id when its worker is lost, and a retry is a new attempt.
        self._mark = f"headrace-{context.attempt_id}"

    def advance(self) -> Outcome | Pause:
        state = Node(self._context.state, self._activity.node.place)
        if not state.present and self._context.unsettled_commit is None:
            return self._submit()
        job_id, missed = state.get("id").value, state.get("missed").value or 0
        try:
            return self._poll(str(job_id) if job_id else None)
        except (Failure, DefinitionError) as error:
            # To fail now would let a retry start the job again.
            if isinstance(missed, int) and missed < MOST_MISSED_POLLS:
                return Pause(LONGEST_PAUSE, {"id": job_id, "missed": missed + 1})
            raise OutcomeUnknown(
                f"The job {job_id or self._mark} may have run, or may be running. Look on the "
                f"cluster before you run it again. {error}"
            ) from None

    def _submit(self) -> Outcome | Pause:
        self._kind.read(self._activity)
        cluster = self._kind.opened(self._service, self._context.connector)
        request = cluster.submission(self._activity, self._mark)
        self._note(None)
        self._context.about_to_commit({"job": self._mark})
        try:
            job_id = cluster.id_in(cluster.call(request, is_harmless=False))
        except (HttpFailure, LookupError, TypeError) as error:
            if not _was_not_taken(error):
                return Pause(SHORTEST_PAUSE, {"id": None})
            self._context.note_job(None)
            raise Failure(self._kind.code, f"The job was not submitted. {error}") from None
        self._note(job_id)
        return Pause(SHORTEST_PAUSE, {"id": job_id})

    def _poll(self, job_id: str | None) -> Outcome | Pause:
        cluster = self._kind.opened(self._service, self._context.connector)
        try:
            if job_id is None:
                if (job_id := cluster.recover(self._activity, self._mark)) is None:
                    raise HttpFailure("Its submission got no answer, and it is not listed.")
                self._note(job_id)
                return Pause(SHORTEST_PAUSE, {"id": job_id})
            standing = cluster.look(job_id, self._mark)
        except (LookupError, TypeError, AttributeError):
            raise HttpFailure("The cluster's reply does not have the expected shape.") from None
        if not standing.has_ended:
            length = min(max(self._context.elapsed() / 10, SHORTEST_PAUSE), LONGEST_PAUSE)
            return Pause(length, {"id": job_id}, standing.output)
        self._context.note_job(None)
        name = self._activity.name
        error = adf_error(self._kind.code, standing.fault, name) if standing.fault else None
        return completed(Outcome(standing.output, error), self._context)

    def _note(self, job_id: str | None) -> None:
        job: JsonObject = {"service": self._service.node.value, "mark": self._mark, "id": job_id}
        self._context.note_job(job)


def _was_not_taken(error: Exception) -> bool:
    if isinstance(error, BadStatus):
        return error.reply.status < 500 or was_turned_away(error)
    return isinstance(error, NotSent)

"""How any activity ends, and what one that is sent to a worker may ask of the engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, TypeVar

from factories.calendars.windows import Window
from factories.catalog import Catalog, Declaration
from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.fields import Settings
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import AdfVersion, Definitions, Reference
from factories.definitions.views import Activity, Dataset
from factories.validation.findings import Finding
from runner.cancel import CancelToken
from runner.outbound.messages import Reply, Request
from runner.stores.base import Store
from runner.stores.opening import Connector
from runner.stores.services import ServiceType

S = TypeVar("S", bound=Settings)

NO_RETRY = "noRetry"
"""In a commit's intent: from here on, a retry after a timeout or a failed repeat would do harm."""


@dataclass(frozen=True)
class Outcome:
    """How an attempt ended. It succeeded unless it has an error."""

    output: JsonObject = field(default_factory=dict)
    error: JsonObject | None = None
    """In ADF's shape: see `adf_error`."""
    may_retry: bool = True
    timed_out: bool = False
    """With an error: the status is TimedOut, for a limit that the activity keeps itself."""


@dataclass(frozen=True)
class Pause:
    """The attempt is not over, but has nothing to do for now. It lets go of its worker."""

    length: timedelta
    """It is run again after this long or, if it gave out a callback URL, when that is called."""
    state: JsonObject = field(default_factory=dict)
    """Comes back as `WorkContext.state`. It is stored encrypted."""
    progress: JsonObject | None = None
    """The output so far, to show meanwhile."""


def adf_error(code: str, message: str, target: str, failure_type: str = "UserError") -> JsonObject:
    return {
        "errorCode": code,
        "message": message,
        "failureType": failure_type,
        "target": target,
        "details": [],
    }


class WorkContext(ABC):
    """What an attempt on a worker may ask of the engine."""

    attempt_id: str
    """The activity run's id. It stays the same when a lost attempt starts again."""
    adf_version: AdfVersion
    catalog: Catalog
    cancel: CancelToken
    window: Window | None
    """The output slice, in version 1."""
    culture: str | None
    """The factory's culture, from `headrace.toml`."""
    unsettled_commit: JsonObject | None
    """What this attempt gave to `about_to_commit` before its worker was lost. Settle it first."""

    state: JsonObject | None
    """What this attempt's last `Pause` held. None the first time that it runs."""
    callback: Json
    """The body that was posted to its callback URL, once there is one."""
    connector: Connector
    """Evaluates linked services, reads their secrets, and knows whether this is local mode."""

    @abstractmethod
    def elapsed(self) -> timedelta:
        """Since a worker first took this attempt, on the engine's clock."""

    @abstractmethod
    def callback_url(self) -> str:
        """A single-use address that ends the next `Pause`. Raises Failure if there is no server."""

    def answer_for_azure(self, request: Request) -> Reply | None:
        """Our own API's reply, if the request is to this factory at Azure's management address."""
        return None

    @abstractmethod
    def datasets(self, reference: Reference) -> list[Dataset]:
        """The dataset, evaluated. A version 1 input gives one for each distinct slice it needs."""

    @abstractmethod
    def open_store(self, reference: Reference) -> Store:
        """A new store for that linked service, or its stand-in. The caller closes it."""

    @abstractmethod
    def report(self, progress: JsonObject) -> None:
        """Show the output so far, such as `rowsRead`. It is cheap, and safe from any thread."""

    @abstractmethod
    def warn(self, message: str) -> None:
        """Add to the output's `warnings`."""

    @abstractmethod
    def about_to_stage(self, linked_service: Reference, path: str) -> str:
        """Record a file before it is staged, so that it can be swept. Returns its staging id."""

    def about_to_stage_all(self, linked_service: Reference, paths: Sequence[str]) -> list[str]:
        """The same for many files. The engine records them in one transaction."""
        return [self.about_to_stage(linked_service, path) for path in paths]

    def note_job(self, job: JsonObject | None) -> None:
        """What the type's `abandon` is given if the attempt ends first. None once the job has."""
        raise NotImplementedError

    @abstractmethod
    def about_to_commit(self, intent: JsonObject) -> None:
        """Record that a change follows. Raises Cancelled if it must not be made.

        An attempt that is lost before this starts again by itself. After it, the engine fails the
        attempt and follows its retry policy, unless the type `settles_commits`.
        """


def common_output(context: WorkContext) -> JsonObject:
    """What the output of every activity on a worker has."""
    return {
        "effectiveIntegrationRuntime": "Headrace",
        "executionDuration": int(context.elapsed().total_seconds()),
    }


def completed(outcome: Outcome, context: WorkContext) -> Outcome:
    return replace(outcome, output=outcome.output | common_output(context))


@dataclass(frozen=True, kw_only=True)
class WorkerActivityType(Declaration[S]):
    """An activity that touches a store or the network."""

    describes = Activity

    run: Callable[[Activity, WorkContext], Outcome | Pause]
    """Takes the evaluated activity. It may also raise Failure, DefinitionError or Cancelled."""
    keeps_own_timeout: bool = False
    """If so, the policy's timeout applies only where the definition states one."""
    settles_commits: bool = False
    """Whether `run` deals with `WorkContext.unsettled_commit`."""

    service: ServiceType[Any] | None = None
    """The type that its `linkedServiceName` must have, if that is no store."""

    def inspect(
        self, typed: Activity, definitions: Definitions, catalog: Catalog
    ) -> Iterator[Finding]:
        if self.service:
            self.service.named_by(typed, definitions)
        yield from ()

    def abandon(self, job: Node, connector: Connector) -> None:
        """Stop a job that nothing waits for any longer. It may be asked more than once."""


def definition_outcome(error: DefinitionError, target: str) -> Outcome:
    """Trying again would meet the same definition."""
    code = "UnsupportedFeature" if isinstance(error, Unsupported) else "InvalidTemplate"
    return Outcome(error=adf_error(code, str(error), target), may_retry=False)

"""What all stores share: how one is declared, opened and tested."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, Self, TypeVar

from factories.catalog import Catalog, Declaration
from factories.definitions.fields import Settings
from factories.definitions.node import Node
from factories.definitions.views import LinkedService
from runner.cancel import CancelToken
from runner.outbound.client import HttpClient
from runner.outbound.permissions import Permissions
from runner.stores.drivers import Driver

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class LocalFolders:
    """Where local mode keeps its stand-ins."""

    fixtures: Path
    """`FACTORY/local`. Runs never change it."""
    work: Path
    """`FACTORY/.headrace`: the working copy, in the same layout."""
    renames: Mapping[str, str] = field(default_factory=dict, compare=False)
    """From `headrace.toml`: new names by stand-in, such as `sql/hr-prod`, in lower case."""

    @classmethod
    def under(cls, folder: Path, renames: Mapping[str, str] | None = None) -> "LocalFolders":
        return cls(folder / "local", folder / ".headrace", renames or {})

    def renamed(self, path: str) -> str:
        """Where the stand-in that would be at `path`, such as `sql/hr`, really is."""
        return f"{path.partition('/')[0]}/{self.name_of(*path.split('/', 1))}"

    def name_of(self, kind: str, name: str) -> str:
        return self.renames.get(f"{kind}/{name}".casefold(), name)


@dataclass(frozen=True)
class FileAccess:
    """Which of this machine's files a store may touch."""

    roots: tuple[Path, ...] | None = ()
    """None leaves it to the operating system, as for a person who types `headrace run`."""
    forbidden: tuple[Path, ...] = ()
    """Out of reach even under a root."""


@dataclass(frozen=True)
class StoreContext:
    name: str
    """The linked service's name, for messages."""
    cancel: CancelToken
    file_access: FileAccess = FileAccess()
    warn: Callable[[str], None] = lambda message: None
    """Tells the person something that does not stop the work."""
    permissions: Permissions = field(default_factory=Permissions)
    secrets: set[str] = field(default_factory=set, repr=False)
    """A store adds those that it makes or is sent, such as tokens, so that they are masked."""
    identity_id: Callable[[Node], str | None] = lambda credential: None
    """The Azure resource id of the user-assigned identity that a reference names, if any."""

    @property
    def http(self) -> HttpClient:
        """For a real store. A stand-in calls no server."""
        return HttpClient(self.cancel, self.permissions, False, self.secrets)


class Store(ABC):
    """An open linked service, used by one attempt and then closed.

    Every call obeys the context's cancel token, every network call has a timeout, and every
    fault that is not our own bug is raised as a `Failure`. It connects on first use.
    """

    stand_in: str | None = None
    """In local mode, its path under `local/`, such as `sql/hr`."""
    open_borrower: "Callable[[], Store] | None" = None
    """Opens the store that `borrows` this linked service. That one needs no closing."""

    @abstractmethod
    def test(self) -> None:
        """Connect and sign in, or raise a Failure that says why not."""

    def close(self) -> None:  # noqa: B027
        """Let go of connections and locks."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Evidence(StrEnum):
    """The best that a store's code has run against."""

    REAL_SERVER = "real server"
    EMULATOR = "emulator"
    """Someone else's imitation of the server."""
    PROTOCOL_MOCK = "protocol mock"
    """The real driver, against a server that we built from the protocol."""
    DRIVER_ONLY = "driver only"
    """Our calls and types were checked against the driver's interface. Nothing answered."""

    @property
    def caveat(self) -> str:
        is_untried = self in (Evidence.PROTOCOL_MOCK, Evidence.DRIVER_ONLY)
        return "not tried against a real server" if is_untried else ""


@dataclass(frozen=True, kw_only=True)
class StoreType(Declaration[S]):
    """A linked service type that holds data."""

    describes = LinkedService

    interface: type
    """FileStore, TableStore or RecordStore."""
    connect: Callable[[S, StoreContext], Store]
    """Opens the real store, from verified settings."""
    stand_in: Callable[[S, StoreContext, LocalFolders], Store]
    """Opens its stand-in. The settings are not verified: how to sign in does not matter here."""
    stand_in_name: Callable[[S, str], str] | None = None
    """For the readiness report, which opens nothing: its stand-in's name, then any folders in it.

    It is given the linked service's name. Without it, `SignIn.stand_in_name` or that name counts.
    """
    sql_dialect: str = ""
    """The `family` of its TableStore, such as `tsql` or `db2`. `local init` writes in its SQL."""
    evidence: Evidence
    tried_on: str
    """For the reference: a sentence on what it has run against, and what it has not."""
    driver: Driver | None = None
    """One that the base install lacks. It is loaded before `connect`, which may then import it."""
    family: str = ""
    """For a store of records: only datasets of this family go with it."""
    also_serves: tuple[str, ...] = ()
    """Dataset types that go with it all the same."""
    borrows: tuple[str, ...] = ()
    """Other linked service types that reach it too, as AzureStorage does Table storage.

    It must then be one of the catalog's common types.
    """
    is_sink: bool = True
    """False for one that a copy can only read."""
    container_key: str = ""
    """For files in containers: the key of a dataset's `location` that names one."""

    def open(
        self, service: LinkedService, context: StoreContext, local: LocalFolders | None
    ) -> Store:
        if local:
            return self.stand_in(self.settings(service.type_properties), context, local)
        settings = self.read(service)
        if self.driver:
            self.driver.load(context.name)
        return self.connect(settings, context)


def borrower_of(service: LinkedService, catalog: Catalog) -> StoreType[Any] | None:
    types = (each for each in catalog.common if isinstance(each, StoreType))
    return next((each for each in types if any(map(service.node.is_a, each.borrows))), None)

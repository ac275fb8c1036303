"""The few steps that a protocol must have. They know nothing of staging or cancelling."""

import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from runner.outbound.guard import checked_addresses
from runner.stores.files import Entry

CONNECT_SECONDS = 15
SILENCE_SECONDS = 60


@dataclass(frozen=True)
class Reading:
    fetch: Callable[[int, int], bytes]
    """Takes an offset and a length, and gives fewer bytes only at the file's end."""
    close: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class Writing:
    append: Callable[[int, bytes], None]
    """Takes the number of bytes so far, and the next ones."""
    close: Callable[[], None] = lambda: None


class Server(ABC):
    """Any thread may call it. It connects on first use, and each step has a timeout.

    A path that starts with a slash starts at the server's top, and any other where signing in
    leads. A fault is a Failure or an OSError, of the subclass that says most.
    """

    address: str
    """For messages."""
    codes: ClassVar[dict[type[OSError], str]] = {}
    """ADF's own names for this protocol's faults."""
    has_home = False
    """Whether signing in may lead anywhere but to the top."""
    ignores_case = False
    is_read_only = False

    @abstractmethod
    def stat(self, path: str) -> Entry | None:
        """It follows links. The entry's path is left empty."""

    @abstractmethod
    def children(self, folder: str) -> Iterator[Entry]:
        """In any order, with each name as the path. A link is given as what it leads to."""

    @abstractmethod
    def remove(self, path: str) -> None: ...

    @abstractmethod
    def remove_folder(self, path: str) -> None:
        """It never removes what the folder holds."""

    @abstractmethod
    def close(self) -> None:
        """It also ends any step that is under way."""

    def read(self, path: str) -> Reading:
        raise NotImplementedError

    def write(self, path: str) -> Writing:
        """Make the file, or empty it."""
        raise NotImplementedError

    def replace(self, staged: str, path: str) -> None:
        raise NotImplementedError

    def make_folder(self, path: str) -> None:
        raise NotImplementedError

    def sweep(self, staged: str, path: str) -> None:
        """Undo whatever was begun to give `path` the staged file."""
        if self.stat(staged):
            self.remove(staged)

    def is_link(self, path: str) -> bool:
        return False

    def name_fault(self, name: str) -> str:
        """Why no file can have that name, if none can."""
        return ""


def dial(host: str, port: int) -> socket.socket:
    """Connect to an address that the guard has passed."""
    faults = []
    for address in checked_addresses(host):
        try:
            line = socket.create_connection((address, port), CONNECT_SECONDS)
        except OSError as error:
            faults.append(error)
        else:
            line.settimeout(SILENCE_SECONDS)
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return line
    raise faults[0]

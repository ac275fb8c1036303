"""The interface of stores that hold documents, and hand them out a page at a time."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from factories.definitions.node import Node
from runner.errors import Failure
from runner.formats.json_values import Document
from runner.rows.columns import Column, LogicalType
from runner.stores.base import Store

READ_FAULT = "UserErrorRecordReadFailed"
WRITE_FAULT = "UserErrorRecordWriteFailed"


@dataclass(frozen=True)
class Collection:
    name: str
    """For a web service, the relative URL."""
    dataset: Node
    side: Node
    """The dataset's properties, and those of the source or sink. A store reads its own keys."""


@dataclass(frozen=True)
class Page:
    documents: Iterable[Document]
    """They must be read before the next page is asked for."""
    size: int
    """In bytes."""


class NoSuchCollection(Failure):
    def __init__(self, message: str) -> None:
        super().__init__("UserErrorCollectionNotFound", message)


class PartlyWritten(Failure):
    """It lists places in the batch, from 0. Any that it does not list was not written."""

    def __init__(self, message: str, written: Iterable[int], unknown: Iterable[int] = ()) -> None:
        super().__init__(WRITE_FAULT, message)
        self.written, self.unknown = sorted(written), sorted(unknown)


class Intake(ABC):
    """What one sink makes of documents that have keys. A store and its stand-in share it."""

    mode: Literal["insert", "replace", "merge"] = "insert"
    """What becomes of a document whose key is there already. An insert fails."""
    batch_size = 1000
    batch_bytes = 8 << 20
    fraction_digits: int | None = None
    """Of a second, if it keeps fewer than seven."""
    keeps_offsets = True
    separator: str | None = None
    """It nests a column that has it in its name."""
    has_made_keys = False

    @property
    def is_repeatable(self) -> bool:
        """Whether writing the same source again changes nothing. Ask when all is encoded."""
        return self.mode != "insert" and not self.has_made_keys

    def column(self, column: Column) -> Column:
        """What a column is converted to first."""
        is_moment = column.type in (LogicalType.DATE_TIME, LogicalType.DATE_TIME_OFFSET)
        if is_moment and self.fraction_digits is not None:
            return replace(column, scale=self.fraction_digits)
        return column

    @abstractmethod
    def encode(self, document: Document) -> Document:
        """As the store takes it. Raises ValueError for what it cannot hold exactly."""

    @abstractmethod
    def key(self, encoded: Document) -> str | None:
        """A batch holds no key twice. None is unlike any other."""


class RecordStore(Store):
    family = "REST"
    """A dataset goes only with a store of its own family."""

    def collections(self) -> list[str] | None:
        """Their names, or None if they cannot be listed."""
        return None

    @abstractmethod
    def read(self, collection: Collection, *, exact: bool) -> Generator[Page, None, None]:
        """With `exact`, a fraction is a Number, and without it, what an output can hold."""

    def intake(self, collection: Collection) -> Intake | None:
        """None if it takes any JSON as it is."""
        return None

    @abstractmethod
    def write(self, collection: Collection, documents: Sequence[str]) -> int:
        """Add one batch of encoded JSON objects, for good. Gives the bytes that were sent.

        Raises OutcomeUnknown if the store may have taken it, and PartlyWritten if it can tell
        for each document. Any other Failure means that it took none.
        """

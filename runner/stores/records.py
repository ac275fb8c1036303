"""The interface of stores that hold documents, and hand them out a page at a time."""

from abc import abstractmethod
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass

from factories.definitions.node import Node
from runner.formats.json_values import Document
from runner.stores.base import Store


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


class RecordStore(Store):
    @abstractmethod
    def read(self, collection: Collection, *, exact: bool) -> Generator[Page, None, None]:
        """With `exact`, a fraction is a Number, and without it, what an output can hold."""

    @abstractmethod
    def write(self, collection: Collection, documents: Sequence[str]) -> int:
        """Add one batch of JSON objects, at once and for good. Gives the bytes that were sent.

        Raises OutcomeUnknown if the store may have taken it. Any other Failure means it did not.
        """

"""The base of every store of records but REST."""

from abc import abstractmethod
from collections.abc import Generator, Sequence
from contextlib import closing

from runner.errors import Failure
from runner.stores.base import StoreContext
from runner.stores.documents.values import for_output
from runner.stores.records import READ_FAULT, WRITE_FAULT, Collection, Page, RecordStore


class DocumentStore(RecordStore):
    def __init__(self, context: StoreContext) -> None:
        self.context = context
        self.label = f"Linked service '{context.name}'"

    @abstractmethod
    def pages(self, collection: Collection) -> Generator[Page, None, None]:
        """Every value is exact."""

    def test(self) -> None:
        self.collections()

    def read(self, collection: Collection, *, exact: bool) -> Generator[Page, None, None]:
        def warn() -> None:
            self.context.warn(f"{self.label}: numbers that would be rounded are given as text.")

        self.context.cancel.check()
        with closing(self.pages(collection)) as pages:
            for page in pages:
                plain = (for_output(each, warn) for each in page.documents)
                yield page if exact else Page(plain, page.size)
                self.context.cancel.check()

    def write(self, collection: Collection, documents: Sequence[str]) -> int:
        raise self.failure("it is only a source.", WRITE_FAULT)

    def failure(self, message: str, code: str = READ_FAULT) -> Failure:
        return Failure(code, f"{self.label}: {message}")

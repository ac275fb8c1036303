"""Calling a server's steps, so that a cancel is obeyed and a fault names its place."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from runner.errors import Failure
from runner.outbound.messages import HttpFailure
from runner.stores.base import StoreContext
from runner.stores.files import FILE_FAULT, failure_kind
from runner.stores.waiting import Callers

T = TypeVar("T")


class Calls:
    def __init__(
        self, address: str, context: StoreContext, codes: dict[type[OSError], str] | None = None
    ) -> None:
        self._address = address
        self._codes: dict[type[OSError], str] = {FileNotFoundError: "UserErrorFileNotFound"}
        self._codes |= codes or {}
        self._callers = Callers()
        self.context = context

    def call(self, doing: str, step: Callable[[], T]) -> T:
        """For a step that changes nothing a reader can see, so a cancel need not wait for it."""
        with self.reporting(doing):
            return self._callers.unless_cancelled(self.context.cancel, step)

    @contextmanager
    def reporting(self, doing: str) -> Iterator[None]:
        where = f"cannot {doing} at {self._address}"
        try:
            yield
        except OSError as error:
            cause = str(error.strerror or error).rstrip(".") or "it gave no answer in time"
            code, kind = self._codes.get(type(error), FILE_FAULT), failure_kind(error)
            raise self.failure(f"{where}: {cause}.", code, kind) from None
        except Failure as failure:
            code = FILE_FAULT if isinstance(failure, HttpFailure) else failure.code
            raise self.failure(f"{where}. {failure.message}", code) from None

    def failure(
        self, message: str, code: str = FILE_FAULT, kind: type[Failure] = Failure
    ) -> Failure:
        return kind(code, f"Linked service '{self.context.name}': {message}")

    def changed(self, path: str) -> Failure:
        return self.failure(f"'{path}' changed while it was being read, or was cut short.")

    def close(self) -> None:
        self._callers.close()

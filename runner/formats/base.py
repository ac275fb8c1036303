"""What every format gives its reader, and takes from its writer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeVar

from runner.errors import Cancelled, Failure

T = TypeVar("T")

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Chunk:
    """A batch that knows where its rows came from."""

    batch: "pa.RecordBatch"
    locate: Callable[[int], str]
    """The place of the batch's row of that index, for a message. It may be slow."""
    locate_quickly: Callable[[int], str] | None = None
    """Where `locate` is slow: a rougher place, for when many rows need one."""


class BadFile(Failure):
    """The file is there, but does not fit its dataset's settings."""


@dataclass(frozen=True)
class Reading:
    """What a format's reader is told. `label` names the file in messages."""

    label: str
    warn: Callable[[str], None] = lambda message: None
    check: Callable[[], None] = lambda: None
    """Raises if the work is cancelled."""
    needs: Callable[[int, str], bool] = lambda index, name: True
    """Whether a column is used. One that is not may be of any type, and may be given as nulls."""
    count_cut: Callable[[str, int], None] | None = None
    """If set, digits that no logical type holds may be cut. It is told of how many, by column."""

    def cut(self, column: str, count: int) -> None:
        if count and self.count_cut:
            self.count_cut(column, count)
        elif count:
            raise ValueError(
                "it has more than seven digits after the seconds. For a copy to cut them, set "
                "'allowDataTruncation' to true in the translator's 'typeConversionSettings'"
            )


class Writer(Protocol):
    """Makes the bytes of one file: `start`, then `rows` for each batch, then `end`."""

    def start(self) -> bytes: ...
    def rows(self, columns: "Sequence[pa.Array]") -> bytes: ...
    def end(self) -> bytes: ...


@contextmanager
def damaged(code: str, label: str, kind: str) -> Iterator[None]:
    """Around a library's reading, which may raise anything at a damaged file."""
    try:
        yield
    except (Failure, Cancelled):
        raise
    except Exception as error:
        cause = str(error).strip().rstrip(".")[:300] or "it ends too early"
        raise BadFile(code, f"{label}: it cannot be read as {kind}: {cause}.") from None


def guarded(items: Iterator[T], code: str, label: str, kind: str) -> Iterator[T]:
    with damaged(code, label, kind):
        yield from items

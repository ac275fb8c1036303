"""What every format gives its reader."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from runner.errors import Failure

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

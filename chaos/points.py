"""The places in the product at which a fault can be made to strike."""

from dataclasses import dataclass
from enum import StrEnum


class Moment(StrEnum):
    BEFORE = "before"
    AFTER = "after"
    """If the function runs in a transaction, that is still open."""
    COMMITTED = "committed"
    """Its transaction has committed, and its messages have not been sent."""


@dataclass(frozen=True)
class Site:
    name: str
    function: str
    """`module:attribute`, under the name by which its caller finds it."""
    moments: tuple[Moment, ...]
    workloads: tuple[str, ...]
    """Each of them comes by here."""

    def point(self, moment: Moment) -> str:
        return f"{self.name} {moment}"


_AROUND = (Moment.BEFORE, Moment.AFTER)
_AFTER = (Moment.AFTER,)
_IN_STATE = (Moment.AFTER, Moment.COMMITTED)
_COPIES = ("append", "replace", "upsert", "stand-in", "export", "split", "move", "blobs", "flow")
_ON_DISK = ("export", "split", "bytes", "move", "flow")
_IN_TABLES = ("append", "replace", "upsert", "flow", "slices")

_LEASE = "runner.engine.leases:Lease"
_FILE = "runner.stores.filesystem.staging:StagedOnDisk"
_FOLDER = "runner.stores.filesystem.store:FolderStore"
_LOAD = "runner.stores.postgres.load:PostgresLoad"
_TRIGGERS = "runner.scheduling.triggers"

WRITE_FILE = Site("write-file", f"{_FILE}.write", _AROUND, _ON_DISK)
NAME_FILE = Site("name-file", f"{_FILE}.commit", _AROUND, _ON_DISK)
WRITE_ROWS = Site("write-rows", f"{_LOAD}._send", _AFTER, _IN_TABLES)
COMMIT_ROWS = Site("commit-rows", f"{_LOAD}.commit", _AROUND, _IN_TABLES)
COMMIT_STAND_IN = Site(
    "commit-stand-in", "runner.stores.local.loading:LocalLoad.commit", _AROUND, ("stand-in",)
)
INTENT = Site("intent", "runner.engine.context:LeasedContext.about_to_commit", _AROUND, _COPIES)
RESULT = Site("result", f"{_LEASE}._end", _IN_STATE, (*_COPIES, "loop", "until", "family"))
SWEEP = Site("sweep", f"{_FOLDER}.discard_staged", _AROUND, ("split",))
TAKE_BACK = Site("take-back", "runner.engine.timers:take_back", _IN_STATE, ("split",))

IN_A_WORKER = (
    Site("claim", "runner.engine.worker:perform", (Moment.BEFORE,), ("append", "loop")),
    Site("note-staging", f"{_LEASE}.record_staging", _AFTER, ("export", "bytes")),
    WRITE_FILE,
    WRITE_ROWS,
    INTENT,
    NAME_FILE,
    COMMIT_ROWS,
    COMMIT_STAND_IN,
    Site("name-blob", "runner.stores.blob.transfer:StagedBlob.commit", _AROUND, ("blobs",)),
    Site("delete-source", f"{_FOLDER}.delete", _AROUND, ("move",)),
    RESULT,
    SWEEP,
    Site("fire-event", f"{_TRIGGERS}.watching:fire", _IN_STATE, ("events",)),
)
IN_A_SERVER = (
    Site("create-run", "runner.engine.runs:create_run", _IN_STATE, ("append", "family")),
    Site("start-slice", "runner.scheduling.slice_runs:start_slice", _IN_STATE, ("slices",)),
    Site("start-window", f"{_TRIGGERS}.tumbling:_start", _IN_STATE, ("windows",)),
    # The schedule triggers fire by themselves, whatever else runs.
    Site("fire-time", f"{_TRIGGERS}.times:fire", _IN_STATE, ("append",)),
    Site("child-result", "runner.engine.timers:take_result", _IN_STATE, ("family",)),
    TAKE_BACK,
)
SITES = IN_A_WORKER + IN_A_SERVER
AFTER_A_LOSS = (SWEEP, TAKE_BACK)
"""Work comes by these only once its worker has been lost."""

DROP, DOUBLE = "drop-message", "double-message"

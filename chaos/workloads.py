"""Asking for work, and noting what each piece must leave in its stores."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count

from chaos.api import Api, Json
from chaos.definitions import LOOP_ITEMS, UNTIL_TURNS, slice_key, trigger
from chaos.state import State
from chaos.stores import OLD_ROWS, PARTS, ROWS, TABLE, Contents, Stores, write_files
from chaos.waiting import until

FACTORY, SLICED_FACTORY = "chaos", "chaos-v1"
WORKLOADS = (
    *("append", "replace", "upsert", "stand-in", "export", "split", "bytes", "move", "blobs"),
    *("flow", "loop", "until", "family", "slices", "windows", "events"),
)

_AT_A_TIME = 3
"""Slices or windows."""
_FIRST_HOUR = datetime(2020, 1, 1, tzinfo=UTC)
_HOUR = timedelta(hours=1)
_SECONDS_BETWEEN_TIMES = 6
_SUFFIXES = {
    "loop": [f"_{n}" for n in range(LOOP_ITEMS)],
    "until": [f"_{n}" for n in range(UNTIL_TURNS)],
    "family": ["_a", "_b", "_c"],
}


@dataclass(frozen=True)
class Change:
    """What a copy that succeeds makes of one key in one store."""

    store: str
    after: Contents
    before: Contents = field(default_factory=dict)
    sink_name: str = ""
    """A data flow's error names its sinks, and not their files."""


_APPEND = (Change("postgres", {TABLE: ROWS}),)
_OVER_OLD_ROWS = (Change("postgres", {TABLE: ROWS}, {TABLE: OLD_ROWS}),)
_CHANGES = {
    "replace": _OVER_OLD_ROWS,
    "upsert": _OVER_OLD_ROWS,
    "stand-in": (Change("stand-in", {TABLE: ROWS}),),
    "export": (Change("disk", {"all.csv": ROWS}, {"all.csv": OLD_ROWS}),),
    "split": (Change("disk", PARTS),),
    "bytes": (Change("disk", PARTS),),
    "move": (Change("disk", PARTS), Change("source", {}, PARTS)),
    "blobs": (Change("blob", PARTS),),
    "flow": (Change("disk", {"all.csv": ROWS}, sink_name="toDisk"), *_APPEND),
}


@dataclass(frozen=True)
class Order:
    """One copy or data flow that is to run once."""

    key: str
    workload: str
    is_certain: bool = True
    """If not, a fault took the answer to the request, and it may not run at all."""

    @property
    def changes(self) -> tuple[Change, ...]:
        return _CHANGES.get(self.workload, _APPEND)


def pipeline_of(workload: str) -> str:
    """The one whose copy a worker runs."""
    return {"family": "child", "windows": "triggered", "events": "triggered"}.get(
        workload, workload
    )


class Workloads:
    def __init__(self, api: Api, stores: Stores) -> None:
        self.orders: list[Order] = []
        self._api, self._stores = api, stores
        self._numbers = count()
        self._slices_end = _FIRST_HOUR
        self._period = threading.Lock()

    def order(self, workload: str) -> None:
        number = next(self._numbers)
        key, is_certain = f"{workload.replace('-', '')}{number}", True
        keys = [key + suffix for suffix in _SUFFIXES.get(workload, [""])]
        if workload == "slices":
            keys = self._add_slices()
        elif workload == "windows":
            keys = self._add_windows(key)
        elif workload == "events":
            self._stores.put_event(key)
        elif self._prepare(workload, key):
            path = f"factories/{FACTORY}/pipelines/{workload}/createRun"
            is_certain = self._api.call("POST", path, json={"key": key}) is not None
        else:
            return
        self.orders += [Order(each, workload, is_certain) for each in keys]

    def watch_for_events(self) -> None:
        account = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/"
        watch = trigger(
            "BlobEventsTrigger",
            "@triggerBody().fileName",
            scope=account + self._stores.azurite.account,
            events=["Microsoft.Storage.BlobCreated"],
            blobPathBeginsWith="/events/blobs/",
        )
        self._start("events", watch)

    @contextmanager
    def on_a_schedule(self, state: State) -> Iterator[None]:
        """A trigger fires once a minute at most, so several take turns."""
        first = datetime.now(UTC).replace(microsecond=0)
        offsets = range(0, 60, _SECONDS_BETWEEN_TIMES)
        key = "@concat('time', formatDateTime(trigger().scheduledTime, 'ddHHmmss'))"
        for offset in offsets:
            start = _stamp(first + timedelta(seconds=offset))
            every_minute = {"frequency": "Minute", "interval": 1, "startTime": start}
            self._start(f"time{offset}", trigger("ScheduleTrigger", key, recurrence=every_minute))
        all_started = datetime.now(UTC)
        yield
        # Stopping a trigger drops a time that is due and has not fired yet.
        last = datetime.now(UTC)
        until("the schedulers have caught up", lambda: not state.has_trigger_due(last), 0.5)
        for offset in offsets:
            self._api.insist("POST", f"factories/{FACTORY}/triggers/time{offset}/stop")
        for seconds in range(0, (datetime.now(UTC) - first).seconds + 1, _SECONDS_BETWEEN_TIMES):
            due = first + timedelta(seconds=seconds)
            self.orders.append(Order(f"time{due:%d%H%M%S}", "times", all_started < due <= last))

    def _prepare(self, workload: str, key: str) -> bool:
        """False if the disk is full just now."""
        if workload in ("replace", "upsert"):
            self._stores.put_old_rows(key if workload == "replace" else "latest", key)
        elif workload == "move":
            write_files(self._stores.source / key, PARTS)
        elif workload == "export":
            try:
                write_files(self._stores.disk / key, {"all.csv": OLD_ROWS})
            except OSError:
                (self._stores.disk / key / "all.csv").unlink(missing_ok=True)
                return False
        return True

    def _add_slices(self) -> list[str]:
        with self._period:
            starts = [self._slices_end + n * _HOUR for n in range(_AT_A_TIME)]
            self._slices_end = starts[-1] + _HOUR
            period = f"start={_stamp(_FIRST_HOUR)}&end={_stamp(self._slices_end)}"
            path = f"datafactories/{SLICED_FACTORY}/datapipelines/slices/update?{period}"
            self._api.insist("POST", path)
        return list(map(slice_key, starts))

    def _add_windows(self, name: str) -> list[str]:
        windows = trigger(
            "TumblingWindowTrigger",
            f"@concat('{name}_', formatDateTime(trigger().outputs.windowStartTime, 'HH'))",
            frequency="Hour",
            interval=1,
            startTime=_stamp(_FIRST_HOUR),
            endTime=_stamp(_FIRST_HOUR + _AT_A_TIME * _HOUR),
            maxConcurrency=2,
        )
        self._start(name, windows)
        return [f"{name}_{hour:02}" for hour in range(_AT_A_TIME)]

    def _start(self, name: str, definition: Json) -> None:
        path = f"factories/{FACTORY}/triggers/{name}"
        self._api.insist("PUT", path, json=definition)
        self._api.insist("POST", f"{path}/start")


def _stamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"

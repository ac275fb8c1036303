"""What the engine itself costs, on a real `headrace serve` that stores its history durably."""

import os
import statistics
import tempfile
import time
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks.factory import SET_VARIABLE, Json, chained
from benchmarks.race import Verdict
from benchmarks.serving import Server, serving

CHAIN = 200
WAITING_RUNS = 500
MOST_CONTROL_MS = 3
MOST_WORKER_MS = 20
MOST_GROWTH = 12

_FACTORY = "factories/bench"
_LOOK: Json = {
    "type": "GetMetadata",
    "typeProperties": {
        "dataset": {"referenceName": "File", "type": "DatasetReference"},
        "fieldList": ["exists"],
    },
}


def run(rounds: int) -> list[Verdict]:
    with (
        tempfile.TemporaryDirectory(prefix="headrace-bench-") as scratch,
        _serving(Path(scratch)) as server,
    ):
        _define(server, Path(scratch, "data"))

        def best(name: str) -> float:
            return min(server.seconds_to_run(_FACTORY, name) for _ in range(rounds))

        print(f"\nThe engine, on SQLite with one worker thread, best of {rounds}")
        control, worker = (best(name) * 1000 / CHAIN for name in ("Control", "Worker"))
        small, large = best("Loop1000"), best("Loop10000")
        for _ in range(WAITING_RUNS):
            server.call("POST", f"{_FACTORY}/pipelines/Waiting/createRun")
        crowded = best("Worker") * 1000 / CHAIN
        waiting = server.count_runs(_FACTORY, Status="InProgress")
        fsync = _fsync_ms(Path(scratch))
    if waiting != WAITING_RUNS:
        raise SystemExit(f"{waiting} runs are in their Wait, not {WAITING_RUNS}.")
    print(f"  The disk's fsync: {fsync:.2f} ms")
    print(f"  ForEach over 1,000 items: {small:.2f} s; over 10,000: {large:.2f} s")
    return [
        Verdict(f"Engine: ms a control activity, in a chain of {CHAIN}", control, MOST_CONTROL_MS),
        Verdict(f"Engine: ms a worker activity, in a chain of {CHAIN}", worker, MOST_WORKER_MS),
        Verdict(f"Engine: the same beside {waiting} runs in a Wait", crowded, MOST_WORKER_MS),
        Verdict("Engine: slowdown of ForEach at 10 times the items", large / small, MOST_GROWTH),
    ]


def _serving(scratch: Path) -> AbstractContextManager[Server]:
    (scratch / "data").mkdir()
    # One thread, so that a single Wait that held a worker would stop everything else.
    settings = {"HEADRACE_FILE_ROOTS": str(scratch / "data"), "HEADRACE_WORKER_THREADS": "1"}
    return serving(scratch / "home", **settings)


def _put_pipeline(server: Server, name: str, activities: list[Json]) -> None:
    variables = {"v": {"type": "String"}, "all": {"type": "Array"}}
    properties = {"activities": activities, "variables": variables}
    server.call("PUT", f"{_FACTORY}/pipelines/{name}", {"properties": properties})


def _define(server: Server, data: Path) -> None:
    server.call("PUT", _FACTORY)
    share = {"type": "FileServer", "typeProperties": {"host": str(data)}}
    server.call("PUT", f"{_FACTORY}/linkedservices/Share", {"properties": share})
    file = {
        "type": "Binary",
        "linkedServiceName": {"referenceName": "Share", "type": "LinkedServiceReference"},
        "typeProperties": {"location": {"type": "FileServerLocation", "fileName": "a"}},
    }
    server.call("PUT", f"{_FACTORY}/datasets/File", {"properties": file})
    _put_pipeline(server, "Control", chained([SET_VARIABLE] * CHAIN))
    _put_pipeline(server, "Worker", chained([_LOOK] * CHAIN))
    _put_pipeline(
        server,
        "Waiting",
        [{"name": "W", "type": "Wait", "typeProperties": {"waitTimeInSeconds": 3600}}],
    )
    append = {
        "name": "Add",
        "type": "AppendVariable",
        "typeProperties": {"variableName": "all", "value": "@item()"},
    }
    for count in (1000, 10_000):
        loop = {"items": f"@range(0, {count})", "activities": [append]}
        _put_pipeline(
            server, f"Loop{count}", [{"name": "Loop", "type": "ForEach", "typeProperties": loop}]
        )


def _fsync_ms(folder: Path) -> float:
    times = []
    with (folder / "fsync").open("wb", buffering=0) as file:
        for _ in range(200):
            started = time.perf_counter()
            file.write(bytes(4096))
            os.fsync(file.fileno())
            times.append(time.perf_counter() - started)
    return statistics.mean(times) * 1000

"""What the engine itself costs, on a real `headrace serve` that stores its history durably."""

import json
import os
import statistics
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import requests

from benchmarks.race import Verdict

CHAIN = 200
WAITING_RUNS = 500
MOST_CONTROL_MS = 3
MOST_WORKER_MS = 20
MOST_GROWTH = 12

Json = dict[str, Any]

_FACTORY = "subscriptions/s/resourceGroups/g/providers/Microsoft.DataFactory/factories/bench"
_ALL_TIME = {"lastUpdatedAfter": "2000-01-01", "lastUpdatedBefore": "2100-01-01"}
_SET: Json = {"type": "SetVariable", "typeProperties": {"variableName": "v", "value": "@guid()"}}
_LOOK: Json = {
    "type": "GetMetadata",
    "typeProperties": {
        "dataset": {"referenceName": "File", "type": "DatasetReference"},
        "fieldList": ["exists"],
    },
}


class Server:
    def __init__(self, address: str, credentials: Json) -> None:
        self._session = requests.Session()
        self._factory = urljoin(address, f"/{_FACTORY}")
        form = {
            "grant_type": "client_credentials",
            "client_id": credentials["clientId"],
            "client_secret": credentials["clientSecret"],
        }
        token = self._session.post(urljoin(address, "/t/oauth2/token"), form).json()["access_token"]
        self._session.headers["Authorization"] = f"Bearer {token}"

    def call(self, method: str, path: str, body: Json | None = None) -> Any:
        reply = self._session.request(method, self._factory + path, json=body)
        if not reply.ok:
            raise SystemExit(reply.text)
        return reply.json()

    def define(self, name: str, activities: list[Json]) -> None:
        variables = {"v": {"type": "String"}, "all": {"type": "Array"}}
        self.call(
            "PUT",
            f"/pipelines/{name}",
            {"properties": {"activities": activities, "variables": variables}},
        )

    def seconds_to_run(self, name: str) -> float:
        """From asking for the run to seeing that it has ended."""
        started = time.perf_counter()
        run_id = self.call("POST", f"/pipelines/{name}/createRun")["runId"]
        while not (run := self.call("GET", f"/pipelineruns/{run_id}"))["runEnd"]:
            time.sleep(0.05)
        if run["status"] != "Succeeded":
            raise SystemExit(run["message"])
        return time.perf_counter() - started


def run(rounds: int) -> list[Verdict]:
    with (
        tempfile.TemporaryDirectory(prefix="headrace-bench-") as scratch,
        _serving(Path(scratch)) as server,
    ):
        _define(server, Path(scratch, "data"))

        def best(name: str) -> float:
            return min(server.seconds_to_run(name) for _ in range(rounds))

        print(f"\nThe engine, on SQLite with one worker thread, best of {rounds}")
        control, worker = (best(name) * 1000 / CHAIN for name in ("Control", "Worker"))
        small, large = best("Loop1000"), best("Loop10000")
        for _ in range(WAITING_RUNS):
            server.call("POST", "/pipelines/Waiting/createRun")
        crowded = best("Worker") * 1000 / CHAIN
        waiting = _count_in_progress(server)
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


@contextmanager
def _serving(scratch: Path) -> Iterator[Server]:
    headrace = str(Path(sysconfig.get_path("scripts"), "headrace"))
    (scratch / "data").mkdir()
    variables = {name: value for name, value in os.environ.items() if "HEADRACE" not in name}
    variables |= {
        "HEADRACE_HOME": str(scratch / "home"),
        "HEADRACE_FILE_ROOTS": str(scratch / "data"),
        # So that a single Wait that held a worker would stop everything else.
        "HEADRACE_WORKER_THREADS": "1",
    }
    create = [headrace, "principal", "create", "bench", "--role", "Contributor"]
    credentials = json.loads(subprocess.check_output(create, env=variables))
    serve = [headrace, "serve", "--port", "0"]
    with subprocess.Popen(
        serve, env=variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            link = next(line for line in process.stdout or [] if line.startswith("Sign in: "))
            yield Server(link.split()[-1], credentials)
        finally:
            process.terminate()


def _define(server: Server, data: Path) -> None:
    server.call("PUT", "")
    share = {"type": "FileServer", "typeProperties": {"host": str(data)}}
    server.call("PUT", "/linkedservices/Share", {"properties": share})
    file = {
        "type": "Binary",
        "linkedServiceName": {"referenceName": "Share", "type": "LinkedServiceReference"},
        "typeProperties": {"location": {"type": "FileServerLocation", "fileName": "a"}},
    }
    server.call("PUT", "/datasets/File", {"properties": file})
    server.define("Control", _chain(_SET))
    server.define("Worker", _chain(_LOOK))
    server.define(
        "Waiting", [{"name": "W", "type": "Wait", "typeProperties": {"waitTimeInSeconds": 3600}}]
    )
    append = {
        "name": "Add",
        "type": "AppendVariable",
        "typeProperties": {"variableName": "all", "value": "@item()"},
    }
    for count in (1000, 10_000):
        loop = {"items": f"@range(0, {count})", "activities": [append]}
        server.define(f"Loop{count}", [{"name": "Loop", "type": "ForEach", "typeProperties": loop}])


def _chain(link: Json) -> list[Json]:
    return [
        {**link, "name": f"A{n}", "dependsOn": [{"activity": f"A{n - 1}"}] if n else []}
        for n in range(CHAIN)
    ]


def _count_in_progress(server: Server) -> int:
    query = {
        **_ALL_TIME,
        "filters": [{"operand": "Status", "operator": "Equals", "values": ["InProgress"]}],
    }
    count, page = 0, {"continuationToken": ""}
    while "continuationToken" in page:
        page = server.call(
            "POST", "/queryPipelineRuns", {**query, "continuationToken": page["continuationToken"]}
        )
        count += len(page["value"])
    return count


def _fsync_ms(folder: Path) -> float:
    times = []
    with (folder / "fsync").open("wb", buffering=0) as file:
        for _ in range(200):
            started = time.perf_counter()
            file.write(bytes(4096))
            os.fsync(file.fileno())
            times.append(time.perf_counter() - started)
    return statistics.mean(times) * 1000

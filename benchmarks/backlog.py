"""Publishing millions of slices, working through them, and other work meanwhile."""

import shutil
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.factory import Json
from benchmarks.orders import PROJECT
from benchmarks.race import Verdict
from benchmarks.serving import Server, serving

TUTORIAL = PROJECT.parent / "shared" / "tutorials" / "products-v1"
SECONDS = 20
ROWS_IN_A_SLICE = 9
OTHER_RUNS = 10

_SLICED = "datafactories/products-v1"
_OTHER = "factories/other"


def run() -> list[Verdict]:
    if not TUTORIAL.is_dir():
        raise SystemExit("The factory is ../shared/tutorials/products-v1, which is missing.")
    with tempfile.TemporaryDirectory(prefix="headrace-bench-") as scratch:
        folder = Path(scratch, TUTORIAL.name)
        shutil.copytree(TUTORIAL, folder, copy_function=shutil.copyfile)
        for each in (folder, *folder.rglob("*")):
            each.chmod(0o700)
        with serving(Path(scratch, "home"), str(folder), "--local") as server:
            _define_the_other(server)
            began = time.perf_counter()
            server.press("/factories/products-v1/author/review/")
            server.press("/factories/products-v1/author/publish/")
            published = time.perf_counter()
            waits = []
            for turn in range(OTHER_RUNS):
                time.sleep(max(0, published + turn * SECONDS / OTHER_RUNS - time.perf_counter()))
                waits.append(server.seconds_to_run(_OTHER, "Look"))
            time.sleep(max(0, published + SECONDS - time.perf_counter()))
            server.call("POST", f"{_SLICED}/datapipelines/PipelineTemplate/pause")
            elapsed = time.perf_counter() - published
            done = _count_ready(server)
    print(f"\nproducts-v1 in local mode: {done:,} slices in {elapsed:.1f} s, one at a time")
    return [
        Verdict("Backlog: seconds to review and publish", published - began, 1),
        Verdict("Backlog: slices a second", done / elapsed, 15, is_floor=True),
        Verdict(f"Backlog: seconds of another run, the worst of {OTHER_RUNS}", max(waits), 1),
    ]


def _define_the_other(server: Server) -> None:
    """Its one activity goes to a worker, and so shares the workers with the backlog."""
    lake = {"type": "AzureBlobStorage", "typeProperties": {"connectionString": "AccountName=lake"}}
    file = {
        "type": "Binary",
        "linkedServiceName": {"referenceName": "Lake", "type": "LinkedServiceReference"},
        "typeProperties": {"location": {"type": "AzureBlobStorageLocation", "container": "in"}},
    }
    dataset = {"referenceName": "File", "type": "DatasetReference"}
    settings = {"dataset": dataset, "fieldList": ["exists"]}
    look = {"activities": [{"name": "Look", "type": "GetMetadata", "typeProperties": settings}]}
    server.call("PUT", _OTHER)
    resources: dict[str, Json] = {
        "linkedservices/Lake": lake,
        "datasets/File": file,
        "pipelines/Look": look,
    }
    for path, properties in resources.items():
        server.call("PUT", f"{_OTHER}/{path}", {"properties": properties})


def _count_ready(server: Server) -> int:
    """Each must have copied its rows."""
    query = {"windowState": "Ready", "top": 1000, "windowEnd": datetime.now(UTC).isoformat()}
    ready, address = [], f"{_SLICED}/activitywindows"
    while address:
        page = server.call("POST", address, query)
        ready += page["value"]["activityWindows"]
        address = page["nextLink"]
    for window in ready:
        address = f"{_SLICED}/datasets/{window['outputDatasets'][0]}/sliceruns"
        [attempt] = server.call("GET", f"{address}?startTime={window['windowStart']}")["value"]
        if attempt["properties"]["rowsCopied"] != str(ROWS_IN_A_SLICE):
            raise SystemExit(f"The slice of {window['windowStart']} has other rows: {attempt}")
    return len(ready)

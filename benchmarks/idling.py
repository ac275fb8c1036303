"""How soon `headrace serve` answers, and how much it holds when it has nothing to do."""

import shutil
import time
from pathlib import Path

import psutil

from benchmarks.orders import PROJECT
from benchmarks.race import Verdict
from benchmarks.serving import Person, started, variables_for

MOST_SECONDS, MOST_MEGABYTES = 3, 200
_IDLE_SECONDS = 10


def run(scratch: Path) -> list[Verdict]:
    folder = scratch / "bike-hire"
    shutil.copytree(PROJECT / "examples/bike-hire", folder, ignore=lambda *_: [".headrace"])
    variables, serve = variables_for(scratch / "home"), ["serve", str(folder), "--local"]
    verdicts = []
    for which in ("a new home", "a used home"):
        began = time.perf_counter()
        with started(variables, [*serve, "--port", "0"], "Sign in: ") as (pid, line):
            Person(line.split()[-1])
            seconds = time.perf_counter() - began
            time.sleep(_IDLE_SECONDS)
            megabytes = psutil.Process(pid).memory_info().rss / 1e6
        verdicts += [
            Verdict(f"Serve, {which}: s to the first page", seconds, MOST_SECONDS),
            Verdict(f"Serve, {which}: MB when idle", megabytes, MOST_MEGABYTES),
        ]
    return verdicts

"""Measures Headrace against its targets. Exits with 1 if it misses one."""

import argparse
import compileall
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import (
    backlog,
    blobs,
    crowd,
    data_flows,
    engine,
    factory,
    growth,
    idling,
    monitor,
    orders,
    studio,
    validating,
    workers,
)
from benchmarks.copying import Copies
from benchmarks.race import Entrant, Track
from tests.support.servers.launch import ProgramMissing

CASES = [
    "start",
    "load",
    "export",
    "parquet",
    "csv",
    "blobs",
    "engine",
    "backlog",
    "monitor",
    "studio",
    "validate",
    "dataflow",
    "growth",
    "serve",
    "workers",
    "crowd",
]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the smaller file")
    parser.add_argument("--blobs", type=int, default=2000)
    parser.add_argument("--activity-runs", type=int, default=1_000_000, help="that Monitor holds")
    parser.add_argument("--minutes", type=float, default=10, help="that the crowd stays")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for package in ("factories", "runner", "studio"):
        compileall.compile_dir(orders.PROJECT / package, quiet=1)
    with tempfile.TemporaryDirectory(prefix="headrace-bench-") as scratch:
        track = Track(Path(scratch))
        copies = Copies(track, options.rows, options.rounds)
        cases: dict[str, Callable[[], None]] = {
            "start": lambda: _start_up(track, options.rounds),
            "load": copies.load,
            "export": copies.export,
            "parquet": copies.parquet,
            "csv": copies.csv,
            "blobs": lambda: blobs.run(track, options.blobs, options.rounds),
            "engine": lambda: track.verdicts.extend(engine.run(options.rounds)),
            "backlog": lambda: track.verdicts.extend(backlog.run()),
            "monitor": lambda: track.verdicts.extend(monitor.run(options.activity_runs)),
            "studio": lambda: track.verdicts.extend(studio.run(track.scratch / "studio")),
            "validate": lambda: validating.run(track, options.rounds),
            "dataflow": lambda: data_flows.run(track, options.rows, options.rounds),
            "growth": lambda: growth.run(track, options.rounds),
            "serve": lambda: track.verdicts.extend(idling.run(track.scratch / "serve")),
            "workers": lambda: track.verdicts.extend(workers.run(track.scratch / "workers")),
            "crowd": lambda: track.verdicts.extend(
                crowd.run(track.scratch / "crowd", options.minutes)
            ),
        }
        try:
            for name in options.only:
                cases[name]()
        except ProgramMissing as missing:
            raise SystemExit(str(missing)) from None
    print("", *track.verdicts, sep="\n")
    return 0 if all(verdict.is_met for verdict in track.verdicts) else 1


def _start_up(track: Track, rounds: int) -> None:
    command = factory.idle_command(track.scratch / "idle")
    track.race("A pipeline that does nothing", [Entrant("Headrace", command)], rounds)


if __name__ == "__main__":
    sys.exit(main())

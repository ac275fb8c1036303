"""`make chaos`."""

import argparse
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from chaos.plan import plan
from chaos.report import report
from chaos.rig import CLUSTER, EMBEDDED, Log, running_rig
from chaos.trial import Result, run_trial
from chaos.waiting import interrupted

_FAULTS_AT_A_TIME = {EMBEDDED: 2, CLUSTER: 3}
_SHARES = {EMBEDDED: 1, CLUSTER: 2}
"""The embedded rig is slower, as all its work waits for each restart."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m chaos")
    parser.add_argument("--seed", type=int, default=1, help="fixes the plan of faults")
    parser.add_argument("--faults", type=int, default=510, help="how many to plan")
    parser.add_argument("--rig", choices=list(_FAULTS_AT_A_TIME), help="run only this one")
    parser.add_argument("--only", default="", help="keep the faults whose names hold this text")
    parser.add_argument("--no-mount", action="store_true", help="fill disks by a limit on files")
    parser.add_argument("--logs", type=Path, default=Path(".tools/chaos"), help="a folder")
    arguments = parser.parse_args()
    arguments.logs.mkdir(parents=True, exist_ok=True)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: interrupted.set())
    names = [arguments.rig] if arguments.rig else list(_SHARES)

    def run(name: str) -> Result:
        count = arguments.faults * _SHARES[name] // sum(map(_SHARES.__getitem__, names))
        faults = [each for each in plan(arguments.seed, name, count) if arguments.only in str(each)]
        with (
            tempfile.TemporaryDirectory(prefix="headrace-chaos-") as scratch,
            (arguments.logs / f"{name}.log").open("w", buffering=1) as log,
            running_rig(name, Path(scratch), Log(log), may_mount=not arguments.no_mount) as rig,
        ):
            return run_trial(rig, faults, _FAULTS_AT_A_TIME[name])

    print(f"Seed {arguments.seed}. The logs are in {arguments.logs}.", flush=True)
    began = time.monotonic()
    with ThreadPoolExecutor(len(names)) as rigs:
        results = dict(zip(names, rigs.map(run, names), strict=True))
    print(*report(results), f"It took {time.monotonic() - began:.0f} seconds.", sep="\n")
    return int(any(each.broken for each in results.values()))


if __name__ == "__main__":
    sys.exit(main())

"""Copy a CSV file into a typed PostgreSQL table, with `headrace run` and with `psql \\copy`."""

import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from benchmarks import orders
from benchmarks.measure import Measurement, measure
from tests.support.servers import launch

PROJECT = Path(__file__).resolve().parents[1]
GENERATOR = PROJECT.parent / "shared" / "research" / "make_orders_csv.py"
MOST_TIMES_PSQL = 2.0
MOST_MEGABYTES = 300

_PSQL, _HEADRACE, _START_UP = "psql \\copy", "headrace run", "start-up alone"


def run(rows: int, rounds: int) -> bool:
    """Whether the targets are met."""
    if not GENERATOR.exists():
        raise SystemExit(
            "The data comes from ../shared/research/make_orders_csv.py, which is missing."
        )
    try:
        with (
            tempfile.TemporaryDirectory(prefix="headrace-bench-") as scratch,
            launch.running_postgres(durable=True) as postgres,
        ):
            return _report(_run(Path(scratch), postgres.new_database(), rows, rounds))
    except launch.ProgramMissing as missing:
        raise SystemExit(str(missing)) from None


def _run(
    scratch: Path, database: launch.Database, rows: int, rounds: int
) -> dict[str, list[Measurement]]:
    csv_file, factory = scratch / "data" / "orders.csv", scratch / "factory"
    csv_file.parent.mkdir()
    with csv_file.open("wb") as output:
        subprocess.run([sys.executable, GENERATOR, str(rows)], stdout=output, check=True)
    print(f"{rows:,} rows, {csv_file.stat().st_size / 1e6:.1f} MB, best of {rounds}\n")
    orders.write_factory(factory, csv_file, database.linked_service())
    database.run(orders.CREATE_TABLE)

    headrace = [str(Path(sysconfig.get_path("scripts"), "headrace")), "run", str(factory)]
    load = f"\\copy orders FROM '{csv_file}' (FORMAT csv, HEADER, ENCODING 'UTF8')"
    commands = {
        _PSQL: [launch.postgres_program("psql"), "--no-psqlrc", database.url, "--command", load],
        _HEADRACE: [*headrace, "Load"],
        _START_UP: [*headrace, "Nothing"],
    }
    results: dict[str, list[Measurement]] = {name: [] for name in commands}
    checksums = set()
    # They take turns, so that a busy moment does not fall on one alone.
    for _ in range(rounds):
        for name, command in commands.items():
            database.run("TRUNCATE orders")
            database.run("CHECKPOINT")
            results[name].append(measure(command, {"HEADRACE_HOME": str(scratch / "home")}))
            if name != _START_UP:
                checksums.update(database.run(orders.CHECKSUM))
    if [count for count, _ in checksums] != [rows]:
        raise SystemExit(f"The tables differ. Their counts and checksums: {checksums}")
    return results


def _report(results: dict[str, list[Measurement]]) -> bool:
    """Whether the targets are met."""
    best = {name: min(runs, key=lambda run: run.wall) for name, runs in results.items()}
    print(f"{'':16}{'wall s':>8}{'CPU s':>8}   each round")
    for name, runs in results.items():
        walls = " ".join(f"{run.wall:.2f}" for run in runs)
        print(f"{name:16}{best[name].wall:8.2f}{best[name].cpu:8.2f}   {walls}")
    ratio = best[_HEADRACE].wall / best[_PSQL].wall
    peak = max(run.megabytes for run in results[_HEADRACE])
    print("\nThe tables are equal.")
    print(f"Ratio to psql: {ratio:.2f} (target: at most {MOST_TIMES_PSQL})")
    print(f"Peak memory:   {peak:.0f} MB (target: under {MOST_MEGABYTES})")
    return ratio <= MOST_TIMES_PSQL and peak < MOST_MEGABYTES

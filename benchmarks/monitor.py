"""How fast a real `headrace serve` answers each page of Monitor, over a long history."""

import multiprocessing
import os
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks.race import Verdict
from benchmarks.serving import Server, serving
from studio.cli.home import migrate, opening_home

MOST_MS = 200
TIMES_SMALLER = 200
REQUESTS = 5
SPREADS = {
    "slices": "version 1, one for each run",
    "triggers": "version 2, a tenth of them in one run",
}


@dataclass(frozen=True)
class Cost:
    ms: float
    queries: int

    def __str__(self) -> str:
        return f"{self.ms:8.0f}{self.queries:8}"


def run(activity_runs: int) -> list[Verdict]:
    verdicts, lacking = [], []
    fewer = activity_runs // TIMES_SMALLER
    for spread, words in SPREADS.items():
        (small, _), (full, left_out) = (_apart(spread, size) for size in (fewer, activity_runs))
        lacking.append(left_out)
        print(f"\nMonitor: {words} (load average {os.getloadavg()[0]:.1f})")
        print(f"  {'activity runs':48}{fewer:>16,}{activity_runs:>16,}")
        print(f"  {'':48}" + f"{'ms':>8}{'queries':>8}" * 2)
        for label, cost in full.items():
            mark = "   MISSED" if cost.ms > MOST_MS else ""
            print(f"  {label:48}{small[label]}{cost}{mark}", flush=True)
        slowest = max(cost.ms for cost in full.values())
        growth = max(cost.queries - small[label].queries for label, cost in full.items())
        verdicts += [
            Verdict(f"Monitor, {spread}: ms of the slowest page", slowest, MOST_MS),
            Verdict(f"Monitor, {spread}: queries that a page gains with size", growth, 0),
        ]
    if unvisited := set.intersection(*lacking):
        raise SystemExit(f"benchmarks/monitor_pages.py lacks {', '.join(sorted(unvisited))}.")
    return verdicts


def _apart(spread: str, size: int) -> tuple[dict[str, Cost], set[str]]:
    """In a new process, since Django can be set up on only one home folder."""
    with (
        tempfile.TemporaryDirectory(prefix="headrace-bench-") as home,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(_measure, home, spread, size).result()


def _measure(home: str, spread: str, size: int) -> tuple[dict[str, Cost], set[str]]:
    """Each page's cost, and the routes that this spread has no page for."""
    _set_up(home)
    from django.db import connection

    from benchmarks import histories
    from benchmarks.monitor_pages import pages_of, routes_with_pages

    with connection.cursor() as cursor:
        # Only for filling it. The server opens the file with its own settings.
        cursor.execute("PRAGMA cache_size=-1000000")
    pages = pages_of(getattr(histories, spread)(size))
    connection.close()
    addresses = {label: address for label, (_, address) in pages.items()}
    times, queries = _times(Path(home), addresses), _query_counts(addresses)
    costs = {label: Cost(times[label], queries[label]) for label in pages}
    return costs, routes_with_pages() - {route for route, _ in pages.values()}


def _set_up(home: str) -> None:
    for name in [name for name in os.environ if "HEADRACE" in name]:
        del os.environ[name]
    os.environ.update(HEADRACE_HOME=home, HEADRACE_LOCAL="true")
    with opening_home():
        migrate()


def _query_counts(addresses: dict[str, str]) -> dict[str, int]:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from studio.access.links import owner_sign_in_path

    client, counts = Client(headers={"Host": "localhost"}), {}
    client.get(owner_sign_in_path())
    for label, address in addresses.items():
        client.get(address)
        with CaptureQueriesContext(connection) as queries:
            client.get(address)
        counts[label] = len(queries)
    return counts


def _times(home: Path, addresses: dict[str, str]) -> dict[str, float]:
    with serving(home, "--local") as server:
        # The pages take turns, so that a busy moment does not fall on one alone.
        rounds = [
            {label: _ms(server, each) for label, each in addresses.items()} for _ in range(REQUESTS)
        ]
    return {label: statistics.median(each[label] for each in rounds) for label in addresses}


def _ms(server: Server, address: str) -> float:
    started = time.perf_counter()
    server.open(address)
    return (time.perf_counter() - started) * 1000

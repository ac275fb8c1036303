"""How fast a real `headrace serve` answers each page of Monitor, over a long history."""

import multiprocessing
import os
import statistics
import subprocess
import sysconfig
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

import requests

from benchmarks.race import Verdict

MOST_MS = 200
TIMES_SMALLER = 200
REQUESTS = 5
SPREADS = {
    "slices": "version 1, one for each run",
    "triggers": "version 2, a tenth of them in one run",
}


@dataclass(frozen=True)
class Page:
    route: str
    address: str
    queries: int


def run(activity_runs: int) -> list[Verdict]:
    verdicts, unvisited = [], None
    for spread, words in SPREADS.items():
        small, small_ms, _ = _measure(spread, activity_runs // TIMES_SMALLER)
        full, full_ms, missed = _measure(spread, activity_runs)
        unvisited = missed if unvisited is None else unvisited & missed
        print(f"\nMonitor: {words} (load average {os.getloadavg()[0]:.1f})")
        print(f"  {'activity runs':48}{activity_runs // TIMES_SMALLER:>16,}{activity_runs:>16,}")
        print(f"  {'':48}" + f"{'ms':>8}{'queries':>8}" * 2)
        for label, page in full.items():
            before = f"{small_ms[label]:8.0f}{small[label].queries:8}"
            mark = "   MISSED" if full_ms[label] > MOST_MS else ""
            print(f"  {label:48}{before}{full_ms[label]:8.0f}{page.queries:8}{mark}", flush=True)
        most, before_most = (max(page.queries for page in each.values()) for each in (full, small))
        verdicts += [
            Verdict(f"Monitor, {spread}: ms of the slowest page", max(full_ms.values()), MOST_MS),
            Verdict(f"Monitor, {spread}: the most queries of a page", most, before_most),
        ]
    if unvisited:
        raise SystemExit(f"benchmarks/monitor_pages.py lacks {', '.join(sorted(unvisited))}.")
    return verdicts


def _measure(spread: str, size: int) -> tuple[dict[str, Page], dict[str, float], set[str]]:
    with tempfile.TemporaryDirectory(prefix="headrace-bench-") as home:
        # Django can be set up on only one home folder in a process.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pages, missed = pool.submit(_prepare, home, spread, size).result()
        return pages, _times(home, pages), missed


def _variables(home: str) -> dict[str, str]:
    others = {name: value for name, value in os.environ.items() if "HEADRACE" not in name}
    own = {"HEADRACE_HOME": home, "HEADRACE_LOCAL": "true"}
    return others | own | {"DJANGO_SETTINGS_MODULE": "studio.settings"}


def _prepare(home: str, spread: str, size: int) -> tuple[dict[str, Page], set[str]]:
    """Fill the database, and count each page's queries. Also gives the routes that it left out."""
    variables = _variables(home)
    os.environ.clear()
    os.environ.update(variables)
    from studio.cli.home import migrate, opening_home

    with opening_home():
        migrate()
    from django.db import connection

    from benchmarks import histories

    # Only for filling it. The server opens the file with its own settings.
    connection.settings_dict["OPTIONS"]["init_command"] += "; PRAGMA cache_size=-1000000"
    connection.close()
    getattr(histories, spread)(size)
    connection.close()
    return _count_queries()


def _count_queries() -> tuple[dict[str, Page], set[str]]:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from benchmarks.monitor_pages import pages_of, routes_with_pages
    from factories.models import Factory
    from studio.access.links import owner_sign_in_path

    client, pages = Client(headers={"Host": "localhost"}), {}
    client.get(owner_sign_in_path())
    for label, (route, address) in pages_of(Factory.objects.get()).items():
        client.get(address)
        with CaptureQueriesContext(connection) as queries:
            client.get(address)
        pages[label] = Page(route, address, len(queries))
    return pages, routes_with_pages() - {page.route for page in pages.values()}


def _times(home: str, pages: dict[str, Page]) -> dict[str, float]:
    serve = [str(Path(sysconfig.get_path("scripts"), "headrace")), "serve", "--port", "0"]
    with (
        subprocess.Popen(serve, env=_variables(home), stdout=subprocess.PIPE, text=True) as server,
        requests.Session() as session,
    ):
        try:
            link = next(line for line in server.stdout or [] if line.startswith("Sign in: "))
            session.trust_env = False
            session.get(link := link.split()[-1])
            return {
                label: statistics.median(
                    _ms(session, urljoin(link, page.address)) for _ in range(REQUESTS)
                )
                for label, page in pages.items()
            }
        finally:
            server.terminate()


def _ms(session: requests.Session, url: str) -> float:
    started = time.perf_counter()
    reply = session.get(url, allow_redirects=False)
    if reply.status_code != 200:
        raise SystemExit(f"{url} answered {reply.status_code}.")
    return (time.perf_counter() - started) * 1000

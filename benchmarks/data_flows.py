"""A data flow that joins and aggregates, against the same query in DuckDB. And its preview."""

import csv
import sys
import time
from pathlib import Path

from benchmarks import factory, orders
from benchmarks.race import Entrant, Track, Verdict

_CUSTOMERS = 1_000_000
_REPEATS = 10
_TYPES = {"bigint": "long", "text": "string"}
_PROJECTION = ", ".join(f"{name} as {_TYPES.get(t, t)}" for name, t in orders.COLUMNS.items())
_TEXT = "format: 'delimited', columnNamesAsHeader: true, escapeChar: '\"'"
_SCRIPT = f"""
source(output({_PROJECTION}), {_TEXT}, fileName: 'orders.csv') ~> orders
source(output(id as integer, region as string), {_TEXT}, fileName: 'customers.csv') ~> customers
orders, customers join(customer_id == id, joinType: 'inner') ~> joined
joined aggregate(groupBy(region, status), n = count(), sales = sum(quantity * unit_price)) ~> totals
totals sink({_TEXT}, folderPath: 'output', partitionFileNames: ['totals.csv']) ~> report
"""


def run(track: Track, rows: int, rounds: int) -> None:
    sample, facts, customers = (track.scratch / f"{n}.csv" for n in ("some", "orders", "customers"))
    orders.write_csv(sample, rows)
    orders.repeat_csv(sample, facts, _REPEATS)
    with customers.open("w") as file:
        file.write("id,region\n")
        file.writelines(f"{n},region {n % 50}\n" for n in range(min(rows, _CUSTOMERS) + 1))
    folder, result = track.scratch / "flow", track.output / "totals.csv"
    query = (
        "COPY (SELECT region, status, count(*) AS n, sum(quantity * unit_price) AS sales "
        f"FROM {orders.read_csv(facts, typed=True)} JOIN read_csv({orders.literal(customers)}) "
        f"ON customer_id = id GROUP BY ALL) TO {orders.literal(result)}"
    )
    answers = []

    def agrees() -> bool:
        with result.open(newline="") as file:
            answers.append(sorted(csv.reader(file)))
        return len(answers[0]) > 1 and answers[-1] == answers[0]

    flow = factory.flow_command(folder, track.scratch, _SCRIPT, ["orders", "customers"])
    entrants = [
        Entrant("DuckDB", orders.duckdb_command(query), agrees),
        Entrant("Headrace", flow, agrees),
    ]
    peer, own = track.race(f"A join and aggregate of {rows * _REPEATS:,} rows", entrants, rounds)
    track.verdicts += [
        Verdict("Data flow: wall time, as a multiple of DuckDB's", own.wall / peer.wall, 1.5),
        Verdict("Data flow: peak MB", own.megabytes, 1000),
        Verdict("Data flow: seconds for the first preview", _preview_seconds(folder), 1),
    ]
    facts.unlink()


def _preview_seconds(folder: Path) -> float:
    # Imported only now, because a child's peak memory starts from its parent's.
    from factories.definitions.resources import Kind
    from factories.definitions.sources import read_source
    from runner.catalog import CATALOG
    from runner.dataflows.inspection import preview
    from runner.stores.base import FileAccess
    from runner.stores.opening import Connector

    definitions = read_source(folder).folder.definitions
    connector = Connector(CATALOG, definitions, None, FileAccess(None))
    started = time.perf_counter()
    if not preview(definitions.require(Kind.DATA_FLOW, "Flow"), "totals", connector).rows:
        sys.exit("The preview has no rows.")
    return time.perf_counter() - started

"""Copies of rows, against psql, dlt and DuckDB, and at ten times the size."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

from benchmarks import factory, orders
from benchmarks.measure import Measurement, measure
from benchmarks.orders import Checksum
from benchmarks.race import Entrant, Track, Verdict
from tests.support.servers import launch

GROWTH = 10
MOST_TIMES_PSQL = 1.6
LEAST_LEAD_ON_DLT = 2
MOST_TIMES_DUCKDB = 1.5
MOST_MEGABYTES = 300
MOST_SLOWDOWN = 11

_DLT_PYTHON = orders.PROJECT / ".tools" / "peers" / "bin" / "python"


class Copies:
    def __init__(self, track: Track, rows: int, rounds: int) -> None:
        self._track, self._rows, self._rounds = track, rows, rounds
        self._parquet = track.output / "orders.parquet"

    def load(self) -> None:
        route = "CSV -> PostgreSQL"
        with self._database() as database:

            def reset() -> None:
                database.run("DROP SCHEMA IF EXISTS dlt CASCADE; TRUNCATE orders")
                database.run("CHECKPOINT")

            def checksum(table: str) -> Checksum:
                [(count, total)] = database.run(orders.table_checksum_query(table))
                return count, int(total or 0)

            def holds(table: str, times: int = 1) -> Callable[[], bool]:
                return lambda: self._is_repeat(checksum(table), expected, times)

            def headrace(source: Path, times: int) -> Entrant:
                table = factory.orders_table(database.linked_service())
                return self._headrace(factory.csv_file(source), table, holds("orders", times))

            measure(_psql(database, self._small), {})
            expected = checksum("orders")
            dlt = self._dlt("load_with_dlt.py", self._small, database.url)
            entrants = [
                headrace(self._small, 1),
                Entrant("psql \\copy", _psql(database, self._small), holds("orders")),
                Entrant("dlt", dlt, holds("dlt.orders")),
            ]
            ours, psql, theirs = self._race(route, entrants, 1, reset)
            [large] = self._race(route, [headrace(self._large, GROWTH)], GROWTH, reset)
        self._judge(f"{route}: times psql's time", ours.wall / psql.wall, MOST_TIMES_PSQL)
        self._judge_lead(route, ours, theirs)
        self._judge_growth(route, ours, large)

    def export(self) -> None:
        route = "PostgreSQL -> Parquet"
        with self._database() as database:

            def filled_from(source: Path, times: int) -> Entrant:
                database.run("TRUNCATE orders")
                measure(_psql(database, source), {})
                # Otherwise the first reader would pay for marking the rows as committed.
                database.run("VACUUM ANALYZE orders")
                database.run("CHECKPOINT")
                table = factory.orders_table(database.linked_service())
                return self._headrace(table, self._parquet_sink, partial(self._is_parquet, times))

            def dlt_is_right() -> bool:
                files = orders.literal(self._track.output / "*" / "orders" / "*.parquet")
                return orders.file_checksum(files, cast=True) == self._typed_checksum

            dlt = self._dlt("export_with_dlt.py", database.url, self._track.output)
            entrants = [filled_from(self._small, 1), Entrant("dlt", dlt, dlt_is_right)]
            ours, theirs = self._race(route, entrants, 1)
            [large] = self._race(route, [filled_from(self._large, GROWTH)], GROWTH)
        self._judge_lead(route, ours, theirs)
        self._judge_growth(route, ours, large)

    def parquet(self) -> None:
        def entrants(source: Path, times: int) -> list[Entrant]:
            is_right, rows = partial(self._is_parquet, times), orders.read_csv(source, typed=True)
            sides = factory.csv_file(source), self._parquet_sink
            copy = f"COPY (FROM {rows}) TO {orders.literal(self._parquet)}"
            return [
                self._headrace(*sides, is_right, translator=factory.TYPED_MAPPING),
                Entrant("DuckDB", orders.duckdb_command(copy), is_right),
            ]

        self._against_duckdb("CSV -> Parquet", entrants)

    def csv(self) -> None:
        target = self._track.output / "orders.csv"
        expected = orders.file_checksum(orders.read_csv(self._small, typed=False))

        def entrants(source: Path, times: int) -> list[Entrant]:
            def is_right() -> bool:
                found = orders.file_checksum(orders.read_csv(target, typed=False, escape="\\"))
                return self._is_repeat(found, expected, times)

            # ADF's default dialect.
            options = r"FORCE_QUOTE *, ESCAPE '\', NEW_LINE '\r\n'"
            rows = orders.read_csv(source, typed=False)
            copy = f"COPY (FROM {rows}) TO {orders.literal(target)} ({options})"
            return [
                self._headrace(factory.csv_file(source), factory.csv_file(target), is_right),
                Entrant("DuckDB", orders.duckdb_command(copy), is_right),
            ]

        self._against_duckdb("CSV -> CSV", entrants)

    def _against_duckdb(self, route: str, entrants: Callable[[Path, int], list[Entrant]]) -> None:
        small, _ = self._race(route, entrants(self._small, 1), 1)
        large, duckdb = self._race(route, entrants(self._large, GROWTH), GROWTH)
        self._judge(f"{route}: times DuckDB's time", large.wall / duckdb.wall, MOST_TIMES_DUCKDB)
        self._judge_growth(route, small, large)

    @cached_property
    def _small(self) -> Path:
        path = self._track.scratch / "small.csv"
        orders.write_csv(path, self._rows)
        return path

    @cached_property
    def _large(self) -> Path:
        path = self._track.scratch / "large.csv"
        orders.repeat_csv(self._small, path, GROWTH)
        # Or the disk would be busy with it during the next race.
        with path.open("rb+") as file:
            os.fsync(file.fileno())
        return path

    @cached_property
    def _typed_checksum(self) -> Checksum:
        return orders.file_checksum(orders.read_csv(self._small, typed=True))

    @property
    def _parquet_sink(self) -> factory.Side:
        return factory.on_disk("Parquet", self._parquet.parent, self._parquet.name)

    def _is_parquet(self, times: int) -> bool:
        found = orders.file_checksum(orders.literal(self._parquet))
        return self._is_repeat(found, self._typed_checksum, times)

    def _is_repeat(self, found: Checksum, once: Checksum, times: int) -> bool:
        return found == (self._rows * times, once[1] * times)

    @contextmanager
    def _database(self) -> Iterator[launch.Database]:
        with launch.running_postgres(durable=True) as postgres:
            database = postgres.new_database()
            database.run(orders.CREATE_TABLE)
            yield database

    def _headrace(
        self,
        source: factory.Side,
        sink: factory.Side,
        is_right: Callable[[], bool],
        **settings: factory.Json,
    ) -> Entrant:
        command = factory.copy_command(self._track.scratch / "factory", source, sink, **settings)
        return Entrant("Headrace", command, is_right)

    def _dlt(self, script: str, *arguments: str | Path) -> list[str]:
        if not _DLT_PYTHON.exists():
            raise SystemExit("dlt is not installed. `make bench` installs it.")
        work = self._track.output / "dlt-work"
        return list(map(str, [_DLT_PYTHON, orders.PEERS / script, *arguments, work]))

    def _race(
        self,
        route: str,
        entrants: list[Entrant],
        times: int,
        reset: Callable[[], None] = lambda: None,
    ) -> list[Measurement]:
        title = f"{route}, {self._rows * times:,} rows"
        return self._track.race(title, entrants, self._rounds if times == 1 else 1, reset)

    def _judge(self, label: str, figure: float, target: float, *, is_floor: bool = False) -> None:
        self._track.verdicts.append(Verdict(label, figure, target, is_floor))

    def _judge_lead(self, route: str, ours: Measurement, dlt: Measurement) -> None:
        lead = dlt.wall / ours.wall
        self._judge(f"{route}: times as fast as dlt", lead, LEAST_LEAD_ON_DLT, is_floor=True)

    def _judge_growth(self, route: str, small: Measurement, large: Measurement) -> None:
        rows = f"{GROWTH} times the rows"
        self._judge(f"{route}: MB at {rows}", large.megabytes, MOST_MEGABYTES)
        self._judge(f"{route}: slowdown at {rows}", large.wall / small.wall, MOST_SLOWDOWN)


def _psql(database: launch.Database, source: Path) -> list[str]:
    load = f"\\copy orders FROM {orders.literal(source)} (FORMAT csv, HEADER, ENCODING 'UTF8')"
    return [launch.postgres_program("psql"), "--no-psqlrc", database.url, "--command", load]

"""The stores that copies read and write. The harness reaches them directly, not by its proxies."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import psycopg

from chaos.waiting import until
from tests.support.servers.launch import Azurite, Database

Rows = tuple[tuple[str, ...], ...]
Contents = dict[str, Rows]
"""What one key holds in one store: by file name, or under TABLE."""

TABLE = "the table"


def sorted_rows(rows: Iterable[Iterable[object]]) -> Rows:
    return tuple(sorted(tuple(map(str, row)) for row in rows))


ROWS = sorted_rows((n, f"note {n}") for n in range(900))
OLD_ROWS = sorted_rows((n, "old") for n in range(3))
PARTS: Contents = {f"part{n}.csv": ROWS[n::3] for n in range(3)}

_COLUMNS = "key varchar(40), n int, note varchar(40)"
_SHARED_TABLES = ("loads", "latest")
_STAND_INS_OWN = ("headrace_tables", "headrace_schemas", "headrace_modules")
_TABLES = """
    SELECT relname FROM pg_class JOIN pg_namespace space ON space.oid = relnamespace
    WHERE relkind = 'r' AND nspname NOT IN ('pg_catalog', 'information_schema')
"""


@dataclass(frozen=True)
class Stores:
    source: Path
    disk: Path
    postgres: Database
    azurite: Azurite
    factory: Path
    """Where the stand-in's script and database are."""
    temporary: Path

    def create(self) -> None:
        write_files(self.source / "in", {"all.csv": ROWS})
        write_files(self.source / "in/parts", PARTS)
        self.postgres.run(f"""
            CREATE TABLE source (n int, note text);
            INSERT INTO source VALUES {_values(ROWS)};
            CREATE TABLE loads ({_COLUMNS});
            CREATE TABLE latest ({_COLUMNS}, PRIMARY KEY (key, n))
        """)
        script = self.factory / "local/sql/warehouse.sql"
        script.parent.mkdir(parents=True)
        script.write_text(f"CREATE TABLE dbo.loads ({_COLUMNS.replace('key', '[key]')})")
        with self.azurite.client() as client:
            for container in ("events", "out"):
                client.create_container(container)

    def put_old_rows(self, table: str, key: str) -> None:
        script = f"""
            CREATE TABLE IF NOT EXISTS {table} ({_COLUMNS}, PRIMARY KEY (key, n));
            INSERT INTO {table} VALUES {_values((key, *row) for row in OLD_ROWS)}
            ON CONFLICT DO NOTHING
        """

        def has_run() -> bool:
            with suppress(psycopg.OperationalError):
                self.postgres.run(script)
                return True
            return False

        until("the store's PostgreSQL is up", has_run)

    def put_event(self, key: str) -> None:
        with self.azurite.client() as client:
            client.get_blob_client("events", key).upload_blob(b"here")

    def contents(self) -> dict[str, Contents]:
        """By `store/key`. All that is there: a staged file or a table shows as a stranger."""
        found: dict[str, Contents] = defaultdict(dict)
        for address, name, rows in self._everything():
            found[address][name] = rows
        return dict(found)

    def _everything(self) -> Iterator[tuple[str, str, Rows]]:
        folders = {"disk": self.disk, "source": self.source, "temporary": self.temporary}
        for store, root in folders.items():
            for file in filter(Path.is_file, root.rglob("*")):
                key = file.parent.relative_to(root).as_posix()
                if store == "temporary":
                    if file.stat().st_size:
                        yield f"{store}/{key}", file.name, ()
                elif (store, key.partition("/")[0]) != ("source", "in"):
                    yield f"{store}/{key}", file.name, _parsed(file.read_bytes())
        with self.azurite.client() as client:
            container = client.get_container_client("out")
            for path in container.list_blob_names():
                key, _, name = path.rpartition("/")
                yield f"blob/{key}", name, _parsed(container.download_blob(path).readall())
        for (table,) in self.postgres.run(_TABLES):
            if table in _SHARED_TABLES or table.startswith("replace"):
                yield from _by_key("postgres", self.postgres.run(f"SELECT * FROM {table}"))
            elif table != "source":
                yield "postgres/", table, ()
        for file in self.factory.rglob("*.duckdb"):
            with duckdb.connect(file) as connection:
                for (table,) in connection.execute("SHOW TABLES").fetchall():
                    if table == "[dbo].[loads]":
                        rows = connection.execute(f'SELECT * FROM "{table}"').fetchall()
                        yield from _by_key("stand-in", rows)
                    elif table not in _STAND_INS_OWN:
                        yield "stand-in/", table, ()


def write_files(folder: Path, contents: Contents) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in contents.items():
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([("n", "note"), *rows])


def _parsed(data: bytes) -> Rows:
    return sorted_rows(list(csv.reader(io.StringIO(data.decode(errors="replace"))))[1:])


def _values(rows: Iterable[Iterable[str]]) -> str:
    return ", ".join(str(tuple(row)) for row in rows)


def _by_key(store: str, rows: Iterable[tuple[Any, ...]]) -> Iterator[tuple[str, str, Rows]]:
    groups = defaultdict(list)
    for key, *row in rows:
        groups[key].append(row)
    return ((f"{store}/{key}", TABLE, sorted_rows(group)) for key, group in groups.items())

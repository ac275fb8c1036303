"""Copying what the pipelines need from the real stores. It only ever reads those."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, cast
from uuid import uuid4

import pyarrow as pa

from factories.definitions.errors import DefinitionError
from runner.errors import Failure
from runner.needs.activities import sql_need
from runner.needs.fixtures import Fixtures
from runner.needs.need import Need
from runner.needs.scaffold import Builder
from runner.needs.sql_names import is_built_in, mentions
from runner.needs.stubs import qualified, schema_script
from runner.needs.unknowns import has_gap
from runner.pulling import files
from runner.pulling.objects import Scripter
from runner.pulling.wants import Origin, Wants
from runner.rows.canonical import arrow_schema
from runner.rows.columns import Rows
from runner.stores.base import LocalFolders
from runner.stores.files import Entry, FileStore
from runner.stores.local import fixtures
from runner.stores.opening import Connector
from runner.stores.tables import NoSuchTable, TableName, TableStore


@dataclass(frozen=True)
class Pulled:
    state: Literal["pulled", "skipped", "failed"]
    name: str
    detail: str


@dataclass
class Pull:
    real: Connector
    local: Connector
    wants: Wants
    rows: int
    to_fixtures: bool

    def __post_init__(self) -> None:
        self._folders = cast(LocalFolders, self.local.local)
        self._before = Fixtures(self._folders, self.local.catalog)
        self._builder = Builder(self.local.catalog, self._folders)
        self._needs = dict(self.wants.needs)

    def run(self, *, all_tables: bool) -> Iterator[Pulled]:
        """One that fails does not stop the others."""
        for origin, need in self.wants.databases() if all_tables else ():
            yield from self._tried(need, self._list_tables, origin)
        done: set[tuple[str, str, str]] = set()
        # Pulling a procedure adds what its body names.
        while waiting := [need for key, need in self._needs.items() if key not in done]:
            for need in sorted(waiting, key=lambda each: each.key):
                done.add(need.key)
                if need.kind not in ("mock", "secret"):
                    yield from self._pull(need)

    def _pull(self, need: Need) -> list[Pulled]:
        origins = self.wants.origins_of(need)
        if not origins or (has_gap(need.name) and not need.is_in_storage):
            return [self._said("skipped", need, "Only a run can tell its name or place.")]
        if not need.stand_in.startswith(("storage/", "sql/")) or need.kind == "table type":
            return [self._said("skipped", need, "This kind is not pulled. Write its fixture.")]
        results: list[Pulled] = []
        for origin in origins:
            if self.real.environment.uses_stand_in(origin.reference.name):
                results = results or [self._said("skipped", need, "It is a stand-in there too.")]
                continue
            results = self._tried(need, self._files if need.is_in_storage else self._object, origin)
            if any(each.state == "pulled" for each in results):
                break
        return results

    def _tried(
        self, need: Need, work: Callable[[Need, Origin], list[Pulled]], origin: Origin
    ) -> list[Pulled]:
        try:
            return work(need, origin)
        except (Failure, DefinitionError) as error:
            return [self._said("failed", need, self.real.without_secrets(str(error)))]

    def _said(
        self, state: Literal["pulled", "skipped", "failed"], need: Need, detail: str
    ) -> Pulled:
        return Pulled(state, self.wants.unknowns.shown(f"{need.stand_in}/{need.name}"), detail)

    def _list_tables(self, need: Need, origin: Origin) -> list[Pulled]:
        with self.real.open(origin.reference) as store:
            for table in _as_tables(store).tables():
                found = sql_need("table", origin.stand_in, table)
                self._needs.setdefault(found.key, found)
        return []

    def _object(self, need: Need, origin: Origin) -> list[Pulled]:
        if self.to_fixtures and self._before.look_for(need)[0] != "missing":
            return [self._said("skipped", need, "It has a script. Delete that to pull it.")]
        name = need.table or TableName(None, need.name)
        with self.real.open(origin.reference) as opened:
            store = _as_tables(opened)
            scripter = Scripter(store, need.dialect)
            if need.kind == "procedure":
                return [self._procedure(need, origin, scripter.module(name))]
            with store.read(name, limit=self.rows) as sample:
                # In memory, so that a failed read leaves the stand-in alone.
                batches = list(sample.batches)
            whole = pa.Table.from_batches(batches, arrow_schema(sample.columns))
            definition = scripter.table(name, store.describe(name), whole)
        rows = Rows(sample.columns, iter(batches))
        if self.to_fixtures:
            script = definition + "".join(scripter.inserts(name, rows, definition))
            self._builder.add_script(need, script)
        else:
            with self.local.open(origin.reference) as stand_in:
                _fill(_as_tables(stand_in), name, definition, rows, scripter)
        left = ", ".join(scripter.without_default)
        detail = f"Rows: {len(whole):,}." + f" With no default for {left}." * bool(left)
        return [self._said("pulled", need, detail)]

    def _procedure(self, need: Need, origin: Origin, text: str | None) -> Pulled:
        if not text:
            return self._said("skipped", need, "Its text is not there for this account to read.")
        for each in mentions(text):
            if (
                each.kind != "schema"
                and not each.is_created
                and not is_built_in(each.kind, each.name)
            ):
                found = sql_need(each.kind, origin.stand_in, each.name)
                self._needs.setdefault(found.key, found)
        if self.to_fixtures:
            self._builder.add_script(need, f"{text.strip()}\n")
        elif need.table:
            with self.local.open(origin.reference) as opened:
                stand_in = _as_tables(opened)
                _ensure_schema(stand_in, need.table)
                name = qualified(need.table, need.dialect)
                stand_in.execute(f"DROP PROCEDURE IF EXISTS {name}")
                stand_in.execute(text)
        return self._said("pulled", need, "Its text.")

    def _files(self, need: Need, origin: Origin) -> list[Pulled]:
        below = origin.stand_in.folder
        path = need.name.removeprefix(below).lstrip("/")
        with self.real.open(origin.reference) as store:
            if not isinstance(store, FileStore):
                raise Failure("PullFailed", "The real store holds no files.")
            results = [
                self._file(replace(need, name=f"{below}/{e.path}".lstrip("/")), origin, store, e)
                for e in files.chosen_files(store, path, need)
            ]
        return results or [self._said("skipped", need, "The real store has no such file.")]

    def _file(self, need: Need, origin: Origin, store: FileStore, entry: Entry) -> Pulled:
        too_large = f"It is over {files.MOST_BYTES // 2**20} MB, and cannot be cut to its rows."
        dialect, content = files.dialect_to_cut(need, self.local.catalog), bytearray()
        if dialect is None and entry.size > files.MOST_BYTES:
            return self._said("skipped", need, too_large)
        root = self._before.root(need.stand_in)
        kept = fixtures.Fixtures(self._folders, root, self.local.cancel)
        if self.to_fixtures and kept.has(need.name):
            return self._said("skipped", need, "It is a fixture. Delete that to pull it.")
        with store.open(entry.path) as stream:
            for part in (
                files.first_rows(stream, dialect, self.rows) if dialect else [stream.read()]
            ):
                content += part
                if len(content) > files.MOST_BYTES:
                    return self._said("skipped", need, too_large)
        with self.local.open(origin.reference) as stand_in:
            if self.to_fixtures:
                kept.stage(need.name, uuid4().hex).put([memoryview(content)])
            else:
                cast(FileStore, stand_in).stage(entry.path, uuid4().hex).put([memoryview(content)])
        is_cut = len(content) < entry.size
        return self._said("pulled", need, f"Rows: {self.rows:,}." if is_cut else "The whole file.")


def _as_tables(store: object) -> TableStore:
    if not isinstance(store, TableStore):
        raise Failure("PullFailed", "The real store holds no tables.")
    return store


def _ensure_schema(stand_in: TableStore, name: TableName) -> None:
    # It fails if the schema is there, and any other fault comes again with the object.
    with suppress(Failure):
        if name.schema:
            stand_in.execute(schema_script(name.schema, stand_in.family))


def _fill(
    stand_in: TableStore, name: TableName, definition: str, rows: Rows, scripter: Scripter
) -> None:
    """A table that the fixtures make keeps their definition."""
    try:
        stand_in.describe(name)
        script = f"DELETE FROM {scripter.name(name)}"
    except NoSuchTable:
        _ensure_schema(stand_in, name)
        script = definition
    with stand_in.load(name, script) as load:
        own = {each.name.casefold(): each.name for each in load.columns}
        if lacking := [each.name for each in rows.columns if each.name.casefold() not in own]:
            raise Failure("PullFailed", f"The stand-in's table lacks {', '.join(lacking)}.")
        columns = tuple(replace(each, name=own[each.name.casefold()]) for each in rows.columns)
        load.write(Rows(columns, rows.batches))
        load.commit()

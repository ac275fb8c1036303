"""Making a stand-in database from its scripts, and noticing when they have changed since."""

import shutil
from pathlib import Path

import duckdb

from runner.errors import Failure
from runner.stores.base import LocalFolders, StoreContext
from runner.stores.local import scripts, workspace
from runner.stores.local.databases import connect
from runner.stores.local.dialect import Dialect
from runner.stores.local.spelling import fold
from runner.tsql.duck import Cursor
from runner.tsql.errors import SqlError

# DuckDB names the database after its file, and that name must not be a schema's too.
_FILE = "stand-in.duckdb"
_BUILT_FROM = "built-from"
_BATCH_ROWS = 16_384


class Blueprint:
    def __init__(self, name: str, local: LocalFolders, kind: str, dialect: type[Dialect]) -> None:
        self._local = local
        self._kind = kind
        self._dialect = dialect
        self._scripts = scripts.Scripts.find(local, name)
        self.name = self._scripts.name
        self.key = f"{fold(self.name)}/{kind}"
        self.has_scripts = bool(self._scripts.paths)

    def is_stale(self) -> bool:
        try:
            built_from = (self._folder() / _BUILT_FROM).read_text(encoding="utf-8")
        except FileNotFoundError:
            return False
        return built_from != self._scripts.fingerprint()

    def open(self, context: StoreContext) -> duckdb.DuckDBPyConnection:
        """Under the lock. A database gets its place only when it is whole."""
        with workspace.reporting(f"build the stand-in sql/{self.name}"):
            folder = self._folder()
            if not (folder / _FILE).exists():
                draft = folder.with_suffix(".building")
                for leftover in (draft, folder):
                    shutil.rmtree(leftover, ignore_errors=True)
                draft.mkdir(parents=True)
                try:
                    (draft / _BUILT_FROM).write_text(self._scripts.fingerprint(), encoding="utf-8")
                    self._build(draft / _FILE, context)
                    draft.rename(folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
            workspace.refuse_links(folder / _FILE, self._local.work)
        return connect(folder / _FILE, self._dialect.settings)

    def _folder(self) -> Path:
        return workspace.working_folder(self._local, "sql", self.name) / self._kind

    def _build(self, path: Path, context: StoreContext) -> None:
        with (
            connect(path, self._dialect.settings) as connection,
            context.cancel.interrupting(connection.interrupt),
        ):
            cursor = Cursor(connection, context.cancel.check)
            dialect = self._dialect(cursor, self.name)
            dialect.create()
            for script in self._scripts.paths:
                try:
                    for result in dialect.script(scripts.read(script), is_fixture=True).run():
                        # The statements after it may ask how many rows it had.
                        for _ in cursor.batches(result.sql, _BATCH_ROWS):
                            pass
                except SqlError as error:
                    line = f", line {error.line}" if error.line else ""
                    raise Failure(workspace.FAULT, f"{script}{line}: {error.message}") from None

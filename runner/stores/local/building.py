"""Making a stand-in database from its scripts, and noticing when they have changed since."""

import shutil
from pathlib import Path

import duckdb

from runner.stores.base import LocalFolders, StoreContext
from runner.stores.local import scripts, workspace
from runner.stores.local.databases import connect
from runner.stores.local.dialect import Dialect
from runner.stores.local.spelling import fold
from runner.tsql.duck import Cursor

# DuckDB names the database after its file, and that name must not be a schema's too.
_FILE = "stand-in.duckdb"
_BUILT_FROM = "built-from"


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
        # Only a first use builds, so the others need not load these.
        from runner.stores.local.ordering import run_in_order
        from runner.stores.local.projects import stages

        with (
            connect(path, self._dialect.settings) as connection,
            context.cancel.interrupting(connection.interrupt),
        ):
            cursor = Cursor(connection, context.cancel.check)
            dialect = self._dialect(cursor, self.name)
            dialect.create()
            run_in_order(dialect, stages(self._scripts.paths, self.name, self._kind))

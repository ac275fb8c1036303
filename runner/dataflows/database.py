"""The DuckDB database of one run: in memory up to a limit, and on disk beyond it."""

import os
import re
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any, Self

import duckdb
import pyarrow as pa
from sqlglot import exp

from runner.cancel import CancelToken
from runner.dataflows.errors import USER_ERROR, Position
from runner.dataflows.sql import Sql, text_of
from runner.errors import Failure

MEMORY_VARIABLE = "HEADRACE_DATA_FLOW_MEMORY"
_DEFAULT_MEMORY = "600MB"
_BYTES_PER_THREAD = 128 << 20
_BATCH_ROWS = 32_768
# DuckDB checks a view by checking all those beneath it, so a long chain is cut by a table.
_DEEPEST_VIEW = 40
_SEAL = (
    "SET GLOBAL TimeZone = 'UTC'",
    "SET GLOBAL Calendar = 'gregorian'",
    "SET enable_progress_bar = false",
    # DuckDB cannot guess a stream's size. The join steps put the lighter side on the right.
    "SET disabled_optimizers = 'join_order,build_side_probe_side'",
    "SET enable_external_access = false",
    "SET lock_configuration = true",
)


def _memory_limit() -> int:
    stated = os.environ.get(MEMORY_VARIABLE) or _DEFAULT_MEMORY
    if not (found := re.fullmatch(r"\s*([1-9]\d*)\s*([MG])B\s*", stated.upper())):
        raise Failure(USER_ERROR, f"{MEMORY_VARIABLE} must be a size such as 600MB or 4GB.")
    return int(found[1]) << (20 if found[2] == "M" else 30)


class Database:
    def __init__(self, cancel: CancelToken) -> None:
        self.cancel = cancel
        self.cleanup = ExitStack()
        self.fault: BaseException | None = None
        """What a source raised while DuckDB read it. DuckDB itself would keep only the text."""
        self._numbers = count(1)
        self._view_depths: dict[str, int] = {}

    def __enter__(self) -> Self:
        memory = _memory_limit()
        with ExitStack() as stack:
            self.folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="headrace-flow-"))
            stack.enter_context(self.cleanup)
            self._connection = duckdb.connect(
                config={
                    "memory_limit": f"{memory}B",
                    "threads": max(1, min(os.cpu_count() or 1, memory // _BYTES_PER_THREAD)),
                    "temp_directory": f"{self.folder}/spill",
                    "autoinstall_known_extensions": False,
                    "autoload_known_extensions": False,
                    "allow_community_extensions": False,
                    "allow_persistent_secrets": False,
                    "python_enable_replacements": False,
                }
            )
            stack.callback(self._connection.close)
            for setting in _SEAL:
                self._connection.execute(setting)
            self._closing = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.close()

    def new_name(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def register(self, rows: object, name: str = "") -> str:
        name = name or self.new_name("given")
        self._connection.register(name, rows)
        return name

    def create(self, query: Sql, at: Position, *, keep: bool) -> str:
        """A table of its rows or, without `keep`, a view. Either way DuckDB checks it now."""
        name = self.new_name("step")
        depths = (self._view_depths.get(each.name, 0) for each in query.find_all(exp.Table))
        depth = 1 + max(depths, default=0)
        kind = "TABLE" if keep or depth > _DEEPEST_VIEW else "VIEW"
        self._view_depths[name] = depth if kind == "VIEW" else 0
        self.rows(exp.Create(this=exp.to_table(name), kind=kind, expression=query), at)
        return name

    def rows(self, query: Sql, at: Position) -> list[tuple[Any, ...]]:
        with self._working(at):
            return self._connection.execute(text_of(query)).fetchall()

    def batches(self, query: Sql, at: Position) -> Generator[pa.RecordBatch, None, None]:
        """No other statement may run until they are read."""
        with self._working(at):
            reader = self._connection.sql(text_of(query)).to_arrow_reader(_BATCH_ROWS)
        while True:
            with self._working(at):
                batch = next(reader, None)
            if batch is None:
                return
            yield batch

    @contextmanager
    def _working(self, at: Position) -> Iterator[None]:
        try:
            with self.cancel.interrupting(self._connection.interrupt):
                yield
        except RecursionError:
            raise at.too_long() from None
        except (duckdb.Error, OSError) as error:
            if self.fault:
                raise self.fault from None
            cause = str(error).partition("\n")[0].partition("Error: ")[2].rstrip(".") or str(error)
            if isinstance(error, duckdb.OutOfMemoryException):
                cause = f"It needs more memory than {MEMORY_VARIABLE} allows, or more disk"
                raise at.failure(f"{cause}.", "DF-Executor-OutOfMemoryError") from None
            if isinstance(error, duckdb.BinderException):
                raise at.error(f"{cause}.") from None
            raise at.failure(f"{cause}.") from None
        self.cancel.check()

"""Gathering what a Script's blocks give back, in ADF's shape."""

from collections.abc import Callable

from factories.definitions.node import Json, JsonObject
from runner.activities.lookup import MOST_BYTES
from runner.activities.on_dataset import MOST_ITEMS, json_size
from runner.rows.columns import Rows
from runner.rows.outputs import output_rows
from runner.stores.scripts import Listener


class ScriptOutput(Listener):
    """Past a limit it lets go of everything, so that the block can still run to its end."""

    def __init__(self, warn: Callable[[str], None], *, keeps_log: bool) -> None:
        self._warn = warn
        self._keeps_log = keeps_log
        self._results: list[Json] = []
        self._parameters: JsonObject = {}
        self._affected = self._row_count = self._size = 0
        self._is_query = True
        self.log: list[str] = []
        self.passed_limit: str | None = None

    def begin(self, *, is_query: bool) -> None:
        self._is_query = self.wants_rows = is_query

    def result(self, rows: Rows) -> None:
        found: list[Json] = []
        for row in output_rows(rows, self._warn):
            self._row_count += 1
            if not self._has_room(row):
                return
            found.append(row)
        if self._has_room({"rowCount": 0, "rows": []}):
            self._results.append({"rowCount": len(found), "rows": found})

    def changed(self, count: int) -> None:
        if not self._is_query:
            self._affected += count

    def message(self, text: str) -> None:
        if self._keeps_log and self._has_room(text):
            self.log.append(text)

    def returned(self, rows: Rows) -> None:
        nulls: JsonObject = {column.name: None for column in rows.columns}
        [values, *_] = [*output_rows(rows, self._warn), nulls]
        if self._has_room(values):
            self._parameters |= values

    def as_json(self, *, with_log: bool, log_location: str) -> JsonObject:
        return {
            "resultSetCount": len(self._results),
            "recordsAffected": self._affected,
            "resultSets": list(self._results),
            "outputParameters": dict(self._parameters),
            "outputLogs": "\n".join(self.log) if with_log else "",
            "outputLogsLocation": log_location,
            "outputTruncated": bool(self.passed_limit),
        }

    def _has_room(self, value: Json) -> bool:
        self._size += json_size(value)
        if not self.passed_limit and (self._size > MOST_BYTES or self._row_count > MOST_ITEMS):
            is_large = self._size > MOST_BYTES
            self.passed_limit = f"{MOST_BYTES >> 20} MB" if is_large else f"{MOST_ITEMS:,} rows"
            self.wants_rows = False
            self._results.clear()
        return not self.passed_limit

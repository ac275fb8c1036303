"""Checking rows against a table's columns, and inserting them."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from runner.rows.columns import Column, Rows
from runner.stores.dbapi.session import Session
from runner.stores.exactness import check_fit, checked, refuse_nulls
from runner.stores.tables import TableName

# MySQL takes 4 MiB in a statement at the least, and bytes double as hex.
_INSERT_BYTES = 1 << 19


class Writer:
    def __init__(self, session: Session, table: TableName) -> None:
        self._session = session
        self._table = table
        self.what = f"writing to the table '{table}'"

    def check(self, column: Column, values: pa.Array) -> None:
        refuse_nulls(column, values)
        check_fit(column, values)
        with self._session.doing(self.what) as dialect:
            dialect.check(column, values)

    def checked(
        self, columns: Sequence[Column], batches: Iterable[pa.RecordBatch]
    ) -> Iterator[pa.RecordBatch]:
        rows = Rows(tuple(columns), iter(batches))
        return checked(rows, self.check, self._session.context.name, self._table)

    def insert(self, into: TableName, columns: Sequence[Column], batch: pa.RecordBatch) -> int:
        dialect, count = self._session.dialect, 0
        names = ", ".join(dialect.quote(each.name) for each in columns)
        markers = ", ".join(dialect.marker(each, at) for at, each in enumerate(columns, 1))
        start = dialect.beside_markers(f"INSERT INTO {dialect.qualified(into)} ({names})")
        for part in _parts(batch, max(dialect.most_values // len(columns), 1)):
            with self._session.doing(self.what):
                rows = list(zip(*map(dialect.bound, columns, part.columns), strict=True))
                count += dialect.insert(f"{start} VALUES ({markers})", rows, columns)
        return count

    def delete_marked(self, table: TableName, column: Column, mark: bytes) -> None:
        with self._session.doing(self.what) as dialect:
            start = f"DELETE FROM {dialect.qualified(table)} WHERE {dialect.quote(column.name)} = "
            sql = dialect.beside_markers(start) + dialect.marker(column, 1)
            dialect.advance(dialect.execute(sql, [mark], [column]))


def _parts(batch: pa.RecordBatch, most_rows: int) -> Iterator[pa.RecordBatch]:
    if len(batch) > most_rows or (len(batch) > 1 and batch.nbytes > _INSERT_BYTES):
        yield from _parts(batch.slice(0, len(batch) // 2), most_rows)
        yield from _parts(batch.slice(len(batch) // 2), most_rows)
    elif len(batch):
        yield batch

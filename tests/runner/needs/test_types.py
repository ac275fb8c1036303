"""The scripts that `local init` and `local pull` write hold their values exactly."""

import pyarrow as pa
import pytest

from factories.definitions.views import Dataset
from runner.cancel import CancelToken
from runner.needs.columns import declared_columns
from runner.needs.stubs import type_of
from runner.pulling.objects import Scripter
from runner.rows.columns import Column, LogicalType, Rows
from runner.stores.base import LocalFolders, StoreContext
from runner.stores.local.sql import open_database
from runner.stores.tables import TableName
from tests.runner.stores.support import texts
from tests.support.documents import table


@pytest.mark.parametrize(
    ("dialect", "declared", "written"),
    [
        ("postgres", "timestamp with time zone", "timestamptz"),
        ("postgres", "timestamp without time zone", "timestamp"),
        ("mysql", "datetime", "DATETIME(6)"),
        ("mysql", "time", "TIME(6)"),
    ],
)
def test_a_time_keeps_its_fraction_and_its_zone(dialect, declared, written):
    dataset = table("Out", "orders")
    dataset.document["properties"]["schema"] = [{"name": "at", "type": declared}]
    [column] = declared_columns(Dataset.of(dataset))
    assert type_of(column, dialect) == written


def test_a_backslash_at_the_end_of_a_line_survives_a_t_sql_script(tmp_path):
    values = ["C:\\in\\\nnext", "a\\\r\nb", "a\\\\\n\nb"]
    columns, name = (Column("path", LogicalType.STRING),), TableName(None, "t")
    rows = Rows(columns, iter([pa.record_batch({"path": values})]))
    local = LocalFolders.under(tmp_path)
    with open_database("hr", StoreContext("Sql", CancelToken()), local, "tsql") as store:
        store.execute("CREATE TABLE t (n int IDENTITY, path nvarchar(99))")
        store.execute("".join(Scripter(store, "tsql").inserts(name, rows, "")))
        assert texts(store.execute("SELECT path FROM t ORDER BY n")) == [(v,) for v in values]

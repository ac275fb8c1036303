"""A Script activity's parameters, which the server types by where they go."""

import pytest

from runner.rows.columns import LogicalType as T
from runner.stores.procedures import Parameter
from tests.runner.stores.conformance.test_table_scripts import VALUES, run
from tests.runner.stores.support import content

TYPES = {
    T.INT32: ("int", "int"),
    T.STRING: ("text", "text"),
    T.BOOLEAN: ("bit(1)", "boolean"),
    T.INT64: ("bigint", "bigint"),
    T.DOUBLE: ("double", "float8"),
    T.DECIMAL: ("decimal(29,9)", "decimal(29,9)"),
    T.BYTES: ("blob", "bytea"),
    T.TIME: ("time(6)", "time"),
    T.DATE_TIME: ("datetime(6)", "timestamp"),
}


@pytest.mark.parametrize(("which", "name"), [(0, "mysql"), (1, "odbc")])
def test_parameters_arrive_exact_by_position(request, make, which, name):
    store = request.getfixturevalue(name)
    columns = (f"c{at} {natives[which]}" for at, natives in enumerate(TYPES.values()))
    table = make(store, f"({', '.join(columns)})")
    parameters = [Parameter("", kind, VALUES[kind]) for kind in TYPES]
    insert = f"INSERT INTO {table} /* 100% ? */ VALUES ({', '.join('?' * len(TYPES))})"
    assert run(store, insert, parameters=parameters).count == 1
    assert content(store, table) == [tuple(each.value for each in parameters)]

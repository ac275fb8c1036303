"""Every table store keeps a value exactly, or refuses it."""

import pytest

from runner.errors import Failure
from runner.rows.columns import LogicalType
from tests.runner.stores.support import append, content, texts

TEXTS = [
    "",
    " padded ",
    "a \"quote\", a 'quote' and a \\ \\N",
    "two\r\nlines\n\\.\nand\ta tab\r",
    "NULL",
    "\ufeffåäö Ελληνικά 日本語 🙂",
    "long " * 3000,
]
NINES = "9" * 28 + "." + "9" * 10
MOMENTS = ["0001-01-01 00:00:00", "2024-02-29 14:00:00.12", "9999-12-31 23:59:59.999999"]
# The logical type, its T-SQL and PostgreSQL types, and its extremes as canonical text.
CASES = [
    ("Boolean", "bit", "boolean", ["true", "false"]),
    ("Byte", "tinyint", None, ["0", "255"]),
    ("Int16", "smallint", "smallint", ["-32768", "32767"]),
    ("Int32", "int", "integer", ["-2147483648", "2147483647"]),
    ("Int64", "bigint", "bigint", ["-9223372036854775808", "9223372036854775807"]),
    ("Single", "real", "real", ["0.1", "-3.4028235e+38", "1.1754944e-38"]),
    ("Double", "float", "float8", ["0.30000000000000004", "-1.7976931348623157e+308", "3e-308"]),
    ("Double", None, "float8", ["nan", "inf", "-inf"]),
    ("Decimal", "decimal(38,10)", "numeric(38,10)", [NINES, f"-{NINES}", "0.0000000001"]),
    ("Decimal", "money", None, ["-922337203685477.5808", "922337203685477.5807"]),
    ("String", "nvarchar(max)", "text", TEXTS),
    ("String", "varchar(5)", "varchar(5)", ["", "12345", "café"]),
    ("Byte[]", "varbinary(max)", "bytea", ["", "00", bytes(range(256)).hex() * 40]),
    ("Guid", "uniqueidentifier", "uuid", ["0f8fad5b-d9cb-469f-a165-70867728950e"]),
    ("Date", "date", "date", ["0001-01-01", "1582-10-10", "9999-12-31"]),
    ("Time", "time(6)", "time", ["00:00:00", "23:59:59.999999"]),
    ("Time", "time(7)", None, ["00:00:00.0000001", "23:59:59.9999999"]),
    ("DateTime", "datetime", None, ["1753-01-01 00:00:00", "9999-12-31 23:59:59.997"]),
    ("DateTime", "datetime2(6)", "timestamp", MOMENTS),
    ("DateTime", "datetime2(7)", None, [f"{MOMENTS[0]}.0000001", f"{MOMENTS[2]}9"]),
    ("DateTimeOffset", "datetimeoffset(6)", "timestamptz", [f"{m}+00:00" for m in MOMENTS]),
    (
        "DateTimeOffset",
        "datetimeoffset(3)",
        None,
        [f"{MOMENTS[1]}{o}" for o in ("+14:00", "-03:30")],
    ),
    ("DateTimeOffset", "datetimeoffset(7)", None, [f"{MOMENTS[2]}9+05:45"]),
]
# By PostgreSQL's name, where MySQL has another. Its TIME is a span, and has a test of its own.
MYSQL_TYPES = {
    "boolean": "bit(1)",
    "real": "float",
    "bytea": "blob",
    "timestamp": "datetime(6)",
    "timestamp(2)": "datetime(2)",
    "timestamp(3)": "datetime(3)",
    **dict.fromkeys(("uuid", "time", "timestamptz")),
}
# ODBC does not say how wide a query's numbers are.
IN_AN_ODBC_QUERY = {"Int16": "Int64", "Int32": "Int64", "Single": "Double"}


def type_in(tables, tsql, postgres):
    native = tables.pick(
        tsql=tsql,
        postgres=postgres,
        mysql=MYSQL_TYPES.get(postgres, postgres),
        odbc=None if postgres == "timestamptz" else postgres,
    )
    return native or pytest.skip("this kind of database has no such type")


@pytest.mark.parametrize("case", CASES, ids=[case[1] or "not finite" for case in CASES])
def test_a_type_arrives_exact_at_its_extremes(tables, case):
    logical, tsql, postgres, values = case
    native = type_in(
        tables, tsql, None if tables.dialect == "mysql" and "nan" in values else postgres
    )
    store, table = tables.open(), tables.create(f"id int, v {native} NULL")
    rows = [(str(number), value) for number, value in enumerate([None, *values])]
    assert store.describe(table)[1].type is LogicalType(logical)
    assert append(store, table, ["id", "v"], rows) == len(rows)
    assert content(store, table) == rows
    with store.query(f"SELECT id, v FROM {table}") as result:
        widened = IN_AN_ODBC_QUERY.get(logical) if tables.dialect == "odbc" else None
        assert result.columns[1].type is LogicalType(widened or logical)
        assert sorted(texts(result)) == rows
    assert sorted(texts(store.execute(f"SELECT id, v FROM {table}"))) == rows


def test_an_ordered_query_keeps_its_times_exact(tables):
    native = type_in(tables, "datetimeoffset(6)", "timestamptz")
    store, table = tables.open(), tables.create(f"id int, v {native}")
    rows = [(str(number), f"{moment}+00:00") for number, moment in enumerate(MOMENTS)]
    append(store, table, ["id", "v"], rows)
    with store.query(f"SELECT id, v FROM {table} ORDER BY id DESC") as result:
        assert texts(result) == rows[::-1]


def test_the_database_sees_the_values_that_were_meant(tables):
    """A round trip alone would pass if both directions were wrong alike."""
    moment = type_in(tables, "datetime2", "timestamp")
    store, table = tables.open(), tables.create(f"id int, s varchar(9), n decimal(5,2), t {moment}")
    rows = [("1", "", "-1.50", "2024-03-04 05:06:07"), ("2", None, None, None)]
    append(store, table, ["id", "s", "n", "t"], rows)
    found = f"SELECT id FROM {table} WHERE s = '' AND n = -1.5 AND t = '2024-03-04T05:06:07'"
    assert texts(store.execute(found)) == [("1",)]
    assert texts(store.execute(f"SELECT id FROM {table} WHERE s IS NULL")) == [("2",)]


def test_a_table_of_one_column_keeps_its_null_and_empty_rows(tables):
    store, table = tables.open(), tables.create("v varchar(5)")
    rows = [(None,), ("",), ("\\.",), (None,)]
    assert append(store, table, ["v"], rows) == 4
    with store.read(table) as result:
        assert sorted(texts(result), key=repr) == sorted(rows, key=repr)


@pytest.mark.parametrize(
    ("tsql", "pg", "good", "bad"),
    [
        ("nvarchar(3)", "varchar(3)", "abc", "abcd"),
        ("nvarchar(3)", "varchar(3)", "abc", "abc "),
        ("datetime2(3)", "timestamp(3)", "2024-01-01 00:00:00.123", "2024-01-01 00:00:00.1234"),
        ("datetime2(6)", "timestamp", "2024-01-01 00:00:00", "2024-01-01 00:00:00.0000001"),
        ("datetime", "timestamp(2)", "2024-01-01 00:00:00.12", "2024-01-01 00:00:00.121"),
        ("time(0)", "time(0)", "12:00:00", "12:00:00.5"),
        ("int NOT NULL", "int NOT NULL", "1", None),
    ],
    ids=["long", "long by a space", "fourth digit", "seventh digit", "datetime", "time", "null"],
)
def test_a_value_that_does_not_fit_fails_and_names_its_column(tables, tsql, pg, good, bad):
    native = type_in(tables, tsql, pg)
    store, table = tables.open(), tables.create(f"id int, narrow {native}")
    with pytest.raises(Failure, match="narrow"):
        append(store, table, ["id", "narrow"], [("1", good), ("2", bad)])
    assert store.count(table) == 0

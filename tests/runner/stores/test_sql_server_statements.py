"""No SQL Server runs in CI, so a parser that we did not write checks what we would send it."""

import inspect

import pytest
from sqlfluff.core import Linter

from runner.stores.held_statements import HeldStatements
from runner.stores.procedures import PARAMETER_TYPES, Parameter
from runner.stores.sqlserver import statements
from runner.stores.sqlserver.columns import server_column
from runner.stores.tables import ISOLATION_LEVELS, SinkProcedure, TableName, UniqueKey

TABLE = TableName("my schema", "Order Lines; --'")
TYPES = """
    bit tinyint smallint int bigint real float decimal money char varchar nvarchar ntext xml binary
    varbinary image uniqueidentifier date time datetime smalldatetime datetime2 datetimeoffset
    geography
"""
SERVER_COLUMNS = [server_column(f"a {name}", name, 20, 19, 7, True) for name in TYPES.split()]
COLUMNS = [each.column for each in SERVER_COLUMNS]
PARAMETERS = [
    Parameter(f"p{at}", kind, value, is_output)
    for at, kind in enumerate(PARAMETER_TYPES.values())
    for value, is_output in ((None, False), ("10", False), ("10", True))
]
CALLS = {
    "call": [
        (("my schema", "Load; --'"), PARAMETERS, SERVER_COLUMNS),
        (("db", "dbo", "p"), PARAMETERS[:2], ()),
        (("p",), [], ()),
    ],
    "with_parameters": [(PARAMETERS,), (PARAMETERS[:2],)],
    "count": [(TABLE,)],
    "select": [(TABLE, SERVER_COLUMNS, None), (TableName(None, "t"), SERVER_COLUMNS, 5)],
    "as_derived_table": [("SELECT * FROM t;", SERVER_COLUMNS), ("SELECT 1 -- a", SERVER_COLUMNS)],
    "with_result_types": [("SELECT 'a' FROM t ORDER BY 1", SERVER_COLUMNS)],
    "insert": [(TABLE, COLUMNS, 2), (statements.STAGING, COLUMNS[:1], 1)],
    "identity_insert": [(TABLE, True), (TABLE, False)],
    "delete_marked": [(TABLE, "slice mark", bytes(32))],
    "through_code_page": [("SQL_Latin1_General_CP1_CI_AS",)],
    "create_staging": [(COLUMNS, True), (COLUMNS, False)],
    "move_staged": [(TABLE, COLUMNS)],
    "isolation": [(level,) for level in ISOLATION_LEVELS],
    "create_schema": [("my schema",)],
    "create_table": [(TABLE, COLUMNS)],
    "create_held": [([*SERVER_COLUMNS, server_column("a", "char", 2, 0, 0, True, "Greek_CI_AS")],)],
    "call_with_rows": [
        (("dbo", "p"), SinkProcedure("p", "t", "rows", given), TABLE, COLUMNS)
        for given in (PARAMETERS[:2], [])
    ],
}
HELD = HeldStatements(
    statements.qualified(TABLE),
    statements.qualified(statements.STAGING),
    tuple(COLUMNS[:3]),
    statements.quoted,
    is_tsql=True,
)
KEYS = [UniqueKey(("a bit", "a tinyint")), UniqueKey(("a smallint",), nulls_are_equal=True)]
HELD_CALLS = {
    "mark_present": [(key, 1) for key in KEYS],
    "mark_repeats": [(KEYS, 1, 2), (KEYS[:1], 0, 0)],
    "marked": [(statements.readable(SERVER_COLUMNS),)],
    "count_matches": [(KEYS[0],), (KEYS[0], "a smallint")],
    "update": [(KEYS[1], ["a bit", "a tinyint"])],
    "take_only": [(range(10),)],
    "delete": [(key,) for key in KEYS],
    "new_rows": [(None,), (KEYS[0],)],
    "insert": [(HELD.new_rows(KEYS[0]),)],
}
FIXED = {
    name: text
    for name, text in vars(statements).items()
    if name.isupper() and not name.startswith("_") and type(text) is str
}


def faults(statement):
    # The driver turns each marker into a variable.
    parsed = Linter(dialect="tsql").parse_string(statement.replace("?", "@P1"))
    return [violation.desc() for violation in parsed.violations]


@pytest.mark.parametrize("name", FIXED)
def test_a_fixed_statement_parses(name):
    assert faults(FIXED[name]) == []


@pytest.mark.parametrize("name", CALLS)
def test_a_built_statement_parses(name):
    build = getattr(statements, name)
    for arguments in CALLS[name]:
        named = dict(zip(inspect.signature(build).parameters, arguments, strict=True))
        assert faults(build(**named)) == []


def test_no_builder_is_left_unchecked():
    functions = inspect.getmembers(statements, inspect.isfunction)
    public = {name for name, _ in functions if not name.startswith("_")}
    own = {name for name in public if getattr(statements, name).__module__ == statements.__name__}
    parts = {"quoted", "qualified", "only_changes_rows", "variable", "signature", "is_outputs"}
    assert own - parts - {"readable"} == set(CALLS)
    methods = inspect.getmembers(HeldStatements, inspect.isfunction)
    held = {name for name, _ in methods if not name.startswith("_")}
    assert held - {"stored", "compared"} == set(HELD_CALLS)


@pytest.mark.parametrize("name", HELD_CALLS)
def test_a_statement_on_held_rows_parses(name):
    for arguments in HELD_CALLS[name]:
        assert faults(getattr(HELD, name)(*arguments)) == []


def test_a_signature_parses():
    assert faults(f"CREATE PROCEDURE p {statements.signature(PARAMETERS)} AS SELECT 1") == []


@pytest.mark.parametrize(
    "wrong",
    [
        "SELECT [a] FROM [t] LIMIT 5",
        "INSERT INTO [t] ([a],) SELECT 1",
        "SET IDENTITY_INSERT [t] YES",
        "EXEC sp_executesql N'SELECT 1' WITH RESULT SETS (c1 int)",
    ],
)
def test_the_parser_refuses_what_is_not_t_sql(wrong):
    assert faults(wrong)


def test_a_closing_bracket_cannot_end_a_name():
    assert statements.qualified(TableName("a]", "b].[c")) == "[a]]].[b]].[c]"


def test_times_that_the_driver_would_change_are_asked_for_as_text():
    columns = [
        server_column("seven", "datetime2", 8, 27, 7, True),
        server_column("six", "datetime2", 8, 26, 6, True),
        server_column("zoned", "datetimeoffset", 8, 26, 0, True),
        server_column("name", "varchar", 9, 0, 0, True),
    ]
    assert statements.select(TableName(None, "t"), columns, None) == (
        "SELECT CONVERT(varchar(40), [seven], 121), [six], CONVERT(varchar(40), [zoned], 121), "
        "[name] FROM [t]"
    )
    assert statements.with_result_types("EXEC p 'x'", columns) == (
        "EXEC sp_executesql N'EXEC p ''x''' WITH RESULT SETS "
        "((c1 varchar(40), c2 datetime2(6), c3 varchar(40), c4 nvarchar(9)))"
    )
    assert statements.as_derived_table("SELECT TOP 5 * FROM t ORDER BY 1", columns) is None


@pytest.mark.parametrize(
    ("script", "inside"),
    [
        ("delete from t where day = '2024-01-01'", True),
        ("TRUNCATE TABLE t", False),
        ("DELETE FROM a TRUNCATE TABLE b", False),
        ("UPDATE STATISTICS t", False),
        ("dbo.clear_out", False),
    ],
)
def test_on_synapse_only_plain_row_changes_join_the_transaction(script, inside):
    assert statements.only_changes_rows(script) is inside

"""Reading parameters by their declared types, and the names of procedures."""

import pytest

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.node import Node
from runner.errors import Failure
from runner.stores.procedures import procedure_parameters
from runner.stores.sqlserver import batches
from runner.stores.table_names import parse_procedure_name

GUID = "0f8fad5b-d9cb-469f-a165-70867728950e"


def read(value):
    return procedure_parameters(Node(value, Place("pipeline/P", ("parameters",))))


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        ("String", "it's", "it's"),
        ("String", "", ""),
        ("String", True, "True"),
        ("String", {"a": [1, "é"]}, '{"a":[1,"é"]}'),
        ("String", {"type": "SecureString", "value": "hidden"}, "hidden"),
        ("Int", " 007 ", "7"),
        ("Int32", 3.0, "3"),
        ("Int64", "9223372036854775807", "9223372036854775807"),
        ("Decimal", "12345678901234567890.1234567890", "12345678901234567890.1234567890"),
        ("Decimal", 1e-7, "0.0000001"),
        ("Double", "0.1", "0.1"),
        ("Boolean", "True", "true"),
        ("Boolean", 0, "false"),
        ("Guid", "{" + GUID.upper() + "}", GUID),
        ("Byte[]", "AP8=", "00ff"),
        ("Timespan", "1:30", "01:30:00"),
        ("datetime", "2024-03-05T14:00:00.1234567Z", "2024-03-05 14:00:00.1234567"),
        ("DateTime", "2024-03-05T00:30:00+01:00", "2024-03-04 23:30:00"),
        ("DateTime", "3/5/2024 2:00:10 PM", "2024-03-05 14:00:10"),
        ("Date", "0001-01-01", "0001-01-01 00:00:00"),
        ("DateTimeOffset", "2024-03-05", "2024-03-05 00:00:00+00:00"),
        ("DateTimeOffset", "2024-03-05T00:30:00.5-03:30", "2024-03-05 00:30:00.5-03:30"),
        ("Guid", None, None),
    ],
)
def test_a_value_is_read_exactly(kind, value, text):
    [parameter] = read({"@p": {"value": value, "type": kind}})
    assert (parameter.name, parameter.value) == ("p", text)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("Int32", "2147483648"),
        ("Int32", "1.5"),
        ("Int32", ""),
        ("Int32", True),
        ("Int64", "1_000"),
        ("Decimal", "1,5"),
        ("Decimal", "1e39"),
        ("Double", "1e999"),
        ("Single", "1e39"),
        ("Boolean", "yes"),
        ("Guid", "hunter22"),
        ("Timespan", "1.00:00:00"),
        ("DateTime", "2024-02-30"),
        ("Byte[]", "!"),
    ],
)
def test_a_value_that_its_type_cannot_hold_is_placed_and_not_quoted(kind, value):
    with pytest.raises(
        DefinitionError, match=r"\$\.parameters\.p\.value: A parameter of"
    ) as raised:
        read({"p": {"value": value, "type": kind}})
    assert "hunter22" not in str(raised.value)


def test_a_value_with_no_type_keeps_its_own():
    found = read({"a": "1", "b": 1, "c": 1.5, "d": True, "e": None, "f": {"value": "x"}})
    assert [(each.type, each.value) for each in found] == [
        ("String", "1"),
        ("Int64", "1"),
        ("Decimal", "1.5"),
        ("Boolean", "true"),
        ("String", None),
        ("String", "x"),
    ]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"a = 1; DROP TABLE t --": 1}, "not a parameter's name"),
        ({"a": {"valeu": 1}}, "must be written as"),
        ({"a": {"value": 1, "type": "Money"}}, "must be one of"),
    ],
)
def test_a_parameter_of_another_shape_is_an_error(parameters, cause):
    with pytest.raises(DefinitionError, match=cause):
        read(parameters)


def test_a_procedures_name_has_up_to_three_parts():
    assert parse_procedure_name(" [my.schema] . [a]]b] ") == ("my.schema", "a]b")
    assert parse_procedure_name("db.dbo.p") == ("db", "dbo", "p")
    assert parse_procedure_name("p; DROP TABLE t") == ("p; DROP TABLE t",)
    for wrong in ("", "a.b.c.d", "[open"):
        with pytest.raises(Failure, match="not a stored procedure's name"):
            parse_procedure_name(wrong)


@pytest.mark.parametrize(
    ("sql", "one_result", "only_reads"),
    [
        ("SELECT 'update', [delete] FROM t /* /* a */ EXEC p */ -- DROP\n;", True, True),
        (";WITH c AS (SELECT 1 AS n) SELECT n FROM c UNION ALL SELECT (SELECT 2)", True, True),
        ("UPDATE t SET a = 1 SELECT a FROM t", True, False),
        ("SELECT 1 RAISERROR('x', 16, 1)", True, False),
        ("SELECT 1 SELECT 1 / 0", False, False),
        ("SELECT 1; (SELECT 1 / 0)", False, False),
        ("IF 1 = 0 SELECT 1", False, False),
        ("dbo.load 1", False, False),
    ],
)
def test_a_batch_is_left_unread_only_if_it_is_one_select(sql, one_result, only_reads):
    assert batches.gives_one_result_at_most(sql) is one_result
    assert batches.only_reads(sql) is only_reads

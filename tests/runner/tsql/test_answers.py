import pytest

from tests.runner.tsql.table import CASES, answer


@pytest.mark.parametrize(("sql", "expected"), CASES, ids=[sql[:90] for sql, _ in CASES])
def test_it_gives_sql_servers_answer(stand_in, sql, expected):
    found = answer(stand_in, sql)
    if expected.startswith("error: "):
        assert found.startswith("error: ")
        assert expected.removeprefix("error: ") in found
    else:
        assert found == expected


def test_result_columns_keep_the_case_of_their_aliases_and_have_sql_servers_types(stand_in):
    sql = """SELECT MAX(Seen) AS NewWatermark, COUNT(*) [Row Count], SUM(Pay), name
             FROM People GROUP BY Name"""
    assert [(column.name, column.native_type) for column in stand_in.execute(sql).columns] == [
        ("NewWatermark", "datetime"),
        ("Row Count", "int"),
        ("", "numeric(38,2)"),
        ("name", "nvarchar(20)"),
    ]

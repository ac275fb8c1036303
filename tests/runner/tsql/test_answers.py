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

"""Types that travel as text take nothing that PostgreSQL would round, cut or guess at."""

import pytest

from runner.errors import Failure
from runner.stores.tables import TableName
from tests.runner.stores.support import append, content, open_store

TABLE = TableName(None, "t")


@pytest.fixture(scope="module")
def store(postgres):
    with open_store(postgres.new_database().linked_service()) as opened:
        opened.execute(
            "CREATE DOMAIN price AS numeric(5,2); CREATE DOMAIN days AS date[]; "
            "CREATE TYPE visit AS (who text, day date); CREATE TYPE pair AS (who text, n int)"
        )
        yield opened


def load(store, kind, value):
    store.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t (id int, value {kind})")
    append(store, TABLE, ["id", "value"], [("1", value), ("2", None)])
    return content(store, TABLE)[0][1]


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("date[]", "{2024-03-04,NULL,infinity}", "{03/04/2024}"),
        ("date[]", "[0:0]={2024-03-04}", '{"2024-03-04 10:00"}'),
        ("days", "{}", "{03-04-24}"),
        ("daterange", "[2024-03-04,)", "[03/04/2024,)"),
        ("daterange[]", '{empty,"[2024-03-04,2024-03-05)"}', '{"[03/04/2024,)"}'),
        ("datemultirange", "{[2024-03-04,2024-03-05)}", "{[today,)}"),
        ("tsrange", '["2024-03-04 10:00:00.123456",)', '["2024-03-04 10:00:00+02",)'),
        ("timestamp(0)[]", '{"2024-03-04 10:00:00"}', '{"2024-03-04 10:00:00.6"}'),
        ("tstzrange", "empty", '["2024-03-04 10:00:00",)'),
        ("time(1)[]", "{10:00:00.5}", "{10:00:00.55}"),
        ("timetz(0)", "10:00:00+05:30", "10:00:00.6+01"),
        ("timetz", "10:00:00.123456+01", "10:00:00"),
        ("numeric(5,2)[]", "{1.50,NaN}", "{1.505}"),
        ("numeric(5,2)[]", "{100.00}", "{1505e-3}"),
        ("price[]", "{1.50}", "{1.505}"),
        ("interval(0)", "1 day 00:00:01", "00:00:01.6"),
        ("interval(0)", "1 year", "600 ms"),
        ("interval", "00:00:00.000001", "1.05 years"),
        ("name", "n" * 63, "é" * 32),
        ('"char"', "a", "ab"),
        ("varchar(3)[]", '{"a b",abc}', '{"abc "}'),
        ("interval year", None, "1 year 3 months"),
        ("name[]", None, "{a}"),
        ("visit", None, "(Ann,03/04/2024)"),
    ],
)
def test_a_value_arrives_as_it_is_or_fails(store, kind, good, bad):
    assert load(store, kind, good) == good
    with pytest.raises(Failure, match=r"row 1: column 'value'.*cannot hold"):
        load(store, kind, bad)


@pytest.mark.parametrize(
    ("kind", "value"),
    [("pair", "(Ann,1)"), ("numeric[]", "{1.505}"), ("text[]", "{03/04/2024}"), ("point", "(1,2)")],
)
def test_a_type_that_changes_nothing_is_left_alone(store, kind, value):
    assert load(store, kind, value) == value

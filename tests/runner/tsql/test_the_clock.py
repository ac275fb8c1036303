from datetime import UTC, datetime

from factories import clock
from runner.stores.tables import TableName
from tests.runner.stores.support import append, texts


def test_the_time_is_the_clocks_in_queries_and_in_defaults_that_a_load_fills(stand_in):
    stand_in.execute("CREATE TABLE stamped (n int, at datetime2 DEFAULT SYSUTCDATETIME())")
    with clock.using(lambda: datetime(2020, 2, 29, 1, 2, 3, 4000, UTC)):
        append(stand_in, TableName(None, "stamped"), ["n"], [("1",)])
        rows = stand_in.execute("SELECT CONVERT(varchar, GETDATE(), 121), DAY(at) FROM stamped")
    assert texts(rows) == [("2020-02-29 01:02:03.003", "29")]

import pytest

from runner.browsing import opening
from studio.access.models import AuditEntry
from tests.support.documents import adopted, service


@pytest.fixture(params=["stand-in", "postgres"])
def database(request, storage, settings):
    if request.param == "stand-in":
        return storage(service("Db", "AzureSqlDatabase", connectionString="Server=s;Database=d"))
    settings.HEADRACE_LOCAL = False
    return storage(adopted(request.getfixturevalue("postgres").new_database().linked_service("Db")))


def test_sql_that_may_write_runs_only_once_that_very_text_is_confirmed(database):
    sql = "CREATE TABLE t (n int, word varchar(9)); INSERT INTO t VALUES (1, '<b>'), (2, NULL)"
    assert "Nothing has run yet" in database.post("query", sql=sql).text
    assert "Nothing has run yet" in database.post("query", sql=sql, confirmed="DELETE FROM t").text
    assert "No tables here" in database.get().text
    assert "2 rows changed" in database.post("query", sql=sql, confirmed=sql).text
    read = database.post("query", sql="SELECT * FROM t ORDER BY n")
    assert read.context["answer"].results[0].rows == [["1", "<b>"], ["2", None]]
    assert "<b>" not in read.text + database.get(table="t").text
    assert [each.table for each in database.get(filter="T").context["tables"].entries] == ["t"]
    assert AuditEntry.objects.filter(action="ran SQL").count() == 1
    assert "nowhere" in database.post("query", sql="SELECT * FROM nowhere").context["failure"]


def test_a_look_is_bounded_in_rows_and_in_time(storage, postgres, settings, monkeypatch):
    settings.HEADRACE_LOCAL = False
    database = storage(adopted(postgres.new_database().linked_service("Db")))
    many = "SELECT generate_series(1, 5000)"
    [sample] = database.post("query", sql=many, confirmed=many).context["answer"].results
    assert (len(sample.rows), sample.is_cut) == (100, True)
    monkeypatch.setattr(opening, "MOST_SECONDS", 0.2)
    slow = "SELECT pg_sleep(600)"
    assert "stopped after 0.2 seconds" in database.post("query", sql=slow, confirmed=slow).text

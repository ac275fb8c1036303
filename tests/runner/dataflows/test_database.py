import threading

import pyarrow as pa
import pytest
import sqlglot

from factories.definitions.errors import Place
from runner.cancel import CancelToken
from runner.dataflows.database import MEMORY_VARIABLE, Database
from runner.dataflows.errors import Origin, Position
from runner.errors import Cancelled, Failure
from tests.runner.dataflows.harness import source
from tests.support.world import eventually

AT = Position(Origin(Place("dataflow/F"), ""), 0)


def query(text):
    return sqlglot.parse_one(text, "duckdb")


@pytest.mark.parametrize("text", ["FROM read_text('{}')", "SET enable_external_access = true"])
def test_its_sql_cannot_reach_files(tmp_path, text):
    (tmp_path / "a").write_text("private")
    with Database(CancelToken()) as database, pytest.raises(Failure, match=r"disabled|locked"):
        database.rows(query(text.format(tmp_path / "a")), AT)


def test_names_and_values_stay_text(lab):
    name = "a\"); DROP TABLE x; --'$1"
    lab.write("o.json", '{"o": {"a\\"); DROP TABLE x; --\'$1": "\\\\\'; --"}}')
    script = (
        "source(format: 'json', container: 'c', fileName: 'o.json') ~> s\n"
        f"s derive(v = o.{{{name}}}) ~> x"
    )
    assert lab.rows(script) == [({name: "\\'; --"}, "\\'; --")]


def test_rows_beyond_the_memory_limit_go_to_disk(monkeypatch):
    monkeypatch.setenv(MEMORY_VARIABLE, "32MB")
    with Database(CancelToken()) as database:
        table = database.create(
            query("SELECT hash(n) AS h FROM range(8000000) AS t(n)"), AT, keep=True
        )
        assert database.rows(query("SELECT count(*) > 0 FROM duckdb_temporary_files()"), AT) == [
            (True,)
        ]
        assert database.rows(query(f"SELECT count(h) FROM {table}"), AT) == [(8_000_000,)]


def test_a_cancel_interrupts_a_query_that_would_never_end():
    token, begun, ended = CancelToken(), threading.Event(), threading.Event()

    def rows():
        begun.set()
        yield pa.record_batch({"n": [1]})

    def cancel():
        begun.wait(60)
        eventually(lambda: token.cancel() or ended.is_set())

    thread = threading.Thread(target=cancel)
    thread.start()
    try:
        with Database(token) as database:
            table = database.register(
                pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), rows())
            )
            with pytest.raises(Cancelled):
                database.rows(
                    query(f"SELECT sum(hash(n, m)) FROM range(1e15::BIGINT) AS t(m), {table}"), AT
                )
    finally:
        ended.set()
        thread.join()


def test_order_holds_across_many_batches(lab):
    count = 150_000
    lab.put(s="n,pad\n" + "".join(f"{n},{'x' * 40}\n" for n in range(1, count + 1)))
    script = source("s", "n as long") + (
        "s keyGenerate(output(k as long)) ~> g\ng aggregate(wrong = countIf(k != n), "
        "end = last(n)) ~> a\n"
        "a sink(store: 'cache', output: true) ~> c"
    )
    assert lab.run(script)["output"]["c"]["value"] == [{"wrong": 0, "end": count}]

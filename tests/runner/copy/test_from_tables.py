from tests.runner.copy.harness import csv, legacy, table

EVERY_TYPE = """
    CREATE TABLE a (b bool, i int8, f float8, d numeric(38,10), n numeric, s text, y bytea, g uuid,
                    day date, clock time, at timestamp, zoned timestamptz);
    CREATE TABLE b (LIKE a);
    INSERT INTO a VALUES (true, -9223372036854775808, 1e-7, 0.0000000001, 1e40, E'x,"\\\\\\r\\n',
        '\\x00ff', gen_random_uuid(), '0001-01-01', '23:59:59.5', '9999-12-31 23:59:59.999999',
        '2026-03-29 02:30+02');
    INSERT INTO a (s) VALUES (''), (NULL);
"""


def test_every_type_survives_a_file(bench):
    bench.database.run(EVERY_TYPE)
    bench.copy(table("public.a"), csv("out/"))
    assert list(bench.files("out")) == ["public.a.txt"]
    bench.copy(csv("out/"), table("b"))
    assert bench.database.run("TABLE b") == bench.database.run("TABLE a")


def test_every_type_survives_a_copy_between_tables(bench):
    bench.database.run(EVERY_TYPE)
    assert bench.copy(table("a"), table("b"))["rowsCopied"] == 3
    assert bench.database.run("TABLE b") == bench.database.run("TABLE a")


def test_only_text_is_quoted(bench):
    query = "SELECT 1 AS n, 'x' AS s, true AS b, timestamp '2024-03-05' AS at, NULL::text AS s"
    bench.copy(table(""), csv("out/q.csv"), source={"sqlReaderQuery": query})
    assert bench.files("out") == {
        "q.csv": 'n,s,b,at,s\r\n1,"x",True,2024-03-05 00:00:00.0000000,\r\n'
    }


def test_a_source_with_no_rows_still_makes_a_file(bench):
    bench.copy(table(""), csv("out/q.csv"), source={"query": "SELECT 1 AS id WHERE 1 = 0"})
    assert bench.files("out") == {"q.csv": "id\r\n"}


def test_a_structure_is_the_select_list_and_legacy_text_has_its_own_defaults(bench):
    bench.database.run(
        "CREATE TABLE a (x int, y text, z text); INSERT INTO a VALUES (1, NULL, 'z')"
    )
    bench.copy(table("a", ["Z", "y"]), legacy("out/"), version=1)
    assert bench.files("out") == {"Data.attempt.txt": "z,\\N\r\n"}


def test_the_read_does_not_wait_on_the_scripts_lock(bench):
    bench.database.run("CREATE TABLE a AS SELECT generate_series(1, 200000) AS n")
    bench.copy(
        table("a"),
        table("a"),
        source={"query": "SELECT n * 2 AS n FROM a"},
        sink={"preCopyScript": "TRUNCATE a"},
    )
    assert bench.database.run("SELECT count(*), min(n) FROM a") == [(200_000, 2)]
    assert not bench.context.intents[0]["repeatable"]


def test_types_that_adf_cannot_convert_are_named(bench):
    bench.database.run("CREATE TABLE a (x uuid); CREATE TABLE b (x int)")
    assert "'x' is Guid, which cannot become int4" in bench.fail(table("a"), table("b"))


def test_a_bad_value_is_placed_by_its_row(bench):
    bench.database.run(
        "CREATE TABLE a AS SELECT generate_series(1, 40000) x; CREATE TABLE b (x int2)"
    )
    assert "table 'a', row 32768, column 'x': '32768'" in bench.fail(table("a"), table("b"))

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.needs.sql_names import mentions


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT * FROM [dbo].[Order Lines] l JOIN db.s.t ON 1 = 1", "dbo.Order Lines, s.t"),
        ('select 1 from a, b as x, "c d" y where 1 = 1', "a, b, c d"),
        ("WITH c AS (SELECT 1 FROM a), d AS (SELECT 1 FROM c) SELECT * FROM d", "a"),
        ("UPDATE x SET n = 1 FROM dbo.a AS x WITH (NOLOCK)", "dbo.a"),
        ("MERGE a t USING b s ON 1 = 1 WHEN MATCHED THEN UPDATE SET n = 1;", "a, b"),
        ("TRUNCATE TABLE a; DELETE b; DELETE FROM c; INSERT INTO d (n) VALUES (1)", "a, b, c, d"),
        ("SELECT 'FROM a' -- FROM b\n /* FROM c */ FROM #d, @e, sys.objects", ""),
        ("SELECT EXTRACT(year FROM n), 1 IS DISTINCT FROM m FROM openjson(@j)", ""),
        ("IF OBJECT_ID(N'dbo.a') IS NOT NULL TRUNCATE TABLE dbo.a", ""),
        ("FETCH NEXT FROM cursor_name INTO @n", ""),
        ("EXEC @r = s.p 1; EXECUTE q; EXEC (@sql); EXEC sp_executesql @sql", "s.p, q"),
        ("SELECT 1 AS n INTO a FROM b", "+a, b"),
        ("CREATE OR ALTER VIEW v AS SELECT 1; CREATE TABLE IF NOT EXISTS s.t (n int)", "+v, +s.t"),
    ],
)
def test_it_finds_what_sql_names(sql, expected):
    assert ", ".join("+" * each.is_created + str(each.name) for each in mentions(sql)) == expected


WORDS = [
    "FROM",
    "CREATE",
    "TABLE",
    "IF",
    "EXEC",
    "WITH",
    "AS",
    "OBJECT_ID",
    "N''",
    "[]",
    *"a,.()=['",
]


@given(st.lists(st.sampled_from(WORDS), max_size=9))
def test_broken_sql_gives_places_inside_it(words):
    sql = " ".join(words)
    assert all(0 <= each.at < len(sql) for each in mentions(sql))

import pytest

from tests.runner.dataflows.harness import source
from tests.support.documents import adopted

CHANGES = source("s", "id as integer, name as string, op as string") + (
    "s alterRow(deleteIf(op == 'd'), updateIf(op == 'u'), upsertIf(op == 'm')) ~> a\n"
)
ALL = "deletable: true, updateable: true, upsertable: true, keys: ['id']"
BEFORE = [(1, "one"), (2, "two"), (3, "three")]


def sink(options="", name="o", mapping="mapColumn(id, name)"):
    listed = filter(None, ["format: 'table', tableName: 't'", options, mapping])
    return f"a sink({', '.join(listed)}) ~> {name}\n"


@pytest.fixture(params=["stand-in", "postgres"])
def db(request, lab):
    if request.param == "postgres":
        database = request.getfixturevalue("postgres").new_database()
        files = {"type": "FileServer", "typeProperties": {"host": str(lab.lake.parent)}}
        lab.local = None
        lab.resources = [
            adopted({"name": "Lake", "properties": files}),
            adopted(database.linked_service("Db")),
        ]
    lab.sql("CREATE TABLE t (id int PRIMARY KEY, name varchar(5))")
    lab.sql("INSERT INTO t VALUES (1, 'one'), (2, 'two'), (3, 'three')")
    return lab


def rows(lab):
    return lab.sql("SELECT id, name FROM t ORDER BY id")


def test_rows_are_deleted_updated_upserted_and_inserted(db):
    db.put(s="id,name,op\n1,new,i\n1,,d\n2,TWO,u\n2,TWO,u\n9,none,u\n3,THREE,m\n4,four,m\n")
    assert db.run(CHANGES + sink(ALL))["metrics"]["o"]["rowsWritten"] == 5
    assert rows(db) == [(1, "new"), (2, "TWO"), (3, "THREE"), (4, "four")]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("1,,d\n4,too long,i", "'too long' cannot go into 'name'"),
        ("1,,d\n2,a,u\n2,b,u", "several different rows update the key (id = '2')"),
        ("1,,d\n2,again,i", "uplicate"),
    ],
)
def test_a_failure_leaves_the_table_as_it_was(db, lines, said):
    db.put(s=f"id,name,op\n{lines}\n")
    assert said in db.fail(CHANGES + sink(ALL))
    assert rows(db) == BEFORE


@pytest.mark.parametrize("action", ["truncate", "recreate"])
def test_a_flow_can_replace_the_table_that_it_reads(db, action):
    script = (
        "source(format: 'query', query: 'SELECT id, name FROM t') ~> s\ns filter(id > 2) ~> a\n"
    )
    db.run(script + sink(f"{action}: true"))
    assert rows(db) == BEFORE[2:]


def test_rows_that_the_sink_does_not_allow_are_counted(db):
    db.put(s="id,name,op\n1,ONE,u\n7,x,i\n")
    db.run(CHANGES + sink("insertable: false, updateable: true, keys: ['id']"))
    assert "1 rows to insert were left out" in db.warnings
    assert rows(db) == [(1, "ONE"), *BEFORE[1:]]


def test_a_lost_commit_is_settled_or_called_unknown(db):
    db.put(s="id,name,op\n7,x,i\n")
    first = db.run(CHANGES + sink())
    [intent] = db.context.intents
    again = db.attempt(CHANGES + sink(), unsettled=intent)
    if db.local:
        assert (again.error["errorCode"], again.may_retry) == ("CommitOutcomeUnknown", False)
    else:
        assert (
            again.output["runStatus"]["metrics"]["o"]["rowsWritten"]
            == first["metrics"]["o"]["rowsWritten"]
        )
    assert len(rows(db)) == 4


def test_a_failure_names_the_sinks_that_were_written(db):
    db.put(s="id,name,op\n7,x,i\n")
    outcome = db.attempt(CHANGES + sink("saveOrder: 2", "late") + sink("saveOrder: 1", "early"))
    assert outcome.error["message"].endswith("These sinks were already written: early.")
    assert not outcome.may_retry


def test_a_missing_table_is_made_and_spare_digits_are_rounded(lab):
    lab.put(s="d\n2.00\n")
    script = (
        source("s", "d as decimal(5,2)")
        + "s derive(d = d / 3, f = 2 / 3, at = toTimestamp('2024-01-01 00:00:00.002')) ~> a\n"
    )
    lab.run(script + sink(mapping=""))
    assert lab.sql("SELECT d FROM t") == [("0.666667",)]
    lab.sql("DROP TABLE t; CREATE TABLE t (d decimal(5,2), f decimal(5,2), at datetime)")
    lab.run(script + sink(mapping=""))
    assert "1 values were rounded to fit 'd'" in lab.warnings
    assert lab.sql("SELECT * FROM t") == [("0.67", "0.67", "2024-01-01T00:00:00.003")]


def test_an_identity_key_can_be_left_to_the_table(lab):
    lab.sql(
        "CREATE TABLE t (id int IDENTITY PRIMARY KEY, name varchar(5)); "
        "INSERT INTO t (name) VALUES ('one')"
    )
    lab.put(s="id,name,op\n1,ONE,m\n50,two,m\n")
    lab.run(CHANGES + sink(f"{ALL}, skipKeyWrites: true"))
    assert rows(lab) == [(1, "ONE"), (2, "two")]


def test_a_sink_that_could_take_no_row_is_an_error(lab):
    lab.put(s="id,name\n1,a\n")
    script = source("s") + "s filter(true) ~> a\n"
    assert "alterRow" in lab.fail(
        script + sink("insertable: false, upsertable: true, keys: ['id']")
    )


def test_a_value_that_is_never_written_need_not_fit(db):
    db.sql("DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, name varchar(5) NOT NULL)")
    db.sql("INSERT INTO t VALUES (1, 'one'), (2, 'two'), (3, 'three')")
    db.put(s="id,name,op\n1,,d\n2,TWO,u\n3,too long,d\n")
    db.run(CHANGES + sink(ALL))
    assert rows(db) == [(2, "TWO")]


def test_each_upsert_with_no_key_is_a_new_row(db):
    identity = "IDENTITY" if db.local else "GENERATED BY DEFAULT AS IDENTITY"
    db.sql(f"DROP TABLE t; CREATE TABLE t (id int {identity} PRIMARY KEY, name varchar(5))")
    db.sql("INSERT INTO t (name) VALUES ('one')")
    db.put(s="id,name,op\n,x,m\n1,ONE,m\n,x,m\n,y,i\n")
    db.run(CHANGES + sink(f"{ALL}, skipKeyWrites: true"))
    assert rows(db) == [(1, "ONE"), (2, "x"), (3, "x"), (4, "y")]


def test_updates_that_match_no_row_are_counted(db):
    db.put(s="id,name,op\n1,ONE,u\n8,x,u\n9,x,u\n")
    db.run(CHANGES + sink(ALL))
    assert "2 rows to update matched no row" in db.warnings


def test_options_that_change_no_result_are_taken(lab):
    lab.put(s="id,name,op\n1,a,i\n")
    idle = "stageInsert: true, outputRejectedData: true, rejectedData_container: 'e'"
    lab.run(CHANGES + sink(f"{idle}, errorHandlingOption: 'stopOnFirstError'"))
    assert rows(lab) == [(1, "a")]
    [problem] = lab.problems(CHANGES + sink(f"{idle}, errorHandlingOption: 'allErrors'"))
    assert "errorHandlingOption: 'allErrors'" in problem

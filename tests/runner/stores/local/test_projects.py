"""A folder of scripts, or a database project, builds whatever the order of its files."""

import pytest

from runner.errors import Failure
from runner.stores.tables import TableName
from tests.runner.stores.support import texts

OLDER = r"""<Project xmlns="http://schemas.microsoft.com/developer/msbuild/2003"><ItemGroup>
<Build Include="TABLES\t.sql" /><PostDeploy Include="Deploy\post.sql" />
<SqlCmdVariable Include="Stage"><DefaultValue>test</DefaultValue></SqlCmdVariable>
</ItemGroup></Project>"""
SDK = r"""<Project><Sdk Name="Microsoft.Build.Sql" /><ItemGroup>
<PostDeploy Include="Deploy/post.sql" /><Build Remove="Deploy\**\*.sql;scratch.sql" />
<SqlCmdVariable Include="Stage"><DefaultValue>test</DefaultValue></SqlCmdVariable>
</ItemGroup></Project>"""


def built(factory, files):
    for name, text in files.items():
        factory.fixture(f"sql/hr/{name}", text)
    return factory.database()


def test_each_script_waits_for_what_it_needs_and_nothing_runs_twice(factory):
    store = built(
        factory,
        {
            "a_child_rows.sql": "INSERT s.child VALUES (1, 1) EXEC s.bump",
            "b_view.sql": "CREATE VIEW s.v AS SELECT id AS RowId, n FROM s.parent",
            "c.sql": "CREATE TABLE s.child (id int PRIMARY KEY, p int REFERENCES s.parent (id))",
            "d.sql": "CREATE TABLE s.parent (id int PRIMARY KEY, n int, c int REFERENCES s.child)",
            "e_parent_rows.sql": "INSERT s.parent VALUES (1, 0, NULL)",
            "f.sql": "CREATE PROC s.bump AS UPDATE s.parent SET n += 1",
            "g.sql": "CREATE PROC s.unrunnable AS DBCC CHECKDB",
            "h.sql": "CREATE SCHEMA s\nGO\nCREATE ROLE r\nGRANT SELECT, INSERT ON SCHEMA::s TO r",
        },
    )
    with store.read(TableName("s", "v")) as rows:
        assert texts(rows) == [("1", "1")]
    assert [each.table for each in store.tables()] == ["child", "parent", "v"]
    with pytest.raises(Failure, match="DBCC CHECKDB"):
        store.call_procedure("s.unrunnable", [])


@pytest.mark.parametrize(
    "drop", ["DROP TABLE IF EXISTS t", "BEGIN TRY DROP TABLE t END TRY BEGIN CATCH END CATCH"]
)
def test_a_script_that_drops_what_is_not_there_yet_is_not_moved(factory, drop):
    files = {"1.sql": drop, "2.sql": "CREATE TABLE t (n int)"}
    assert built(factory, files).count(TableName(None, "t")) == 0


def test_what_no_script_makes_is_named_with_its_place(factory):
    with pytest.raises(Failure, match=r"a\.sql, line 2: Invalid object name 'u'"):
        built(factory, {"a.sql": "\nINSERT u VALUES (1)", "b.sql": "CREATE TABLE t (n int)"}).test()


@pytest.mark.parametrize("project", [OLDER, SDK], ids=["older", "sdk"])
def test_a_project_builds_its_objects_and_then_runs_its_post_deployment_script(factory, project):
    files = {
        "hr.sqlproj": project,
        "Tables/t.sql": "CREATE TABLE t (s varchar(9))",
        "Deploy/post.sql": '/*\n:r .\\example.sql\n*/\r\n:setvar N "1"\r\n:r .\\Data\\ROWS.sql\r\n',
        "Deploy/Data/rows.sql": "INSERT t VALUES ('$(Stage)$(N)')",
        "scratch.sql": "Not part of it.",
        "obj/Debug/t.sql": "Nor this.",
    }
    assert texts(built(factory, files).execute("SELECT s FROM t")) == [("test1",)]


def test_a_fault_in_an_included_script_names_that_script(factory):
    with pytest.raises(Failure, match=r"b\.sql, line 2: Divide by zero"):
        built(factory, {"a.sql": "\n\n:r b.sql", "b.sql": "\nPRINT 1 / 0"}).test()


@pytest.mark.parametrize(("name", "cause"), [("../other.sql", "not among"), ("a.sql", "itself")])
def test_an_include_reaches_only_the_other_scripts_of_its_fixture(factory, name, cause):
    factory.fixture("sql/other.sql", "PRINT 1")
    with pytest.raises(Failure, match=cause):
        built(factory, {"a.sql": f":r {name}"}).test()

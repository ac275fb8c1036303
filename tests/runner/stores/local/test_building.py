import pytest

from runner.errors import Failure
from runner.stores.local.workspace import reset
from runner.stores.tables import TableName
from tests.runner.stores.support import texts

FROM_SSMS = """\
USE [HumanResources]
GO
/****** Object:  Schema [staff] ******/
CREATE SCHEMA [staff]
GO
SET ANSI_NULLS ON
GO
SET QUOTED_IDENTIFIER ON
GO
CREATE TABLE [staff].[Emp](
	[ID] [int] IDENTITY(5,2) NOT FOR REPLICATION NOT NULL,
	[Name] [nvarchar](50) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
	[Note] [nvarchar](max) NULL,
	[Pay] [decimal](9, 2) NULL,
	[Boss] [int] NULL,
 CONSTRAINT [PK_Emp] PRIMARY KEY CLUSTERED
(
	[ID] ASC
)WITH (PAD_INDEX = OFF, IGNORE_DUP_KEY = OFF, ALLOW_ROW_LOCKS = ON) ON [PRIMARY]
) ON [PRIMARY] TEXTIMAGE_ON [PRIMARY]
GO
SET IDENTITY_INSERT [staff].[Emp] ON
INSERT [staff].[Emp] ([ID], [Name], [Pay]) VALUES (7, N'Åse', CAST(1.50 AS Decimal(9, 2)))
SET IDENTITY_INSERT [staff].[Emp] OFF
go -- done
CREATE NONCLUSTERED INDEX [IX] ON [staff].[Emp] ([Name] DESC) INCLUDE([Pay]) ON [PRIMARY]
GO
ALTER TABLE [staff].[Emp] ADD  CONSTRAINT [DF_Pay]  DEFAULT ((0)) FOR [Pay]
GO
ALTER TABLE [staff].[Emp]  WITH CHECK ADD  CONSTRAINT [FK_Boss] FOREIGN KEY([Boss])
REFERENCES [staff].[Emp] ([ID])
GO
ALTER TABLE [staff].[Emp] CHECK CONSTRAINT [FK_Boss]
GO
EXEC sys.sp_addextendedproperty @name=N'MS_Description', @value=N'People' , @level0type=N'SCHEMA'
GO
INSERT HumanResources.staff.Emp (Name) VALUES (N'GO')
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_builds_as_ssms_saves_it(factory, encoding):
    factory.fixture("sql/HR.sql", FROM_SSMS.replace("\n", "\r\n").encode(encoding))
    store = factory.database("hr")
    assert store.stand_in == "sql/HR"
    rows = texts(store.execute("SELECT ID, Name, Pay FROM staff.emp ORDER BY ID"))
    assert rows == [("7", "Åse", "1.50"), ("9", "GO", "0.00")]
    described = store.describe(TableName("STAFF", "emp"))
    assert [(c.native_type, c.nullable, c.generated) for c in described[:4]] == [
        ("int", False, True),
        ("nvarchar(50)", False, False),
        ("nvarchar(max)", True, False),
        ("decimal(9,2)", True, True),
    ]


def test_a_folder_of_scripts_runs_in_the_order_of_their_numbers(factory):
    factory.fixture("sql/hr/10_rows.SQL", "INSERT t VALUES (1)")
    factory.fixture("sql/hr/2_tables/t.sql", "CREATE TABLE t (n int)")
    factory.fixture("sql/hr/README.md", "Not SQL.")
    assert factory.database().count(TableName(None, "t")) == 1


def test_with_no_script_it_starts_empty_and_says_what_to_add(factory):
    assert factory.database().tables() == []
    with pytest.raises(Failure, match=r"Invalid object name 'emp'.*add .*hr\.sql"):
        factory.database().describe(TableName(None, "emp"))


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (b"INSERT t VALUES ('long')", "would be truncated"),
        (b"INSERT t VALUES ('a',)", "Incorrect syntax"),
        (b"INSERT t VALUES ('a", "not closed"),
        (b"CREATE ASSEMBLY a FROM 0x00", "CREATE ASSEMBLY"),
        (b"INSERT t VALUES ('\xe9')", "Save it as UTF-8"),
    ],
)
def test_a_fault_names_its_file_and_line_and_leaves_no_database(factory, rest, cause):
    start = (
        b"CREATE TABLE t (s varchar(1))\r\nINSERT t VALUES ('a')\r\nGO\r\nINSERT t VALUES ('b')\r\n"
    )
    factory.fixture("sql/hr.sql", start + rest)
    with pytest.raises(Failure, match=rf"hr\.sql, line 5: .*{cause}"):
        factory.database().test()
    factory.fixture("sql/hr.sql", start)
    assert factory.database().count(TableName(None, "t")) == 2
    assert factory.warnings == []


def test_a_changed_script_prompts_for_a_reset_and_destroys_nothing(factory):
    factory.fixture("sql/hr.sql", "CREATE TABLE t (n int)\n")
    factory.database().execute("INSERT t VALUES (1)")
    factory.fixture("sql/hr.sql", "CREATE TABLE t (n int)\r\n")
    factory.database().test()
    assert factory.warnings == []
    factory.fixture("sql/hr.sql", "CREATE TABLE other (n int)")
    assert factory.database().count(TableName(None, "t")) == 1
    [warning] = factory.warnings
    assert "headrace local reset" in warning
    reset(factory.local)
    assert factory.database().tables() == [TableName("dbo", "other")]
    assert factory.warnings == [warning]


def test_two_fixtures_for_one_database_are_refused(factory):
    factory.fixture("sql/hr.sql", "")
    factory.fixture("sql/HR/a.sql", "")
    with pytest.raises(Failure, match="Keep one"):
        factory.database()


def test_among_many_rows_of_data_a_fault_has_its_own_line(factory):
    rows = [f"INSERT t VALUES ({300 if number == 1234 else 1})" for number in range(2, 1500)]
    store = factory.database()
    with pytest.raises(Failure, match=r"at line 1234 .*overflow"):
        store.execute("\n".join(["CREATE TABLE t (n tinyint)", *rows]))
    assert store.count(TableName(None, "t")) == 1232

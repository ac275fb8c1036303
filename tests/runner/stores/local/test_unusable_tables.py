"""A table that the stand-in cannot hold fails when it is used, and all the others build."""

import pytest

from runner.errors import Failure
from runner.stores.tables import TableName
from tests.runner.stores.support import texts

PROJECT = {
    "a_people.sql": """
        CREATE TABLE people (id int PRIMARY KEY, name dbo.Name, nick [Name] NULL, note Note)
        INSERT people (id, name) VALUES (1, N'Ada')""",
    "b_orders.sql": """
        CREATE TABLE orders (id int PRIMARY KEY, document int)
        CREATE TABLE lines (id int REFERENCES orders)
        ALTER TABLE orders ADD FOREIGN KEY (document) REFERENCES documents (id)""",
    "documents.sql": """
        CREATE TABLE documents (id int IDENTITY PRIMARY KEY, body xml (CONTENT s.c)) ON [PRIMARY]
        GO
        CREATE PRIMARY XML INDEX x ON documents (body)
        CREATE XML INDEX y ON documents (body) USING XML INDEX x FOR PATH
        CREATE INDEX i ON documents (id)
        SET IDENTITY_INSERT documents ON
        INSERT documents (id, body) VALUES (1, '<a/>')
        INSERT documents (id, body) VALUES (2, '<b/>')
        SET IDENTITY_INSERT documents OFF""",
    "others.sql": """
        CREATE TABLE stamped (id int, version rowversion)
        CREATE TABLE sounds (name varchar(9), sound AS SOUNDEX(name))
        CREATE TABLE kept (id int) WITH (SYSTEM_VERSIONING = ON (HISTORY_TABLE = dbo.old))
        CREATE TABLE copied (id int)
        INSERT copied SELECT id FROM documents""",
    "plumbing.sql": """
        CREATE XML SCHEMA COLLECTION c AS N'<a/>'
        CREATE FULLTEXT CATALOG words WITH ACCENT_SENSITIVITY = ON AS DEFAULT
        CREATE PARTITION FUNCTION years (int) AS RANGE LEFT FOR VALUES (2024, 2025)
        CREATE EXTERNAL DATA SOURCE lake WITH (LOCATION = 'abfss://in')
        CREATE EXTERNAL TABLE outside (id int) WITH (LOCATION = 'a', DATA_SOURCE = lake)
        ALTER AUTHORIZATION ON OBJECT::people TO SCHEMA OWNER
        ALTER TABLE people ENABLE CHANGE_TRACKING WITH (TRACK_COLUMNS_UPDATED = OFF)""",
    "types.sql": """
        CREATE TYPE [dbo].[Name] FROM nvarchar(5) NOT NULL;
        CREATE TYPE Note FROM varchar(max)""",
}


@pytest.fixture
def store(factory):
    for name, text in PROJECT.items():
        factory.fixture(f"sql/hr/{name}", text)
    with factory.database() as opened:
        yield opened


def test_a_column_of_an_alias_type_is_of_its_base_type(store):
    columns = store.describe(TableName(None, "people"))[1:]
    assert [(each.native_type, each.nullable) for each in columns] == [
        ("nvarchar(5)", False),
        ("nvarchar(5)", True),
        ("varchar(max)", True),
    ]
    assert texts(store.execute("SELECT name FROM people")) == [("Ada",)]
    with pytest.raises(Failure, match=r"cannot run a variable of the alias type dbo\.Name"):
        store.execute("DECLARE @name dbo.Name")


def test_each_use_of_such_a_table_says_why_it_is_refused(store):
    reasons = {
        "documents": "the data type xml",
        "stamped": "the data type rowversion",
        "sounds": "the function SOUNDEX",
        "kept": "the option SYSTEM_VERSIONING",
        "outside": "external tables",
        "copied": "dbo.documents could not be built",
        "orders": "dbo.documents could not be built",
        "lines": "dbo.orders could not be built",
    }
    for table, reason in reasons.items():
        refused = f"The table dbo.{table} could not be built from its script.*{reason}"
        with pytest.raises(Failure, match=refused):
            store.describe(TableName(None, table))
        with pytest.raises(Failure, match=refused):
            store.execute(f"BEGIN TRY DELETE {table} END TRY BEGIN CATCH END CATCH")
    with pytest.raises(Failure, match="xml"), store.load(TableName(None, "documents"), None):
        pass


def test_it_is_listed_and_can_be_replaced(store):
    listed = "SELECT COUNT(*), COUNT(OBJECT_ID('stamped', 'U')) FROM INFORMATION_SCHEMA.TABLES"
    assert texts(store.execute(listed)) == [("9", "9")]
    store.execute("DROP TABLE IF EXISTS stamped; CREATE TABLE stamped (id int)")
    assert store.count(TableName(None, "stamped")) == 0


def test_outside_a_fixture_it_is_refused_at_once(store):
    with pytest.raises(Failure, match="cannot run the data type xml"):
        store.execute("CREATE TABLE later (body xml)")


def test_a_misspelt_type_still_fails_the_build(factory):
    factory.fixture("sql/hr.sql", "CREATE TABLE t (n itn)")
    with pytest.raises(Failure, match="line 1: Cannot find data type itn"):
        factory.database().test()

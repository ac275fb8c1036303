"""A store joins a suite by a fixture that describes it, and that fixture's name in a list."""

import secrets
from contextlib import ExitStack
from dataclasses import dataclass, field

import pytest

from runner.stores.base import LocalFolders
from runner.stores.tables import TableName
from tests.runner.stores.support import open_store, service

FILE_STORES = ["file_system", "blob", "local_storage"]
TABLE_STORES = ["postgresql", "tds_server", "local_tsql", "local_postgres"]


@dataclass
class Subject:
    document: dict
    local: LocalFolders | None = None
    dialect: str = ""
    """For a table store: `tsql` or `postgres`."""
    folder: str = "files"
    """For a file store: a folder that is the test's own."""
    cleanup: ExitStack = field(default_factory=ExitStack)

    def open(self, cancel=None):
        return self.cleanup.enter_context(
            open_store(self.document, cancel=cancel, local=self.local)
        )

    def create(self, columns, name=""):
        """Make a table whose name no other test uses."""
        table = TableName(None, f"t{secrets.token_hex(4)}{name}")
        self.open().execute(f"CREATE TABLE {self.quote(table.table)} ({columns})")
        self.cleanup.callback(self.open().execute, f"DROP TABLE {self.quote(table.table)}")
        return table

    def quote(self, name):
        return self.pick(
            tsql="[" + name.replace("]", "]]") + "]", postgres='"' + name.replace('"', '""') + '"'
        )

    def pick(self, **by_dialect):
        return by_dialect[self.dialect]


@pytest.fixture
def file_system(tmp_path):
    return Subject(service("FileServer", host=str(tmp_path)))


@pytest.fixture
def blob(azurite):
    return Subject(azurite.linked_service(), folder=azurite.new_container())


@pytest.fixture(scope="session")
def _suite_database(postgres):
    return postgres.new_database()


@pytest.fixture
def postgresql(_suite_database):
    return Subject(_suite_database.linked_service(), dialect="postgres")


@pytest.fixture
def tds_server(sql_server):
    return Subject(sql_server, dialect="tsql")


@pytest.fixture
def local_storage(tmp_path):
    return Subject(service("AzureBlobStorage"), LocalFolders.under(tmp_path))


@pytest.fixture
def local_tsql(tmp_path):
    return Subject(service("AzureSqlDatabase"), LocalFolders.under(tmp_path), "tsql")


@pytest.fixture
def local_postgres(tmp_path):
    return Subject(service("PostgreSqlV2"), LocalFolders.under(tmp_path), "postgres")


def _subject(request):
    subject = request.getfixturevalue(request.param)
    with subject.cleanup:
        yield subject


@pytest.fixture(params=FILE_STORES)
def files(request):
    yield from _subject(request)


@pytest.fixture(params=TABLE_STORES)
def tables(request):
    yield from _subject(request)

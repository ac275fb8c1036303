"""A store joins a suite by a fixture that describes it, and that fixture's name in a list."""

import json
import secrets
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

import pytest

from runner.stores.base import LocalFolders
from runner.stores.tables import TableName
from tests.runner.stores.support import data_lake_on, open_store, service
from tests.support.web import reply

FILE_STORES = ["file_system", "blob", "data_lake", "azure_files", "local_storage", "local_share"]
RECORD_STORES = ["rest", "local_rest"]
# As in ADF, only these make tables and upsert.
KEYED_STORES = ["postgresql", "tds_server", "local_tsql", "local_postgres"]
TABLE_STORES = [*KEYED_STORES, "mysql", "odbc"]


@dataclass
class Subject:
    document: dict
    local: LocalFolders | None = None
    dialect: str = ""
    """For a table store: `tsql`, `postgres`, `mysql`, or `odbc` on PostgreSQL."""
    folder: str = "files"
    """For a file store: a folder that is the test's own."""
    supply: Callable | None = None
    """For a record store: gives a collection its pages, as JSON text."""
    received: Callable | None = None
    """For a record store: the documents that were written to a collection."""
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
            mysql="`" + name.replace("`", "``") + "`",
            tsql="[" + name.replace("]", "]]") + "]",
            postgres='"' + name.replace('"', '""') + '"',
        )

    def pick(self, **by_dialect):
        """PostgreSQL's serves a dialect that has none of its own."""
        return by_dialect[self.dialect if self.dialect in by_dialect else "postgres"]

    @property
    def is_dbapi(self):
        return self.dialect in ("mysql", "odbc")


@pytest.fixture
def file_system(tmp_path):
    return Subject(service("FileServer", host=str(tmp_path)))


@pytest.fixture
def blob(azurite):
    return Subject(azurite.linked_service(), folder=azurite.new_container())


@pytest.fixture
def data_lake(azurite):
    return Subject(data_lake_on(azurite), folder=azurite.new_container())


@pytest.fixture
def azure_files(file_share):
    return Subject(service("AzureFileStorage", **file_share.settings()))


@pytest.fixture
def local_share(tmp_path):
    return Subject(service("AzureFileStorage", fileShare="share"), LocalFolders.under(tmp_path))


@pytest.fixture(scope="session")
def _suite_database(postgres):
    return postgres.new_database()


@pytest.fixture
def postgresql(_suite_database):
    return Subject(_suite_database.linked_service(), dialect="postgres")


@pytest.fixture
def mysql(mysql_service):
    return Subject(mysql_service, dialect="mysql")


@pytest.fixture
def odbc(odbc_service):
    return Subject(odbc_service, dialect="odbc")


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


@pytest.fixture
def rest(web):
    server = web.serve()
    server.otherwise = reply(201)

    def supply(name, *pages):
        for at, page in enumerate(pages):
            onward = {"Link": f"<{name}{at + 1}>; rel=next"} if at + 1 < len(pages) else {}
            server.on(f"/{name}{at or ''}", reply(200, page, **onward))

    def received(name):
        return [each for got in server.received if got.target == f"/{name}" for each in got.json]

    server.on("/absent", reply(404))
    return Subject(service("RestService", url=server.url), supply=supply, received=received)


@pytest.fixture
def local_rest(tmp_path):
    folder = tmp_path / "local/http/api.test"
    folder.mkdir(parents=True)

    def supply(name, *pages):
        for at, page in enumerate(pages):
            (folder / f"{name}{at or ''}").write_text(page, "utf-8")
            if at + 1 < len(pages):
                (folder / f"{name}{at or ''}.headers").write_text(
                    f"Link: <{name}{at + 1}>; rel=next"
                )

    def received(name):
        files = (tmp_path / ".headrace/records/Subject").glob(f"{name}.jsonl")
        return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]

    document = service("RestService", url="https://api.test")
    return Subject(document, LocalFolders.under(tmp_path), supply=supply, received=received)


def _subject(request):
    subject = request.getfixturevalue(request.param)
    with subject.cleanup:
        yield subject


@pytest.fixture(params=FILE_STORES)
def files(request):
    yield from _subject(request)


@pytest.fixture(params=RECORD_STORES)
def records(request):
    yield from _subject(request)


@pytest.fixture(params=KEYED_STORES)
def keyed_tables(request):
    yield from _subject(request)


@pytest.fixture(params=TABLE_STORES)
def tables(request):
    yield from _subject(request)

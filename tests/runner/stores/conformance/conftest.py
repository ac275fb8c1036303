"""A store joins a suite by a fixture that describes it, and that fixture's name in a list."""

import json
import secrets
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import pytest

from runner.outbound.permissions import Permissions
from runner.stores.base import LocalFolders
from runner.stores.tables import TableName
from tests.runner.stores.support import data_lake_on, open_store, put, service, settings_of
from tests.support import file_stores
from tests.support.web import reply
from tests.support.webhdfs import MockGen1, MockHdfs

FILE_SINKS = [
    *("file_system", "blob", "data_lake", "azure_files", "local_storage", "local_share"),
    *("sftp", "smb", "s3", "gen1"),
]
FILE_STORES = [
    *FILE_SINKS,
    "ftp",
    "ftps",
    "hdfs",
    pytest.param("real_hdfs", marks=pytest.mark.slow),
]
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
    seed: Callable | None = None
    """For a file store that is only a source: makes a file by another way."""
    permissions: Permissions | None = None
    decodes_twice: bool = False
    """Hadoop 2.7 cannot read or write a name that holds an escape such as %25."""
    cleanup: ExitStack = field(default_factory=ExitStack)

    def open(self, cancel=None):
        return self.cleanup.enter_context(
            open_store(self.document, cancel=cancel, local=self.local, permissions=self.permissions)
        )

    def put(self, path, data=b"data"):
        (self.seed or self._writer)(path, data)

    @cached_property
    def _writer(self):
        return partial(put, self.open())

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
def blob(request):
    if real := _real("BLOB", "AzureBlobStorage"):
        return real
    azurite = request.getfixturevalue("azurite")
    return Subject(azurite.linked_service(), folder=azurite.new_container())


@pytest.fixture
def data_lake(request):
    if real := _real("GEN2", "AzureBlobFS"):
        return real
    azurite = request.getfixturevalue("azurite")
    return Subject(data_lake_on(azurite), folder=azurite.new_container())


@pytest.fixture
def azure_files(file_share):
    mock = Subject(service("AzureFileStorage", **file_share.settings()))
    return _real("AZURE_FILES", "AzureFileStorage") or mock


def _real(name, type_name):
    found = file_stores.real_server(name)
    return found and Subject(service(type_name, **found[0]), folder=found[1])


def _on(server, type_name):
    permissions = Permissions(ca_file=server.ca_file)
    document = service(type_name, **server.properties)
    return Subject(document, folder=file_stores.new_name(), permissions=permissions)


def _on_ftp(server):
    return replace(_on(server, "FtpServer"), seed=partial(file_stores.put_on_disk, server))


@pytest.fixture
def sftp(request):
    return _real("SFTP", "Sftp") or _on(request.getfixturevalue("openssh"), "Sftp")


@pytest.fixture
def smb(request):
    return _real("SMB", "FileServer") or _on(request.getfixturevalue("samba"), "FileServer")


@pytest.fixture
def ftp(request):
    if real := _real("FTP", "FtpServer"):
        target = settings_of(real.document).target()
        return replace(real, seed=partial(file_stores.put_by_ftp, target))
    return _on_ftp(request.getfixturevalue("pyftpdlib"))


@pytest.fixture
def ftps(vsftpd):
    return _on_ftp(vsftpd)


@pytest.fixture
def s3(request):
    if real := _real("S3", "AmazonS3"):
        return real
    moto = request.getfixturevalue("moto")
    return Subject(service("AmazonS3", **moto.properties), folder=f"{moto.new_bucket()}/files")


@pytest.fixture
def gen1(request):
    if real := _real("GEN1", "AzureDataLakeStore"):
        return real
    lake, azure = MockGen1(request.getfixturevalue("web")), request.getfixturevalue("azure")
    permissions = replace(azure.permissions, token_hosts=("127.0.0.1",))
    return Subject(
        service("AzureDataLakeStore", dataLakeStoreUri=lake.url), permissions=permissions
    )


@pytest.fixture
def hdfs(web):
    cluster = MockHdfs(web)
    return Subject(service("Hdfs", url=cluster.url), seed=cluster.put)


@pytest.fixture
def real_hdfs(request):
    properties, folder = file_stores.real_server("HDFS") or (
        {"url": request.getfixturevalue("hadoop"), "userName": "me"},
        file_stores.new_name(),
    )
    seed = partial(file_stores.put_by_webhdfs, properties)
    return Subject(service("Hdfs", **properties), folder=folder, seed=seed, decodes_twice=True)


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


@pytest.fixture(params=FILE_SINKS)
def sinks(request):
    yield from _subject(request)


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

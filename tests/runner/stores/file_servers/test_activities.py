"""Definitions of both versions, on the servers and on their stand-ins."""

import json

import pytest

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Definitions, Kind
from factories.definitions.views import Dataset
from runner.browsing.samples import sample_of
from runner.catalog import CATALOG
from runner.copy.datasets.base import resolve
from runner.stores.base import FileAccess, LocalFolders
from runner.stores.opening import Connector
from tests.runner.copy.harness import Bench, binary, csv
from tests.support import documents, readiness
from tests.support.file_stores import put_on_disk
from tests.support.webhdfs import MockHdfs

ROWS = "id,name\n1,Åsa\n"


@pytest.fixture
def bench(tmp_path):
    (tmp_path / "files").mkdir()
    return Bench(tmp_path / "files")


def link(bench, type_name, properties):
    stated = {"type": type_name, "typeProperties": properties}
    bench.services.append({"name": "Remote", "properties": stated})


def dataset(type_name, **properties):
    return {"type": type_name, "linkedServiceName": "Remote", "typeProperties": properties}


def located(stem, type_name="Binary", **location):
    return dataset(type_name, location={"type": f"{stem}Location", **location})


def test_parquet_goes_to_a_bucket_and_comes_back(bench, moto):
    link(bench, "AmazonS3Compatible", moto.properties | {"forcePathStyle": True})
    bench.put("in/a.csv", ROWS)
    there = located("AmazonS3Compatible", "Parquet", bucketName=moto.new_bucket(), fileName="a")
    bench.copy(csv("in/a.csv"), there)
    bench.copy(there, csv("out/a.csv"))
    assert bench.files("out")["a.csv"].replace('"', "").split() == ROWS.split()


@pytest.mark.parametrize(
    ("version", "type_name", "choice", "copied"),
    [
        (1, "AmazonS3", {"key": "in/2024.csv"}, ["2024.csv"]),
        (2, "AmazonS3Object", {"prefix": "in/20"}, ["2023/a.csv", "2024.csv"]),
        (2, "AmazonS3Object", {"key": "in/?024.*"}, ["2024.csv"]),
    ],
)
def test_the_older_dataset_takes_a_key_or_a_prefix(bench, moto, version, type_name, choice, copied):
    link(bench, "AwsAccessKey", moto.properties)
    bucket = moto.new_bucket()
    for key in ("in/1999.csv", "in/2023/a.csv", "in/2024.csv"):
        moto.client.put_object(Bucket=bucket, Key=key, Body=b"x")
    reads = dataset(type_name, bucketName=bucket, **choice)
    bench.copy(reads, binary("out/"), version=version, source={"type": "FileSystemSource"})
    assert sorted(bench.files("out")) == copied


def test_a_slash_at_the_start_leads_out_of_the_home_folder(bench, openssh, name):
    link(bench, "Sftp", openssh.properties)
    bench.put("in/a.csv", ROWS)
    bench.copy(binary("in/"), located("Sftp", folderPath=f"{openssh.folder}/{name}"))
    bench.copy(dataset("FileShare", folderPath=name), binary("out/home/"), version=1)
    pattern = {"type": "SftpReadSettings", "wildcardFolderPath": f"{openssh.folder}/{name}*"}
    moving = {"storeSettings": pattern | {"deleteFilesAfterCompletion": True}}
    bench.copy(located("Sftp"), binary("out/top/"), source=moving)
    assert bench.files("out") == {"home/a.csv": ROWS, f"top/{name}/a.csv": ROWS}
    assert list((openssh.folder / name).iterdir()) == []


def test_without_a_rename_nothing_is_sent_before_the_commit(bench, openssh, name):
    link(bench, "Sftp", openssh.properties)
    bench.put("in/a.csv", ROWS)
    (there := openssh.folder / name).mkdir()
    seen = []
    settings = {"type": "SftpWriteSettings", "useTempFileRename": False}
    bench.copy(
        binary("in/"),
        located("Sftp", folderPath=name),
        sink={"storeSettings": settings | {"operationTimeout": "01:00:00"}},
        on_event=lambda event, _: event == "commit" and seen.append(list(there.iterdir())),
    )
    assert (seen, (there / "a.csv").read_text("utf-8")) == ([[]], ROWS)


@pytest.mark.parametrize(("is_binary", "ending"), [(True, "\n"), (False, "\r\n")])
def test_ftp_reads_bytes_or_text(bench, pyftpdlib, name, is_binary, ending):
    link(bench, "FtpServer", pyftpdlib.properties | {"enableSsl": False})
    put_on_disk(pyftpdlib, f"{name}/a.csv", ROWS.encode())
    settings = {"storeSettings": {"type": "FtpReadSettings", "useBinaryTransfer": is_binary}}
    bench.copy(located("FtpServer", folderPath=name), binary("out/new/"), source=settings)
    older = dataset("FileShare", folderPath=name, useBinaryTransfer=is_binary)
    bench.copy(older, binary("out/old/"), version=1)
    assert list(bench.files("out").values()) == [ROWS.replace("\n", ending)] * 2


def test_a_range_of_names_takes_whole_folders(bench, web):
    cluster = MockHdfs(web)
    link(bench, "Hdfs", {"url": cluster.url})
    for path in ("a/x", "ax/x", "ax.csv", "b/x", "bx.csv"):
        cluster.put(f"in/{path}", b"x")
    source = {"type": "HdfsSource", "storeSettings": {"listAfter": "a", "listBefore": "b"}}
    bench.copy(located("Hdfs", folderPath="in"), binary("out/"), source=source)
    assert sorted(bench.files("out")) == ["ax.csv", "ax/x", "b/x"]


def test_a_bucket_is_previewed_looked_up_described_and_deleted_from(tmp_path, moto, headrace):
    bucket = moto.new_bucket()
    for key in ("in/2024.csv", "in/kept.csv", "in/empty/"):
        moto.client.put_object(Bucket=bucket, Key=key, Body=ROWS.encode() * ("." in key))
    reference = {"linkedServiceName": {"referenceName": "Remote", "type": "LinkedServiceReference"}}
    one = located(
        "AmazonS3", "DelimitedText", bucketName=bucket, folderPath="in", fileName="kept.csv"
    )
    one["typeProperties"]["firstRowAsHeader"] = True
    some = dataset("AmazonS3Object", bucketName=bucket, prefix="in/20")

    def activity(kind, reads, **properties):
        properties["dataset"] = {"referenceName": reads, "type": "DatasetReference"}
        return {"name": kind, "type": kind, "typeProperties": properties}

    resources = [
        documents.service("Remote", "AmazonS3", **moto.properties),
        documents.resource(Kind.DATASET, "One", one | reference),
        documents.resource(Kind.DATASET, "Some", some | reference),
        documents.pipeline(
            "P",
            activity("Lookup", "One", source={"type": "DelimitedTextSource"}),
            activity("GetMetadata", "One", fieldList=["size", "columnCount"]),
            activity("Delete", "Some", recursive=True),
        ),
    ]
    connector = Connector(CATALOG, Definitions(2, resources), None, FileAccess())
    with connector.open(resources[0]) as store:
        sample = sample_of(resolve(Dataset.of(resources[1]), CATALOG), store, connector)
    assert [each.name for each in sample.columns] == ["id", "name"]
    ran = headrace("run", documents.write_factory(tmp_path / "factory", *resources), "P", "--json")
    outputs = {
        each["activityName"]: each["output"] for each in json.loads(ran.stdout)["activityRuns"]
    }
    assert outputs["Lookup"]["firstRow"] == {"id": "1", "name": "Åsa"}
    assert (outputs["GetMetadata"]["size"], outputs["GetMetadata"]["columnCount"]) == (15, 2)
    left = moto.client.list_objects_v2(Bucket=bucket)["Contents"]
    assert [each["Key"] for each in left] == ["in/empty/", "in/kept.csv"]


def test_a_folders_unused_password_is_not_asked_of_the_vault(bench):
    link(bench, "FileServer", {"host": str(bench.root), "userId": "me", "password": VAULTED})
    bench.put("in/a.csv", ROWS)
    assert bench.copy(located("FileServer", folderPath="in"), binary("out/"))["filesWritten"] == 1


def test_a_source_is_refused_as_a_sink(bench):
    link(bench, "FtpServer", {"host": "127.0.0.1"})
    with pytest.raises(DefinitionError, match="only a source"):
        bench.attempt(binary("in/"), located("FtpServer"))


VAULTED = {"type": "AzureKeyVaultSecret", "store": {"referenceName": "Vault"}, "secretName": "pw"}


@pytest.mark.parametrize(
    ("type_name", "properties", "stem", "path"),
    [
        ("Sftp", {"host": "h", "userName": "me", "password": VAULTED}, "Sftp", "Remote/in"),
        ("FtpServer", {"host": "h"}, "FtpServer", "Remote/in"),
        ("FileServer", {"host": "\\\\h\\share", "password": VAULTED}, "FileServer", "Remote/in"),
        ("Hdfs", {"url": "http://h:9870"}, "Hdfs", "Remote/in"),
        ("GoogleCloudStorage", {}, "GoogleCloudStorage", "Remote/bucket/in"),
        (
            "AzureDataLakeStore",
            {"dataLakeStoreUri": "adl://lake.azuredatalakestore.net"},
            "AzureDataLakeStore",
            "lake/in",
        ),
    ],
)
def test_the_readiness_report_names_the_fixture_that_the_stand_in_reads(
    tmp_path, bench, type_name, properties, stem, path
):
    top = {"bucketName": "bucket"} if "bucket" in path else {}
    reads = located(stem, "DelimitedText", **top, folderPath="/in", fileName="a.csv")
    vault = documents.service("Vault", "AzureKeyVault", baseUrl="https://mine.vault.azure.net")
    reference = {"referenceName": "Remote", "type": "LinkedServiceReference"}
    folder = documents.write_factory(
        tmp_path / "factory",
        *(vault, documents.service("Remote", type_name, **properties), documents.lake()),
        documents.resource(Kind.DATASET, "In", reads | {"linkedServiceName": reference}),
        documents.csv("Out", "out/a.csv"),
        documents.pipeline("P", documents.copy("C")),
    )
    [(_, _, needed)] = [each for each in readiness.needs(folder) if each[1] == "file"]
    assert needed.endswith(f"storage/{path}/a.csv")
    readiness.put(folder, {f"local/storage/{path}/a.csv": ROWS})
    link(bench, type_name, properties)
    bench.services.append(vault.document)
    bench.local = LocalFolders.under(folder)
    assert bench.copy(reads, csv("out/a.csv"))["rowsCopied"] == 2

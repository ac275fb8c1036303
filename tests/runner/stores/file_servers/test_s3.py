import gzip
from functools import partial

import pytest

from runner.errors import Failure
from runner.stores.files import Attributes
from tests.runner.stores.support import get, open_store, put, service, settings_of
from tests.support.web import reply

KEYS = {"accessKeyId": "own-id", "secretAccessKey": "own-secret"}


@pytest.fixture
def s3(connect, moto):
    return partial(connect, "AmazonS3", moto)


@pytest.fixture
def bucket(moto):
    return moto.new_bucket()


def uploads(moto, bucket):
    return [
        each["UploadId"]
        for each in moto.client.list_multipart_uploads(Bucket=bucket).get("Uploads", ())
    ]


def refusal(status, code, **headers):
    return reply(status, f"<Error><Code>{code}</Code></Error>", **headers)


def page(*keys, onward=""):
    listed = "".join(f"<Contents><Key>{key}</Key><Size>1</Size></Contents>" for key in keys)
    more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{onward}</NextContinuationToken>"
    return reply(200, f"<ListBucketResult>{listed}{more * bool(onward)}</ListBucketResult>")


def test_a_sweep_ends_the_lost_upload_and_no_other(s3, moto, bucket):
    other = moto.client.create_multipart_upload(Bucket=bucket, Key="in/a")["UploadId"]
    lost = s3().stage(f"{bucket}/in/a", "id")
    lost.write(b"never committed")
    lost.finish()
    assert len(uploads(moto, bucket)) == 3
    s3().discard_staged(f"{bucket}/in/a", "id")
    assert uploads(moto, bucket) == [other]


@pytest.mark.parametrize("end", ["commit", "discard"])
def test_no_upload_outlasts_its_file(s3, moto, bucket, end):
    staged = s3().stage(f"{bucket}/a", "id")
    staged.write(b"data")
    staged.finish()
    getattr(staged, end)()
    assert uploads(moto, bucket) == []


def test_an_encoded_object_keeps_its_bytes_and_attributes(s3, bucket):
    store, data = s3(), gzip.compress(b"rows" * 100)
    stated = Attributes({"by": "me"}, {"content_encoding": "gzip", "content_type": "text/csv"})
    staged = store.stage(f"{bucket}/a", "id")
    staged.attributes = stated
    staged.write(data)
    staged.commit()
    assert (get(store, f"{bucket}/a"), store.attributes(f"{bucket}/a")) == (data, stated)


def test_a_version_is_read_and_never_deleted(s3, moto, bucket):
    moto.client.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    store = s3()
    store.manner.version = moto.client.put_object(Bucket=bucket, Key="a", Body=b"old")["VersionId"]
    moto.client.put_object(Bucket=bucket, Key="a", Body=b"newer")
    assert get(store, f"{bucket}/a") == b"old"
    with pytest.raises(Failure, match="'version' is for reading one object"):
        store.delete(f"{bucket}/a")


def test_a_folders_marker_is_not_a_file(s3, moto, bucket):
    store = s3()
    moto.client.put_object(Bucket=bucket, Key="in/")
    assert list(store.list(bucket, recursive=True)) == []
    assert store.stat(f"{bucket}/in").is_folder
    store.delete_folder(f"{bucket}/in")
    assert store.stat(f"{bucket}/in") is None


def test_a_slip_in_a_buckets_name_makes_no_bucket(s3):
    with pytest.raises(Failure, match="NoSuchBucket"):
        put(s3(), "no-such-bucket/a")


def test_every_page_of_a_listing_is_read(web):
    server = web.serve()
    server.on("/bucket", page("a", onward="1"), page(onward="2"), page("b"))
    with open_store(service("AmazonS3", serviceUrl=server.url, **KEYS)) as store:
        assert [each.name for each in store.list("bucket", recursive=True)] == ["a", "b"]
    assert "continuation-token=2" in server.received[-1].target


def test_a_bucket_in_another_region_is_signed_for_that_region(web):
    server = web.serve()
    moved = refusal(301, "PermanentRedirect", x_amz_bucket_region="eu-north-1")
    server.on("/bucket", moved, page("a"))
    with open_store(service("AmazonS3", serviceUrl=server.url, **KEYS)) as store:
        assert [each.name for each in store.list("bucket", recursive=True)] == ["a"]
    assert "/eu-north-1/s3/" in server.received[-1].headers["Authorization"]


def test_the_machines_own_settings_and_credentials_are_not_used(web, monkeypatch, tmp_path):
    server, elsewhere = web.serve(), web.serve()
    (tmp_path / "config").write_text("this is no configuration")
    own = {"AWS_PROFILE": "absent", "AWS_SESSION_TOKEN": "machine", "AWS_REGION": "eu-west-1"}
    own |= dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), f"{tmp_path}/config")
    for variable, value in (own | {"AWS_ENDPOINT_URL": elsewhere.url}).items():
        monkeypatch.setenv(variable, value)
    server.otherwise = refusal(403, "InvalidAccessKeyId")
    store = open_store(service("AmazonS3", serviceUrl=server.url, **KEYS))
    with store, pytest.raises(Failure, match="Check 'accessKeyId'"):
        store.test()
    [sent] = server.received
    assert "own-id/" in sent.headers["Authorization"]
    assert "X-Amz-Security-Token" not in sent.headers


def test_temporary_credentials_and_a_bucket_in_the_hosts_name(web):
    server = web.serve("s3.test")
    server.otherwise = page()
    temporary = {"authenticationType": "TemporarySecurityCredentials", "sessionToken": "token"}
    for kind, more in (("AmazonS3", temporary), ("AmazonS3Compatible", {})):
        with open_store(service(kind, serviceUrl=server.url, **KEYS, **more)) as store:
            assert list(store.list("bucket", recursive=True)) == []
    assert server.received[0].headers["X-Amz-Security-Token"] == "token"
    assert server.received[1].headers["Host"] == f"bucket.s3.test:{server.port}"


@pytest.mark.parametrize(
    ("kind", "url", "endpoint", "region"),
    [
        ("AwsAccessKey", None, "", "us-east-1"),
        ("AmazonS3", "https://s3.amazonaws.com/", "", "us-east-1"),
        ("AmazonS3", "https://s3.cn-north-1.amazonaws.com.cn", None, "cn-north-1"),
        ("GoogleCloudStorage", None, "https://storage.googleapis.com", "us-east-1"),
        (
            "OracleCloudStorage",
            "https://n.compat.objectstorage.uk-london-1.oraclecloud.com",
            None,
            "uk-london-1",
        ),
    ],
)
def test_the_region_comes_from_the_url(kind, url, endpoint, region):
    target = settings_of(service(kind, serviceUrl=url, **KEYS)).target()
    assert (target.endpoint, target.region) == (url if endpoint is None else endpoint, region)

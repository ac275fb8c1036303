import gzip
import hashlib
import io
import zipfile

import pyarrow as pa
import pytest
from pyarrow import parquet
from requests.utils import parse_dict_header

from factories.definitions.errors import DefinitionError
from runner.stores.base import LocalFolders
from runner.stores.web.site import joined
from tests.runner.copy.harness import binary, csv, legacy
from tests.runner.copy.test_probe import why_not
from tests.support.web import reply

COPIED = ["n", "1"]


@pytest.fixture
def site(site):
    site.link("HttpServer")
    return site


def copied(site, reads, **rest):
    site.copy(reads, csv("out/o.csv"), **rest)
    return site.files("out")["o.csv"].replace('"', "").split()


@pytest.mark.parametrize(
    ("base", "relative", "whole"),
    [
        ("http://h/a.csv", "", "http://h/a.csv"),
        ("http://h/a/", "/b//c/", "http://h/a/b//c/"),
        ("http://h", ".other/b", "http://h/.other/b"),
        ("http://h/a?key=1", "b?c=2", "http://h/a/b?key=1&c=2"),
        ("http://h/a", "?c=2", "http://h/a?c=2"),
        ("http://h/a?id=", "7", "http://h/a?id=7"),
    ],
)
def test_a_relative_url_follows_the_base(base, relative, whole):
    assert joined(base, relative) == whole


def test_the_request_is_the_sources_and_is_sent_once(site):
    site.server.on("/a%20b.csv", reply(200, "n\n1\n"))
    store = {
        "type": "HttpReadSettings",
        "requestMethod": "POST",
        "requestBody": "å=1",
        "additionalHeaders": "Content-Type: text/plain\r\nX-At: 12:00\n",
    }
    assert copied(site, site.http("a b.csv?d=*"), source={"storeSettings": store}) == COPIED
    [got] = site.server.received
    assert (got.method, got.target, got.body) == ("POST", "/a%20b.csv?d=*", "å=1".encode())
    assert (got.headers["Content-Type"], got.headers["X-At"]) == ("text/plain", "12:00")


def test_bytes_keep_the_name_that_the_url_ends_in(site):
    site.link("HttpServer", url=site.server.on("/files/a%2F..%2Fb.bin", reply(200, "data")))
    output = site.copy(site.http("", "Binary"), binary("out/"))
    assert site.files("out") == {"a_.._b.bin": "data"}
    assert output["executionDetails"][0]["source"] == {"type": "HttpServer"}


def test_version_1_has_the_request_on_its_dataset(site):
    site.link("Http", authenticationType="Anonymous")
    site.server.on("/a", reply(200, "data"))
    asked = {"relativeUrl": "a", "requestMethod": "Post", "requestBody": "b"}
    reads = {"type": "Http", "linkedServiceName": "Site", "typeProperties": asked}
    site.copy(reads, legacy("out/"), version=1, source={"type": "HttpSource"})
    assert (site.files("out"), site.server.calls) == ({"a": "data"}, ["POST /a"])


def test_formats_that_cannot_be_streamed_are_fetched_once(site):
    packed, columnar = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.csv", "n\n1\n")
    parquet.write_table(pa.table({"n": ["1"]}), columnar)
    site.server.on("/zip", reply(200, packed.getvalue()))
    site.server.on("/parquet", reply(200, columnar.getvalue()))
    site.server.on("/json", reply(200, {"n": "1"}))
    assert copied(site, site.http("zip", compressionCodec="ZipDeflate")) == COPIED
    assert copied(site, site.http("parquet", "Parquet")) == COPIED
    assert copied(site, site.http("json", "Json")) == COPIED
    assert site.server.calls == ["GET /zip", "GET /parquet", "GET /json"]


def test_a_compressed_file_counts_the_bytes_that_came(site):
    packed = gzip.compress(b"n\n" + b"1\n" * 99)
    site.server.on("/a.gz", reply(200, packed))
    output = site.copy(site.http("a.gz", compressionCodec="gzip"), csv("out/o.csv"))
    assert (output["rowsCopied"], output["dataRead"]) == (99, len(packed))


@pytest.mark.parametrize("times", [1, 2])
def test_a_gzip_file_is_the_same_whatever_its_content_encoding_means(site, web, times):
    packed = gzip.compress(b"n\n1\n")
    answer = reply(200, packed if times == 1 else gzip.compress(packed), Content_Encoding="gzip")
    site.server.on("/a.csv.gz", reply(302, Location=web.serve().on("/b", answer)))
    assert copied(site, site.http("a.csv.gz", compressionCodec="gzip")) == COPIED
    site.copy(site.http("a.csv.gz", "Binary"), binary("kept/"))
    assert (site.root / "kept/a.csv.gz").read_bytes() == packed


def test_content_encoding_is_undone_for_a_dataset_of_plain_text(site):
    site.server.on("/a.csv.gz", reply(200, gzip.compress(b"n\n1\n"), Content_Encoding="gzip"))
    assert copied(site, site.http("a.csv.gz")) == COPIED


def raw(text):
    return lambda handler: handler.wfile.write(b"HTTP/1.1 200 OK\r\n" + text)


@pytest.mark.parametrize(
    "answer",
    [
        reply(200, "n\n1\n", Content_Length=9),
        raw(b"Transfer-Encoding: chunked\r\n\r\n4\r\nn\n1\n\r\n"),
        raw(b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"n\n1\n")[:-6]),
    ],
    ids=["length", "chunked", "gzip"],
)
def test_a_reply_that_is_cut_short_fails(site, answer):
    site.server.on("/a", answer)
    error = site.attempt(site.http("a"), csv("out/o.csv")).error["message"]
    assert "HttpFileFailedToRead" in error
    assert "was cut short" in error
    assert site.files("out") == {}


@pytest.mark.parametrize("status", [206, 304, 403, 404])
def test_a_reply_that_is_not_the_file_fails(site, status):
    site.server.on("/a", reply(status))
    assert f"answered {status}" in site.fail(site.http("a"), csv("out/o.csv"))


def test_it_waits_out_a_fault_and_follows_a_redirect_without_its_credentials(site, web):
    other = web.serve()
    moved = other.on("/b", reply(200, gzip.compress(b"n\n1\n"), Content_Encoding="gzip"))
    site.link("HttpServer", authHeaders={"X-Own": "own"})
    site.server.on("/a", lambda handler: None, reply(302, Location=moved))
    assert copied(site, site.http("a")) == COPIED
    assert [got.headers["X-Own"] for got in site.server.received + other.received] == [
        *("own", "own", None)
    ]


def test_it_answers_a_digest_challenge(site):
    site.link("HttpServer", authenticationType="Digest", userName="me", password="mine")
    challenge = 'Digest realm="r", nonce="x", qop="auth", algorithm=SHA-256'
    site.server.on("/a", reply(401, WWW_Authenticate=challenge), reply(200, "n\n1\n"))
    assert copied(site, site.http("a?b=1")) == COPIED
    said = parse_dict_header(site.server.received[1].headers["Authorization"][7:])

    def digest(*parts):
        return hashlib.sha256(":".join(parts).encode()).hexdigest()

    middle = ("x", said["nc"], said["cnonce"], "auth")
    assert said["response"] == digest(digest("me:r:mine"), *middle, digest("GET:/a?b=1"))


def test_it_shows_a_certificate_and_checks_the_servers_unless_told_not_to(site, web):
    server = web.serve(tls=True, asks_for_certificate=True)
    settings = {
        "url": server.on("/a", reply(200, "n\n1\n")),
        "authenticationType": "ClientCertificate",
        "embeddedCertData": web.pfx("me.test", "mine"),
        "password": "mine",
    }
    site.link("HttpServer", **settings)
    assert "is not trusted" in site.fail(site.http(""), csv("out/o.csv"))
    site.link("HttpServer", **settings, enableServerCertificateValidation=False)
    assert copied(site, site.http("")) == COPIED
    assert server.received[0].certificate["subjectAltName"] == (("DNS", "me.test"),)


def test_what_http_cannot_do_is_refused_before_any_request(site):
    moves = {"storeSettings": {"deleteFilesAfterCompletion": True}}
    with pytest.raises(DefinitionError, match="read-only"):
        site.copy(csv("a.csv"), site.http("a"))
    with pytest.raises(DefinitionError, match="deleteFilesAfterCompletion"):
        site.copy(site.http("a", "Binary"), binary("out/"), source=moves)
    with pytest.raises(DefinitionError, match="only with each other"):
        site.copy(site.http("a") | {"linkedServiceName": "Files"}, csv("out/"))
    site.link("HttpServer", authenticationType="Windows")
    with pytest.raises(DefinitionError, match="sign-in by Windows"):
        site.copy(site.http("a"), csv("out/"))
    assert site.server.received == []


def test_in_local_mode_a_fixture_answers(site, web):
    site.local = LocalFolders.under(site.root)
    site.link("HttpServer", url="https://Files.test:8443/data/")
    site.put("local/secret.csv", "n\n0\n")
    assert "add the fixture" in site.fail(site.http("../../../secret.csv"), csv("o.csv"))
    site.put("local/http/files.test/data/a b.csv", "n\n1\n")
    output = site.copy(site.http("a%20b.csv?day=1"), csv("o.csv"))
    assert (output["rowsCopied"], output["standIns"]["source"]) == (1, "http/files.test")
    assert web.looked_up == []


def test_a_slice_waits_for_its_file_but_sends_no_post(site):
    site.server.on("/a", reply(404), reply(200, "1\n"))

    def older(**asked):
        properties = {"relativeUrl": "a", **asked}
        return {"type": "Http", "linkedServiceName": "Site", "typeProperties": properties}

    assert "there is no 'a'" in why_not(site, older())
    assert why_not(site, older()) == why_not(site, older(requestMethod="POST")) == "ready"
    assert site.server.calls == ["GET /a"] * 2


def test_a_page_for_signing_in_is_not_taken_for_the_file(site):
    site.server.on("/a.csv", reply(200, "\n<!DOCTYPE html>\n<title>Sign in</title>\n"))
    assert "this is a web page" in site.fail(site.http("a.csv"), csv("out/o.csv"))

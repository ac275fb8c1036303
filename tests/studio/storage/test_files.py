import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.test.client import FakePayload

from runner.browsing import listing
from runner.stores.base import LocalFolders
from runner.stores.local.workspace import reset
from studio.access.models import AuditEntry
from tests.support.documents import copy, csv, lake, pipeline


def test_a_file_over_the_limit_on_bodies_goes_up_comes_down_and_is_deleted(files):
    path, data = f"{files.top}/größe #1.bin", bytes(range(256)) * 40_000
    assert files.top in files.names("")
    assert files.upload(path, data).status_code == 201
    assert files.content(path) == data
    files.post("delete", path)
    assert files.names(files.top) == []
    actions = AuditEntry.objects.filter(subject__contains=files.top).order_by("pk")
    assert [each.action for each in actions] == ["created", "uploaded", "downloaded", "deleted"]


def test_replacing_needs_the_word_and_a_broken_upload_leaves_what_was_there(files, world, tmp_path):
    path = f"{files.top}/a.csv"
    files.upload(path, b"old")
    assert files.get(files.top, "upload", name="a.csv").json() == {"isTaken": True}
    assert files.upload(path, b"new").status_code == 409

    class Broken(FakePayload):
        def read(self, size=-1):
            return super().read(min(size, len(self)))

    for name in ("a.csv", "b.csv"):
        url = files.url("upload", files.top, name=name, replace="")
        sent = {"CONTENT_LENGTH": "9", "wsgi.input": Broken(b"half")}
        assert "broke off at 4 of 9" in files.client.put(url, **sent).json()["refusal"]
    assert (files.names(files.top), files.content(path)) == (["a.csv"], b"old")
    assert list(tmp_path.rglob(".headrace-staged-*")) == []
    assert files.upload(path, b"", replace="").status_code == 201
    assert files.content(path) == b""


def test_a_new_folder_takes_files_and_only_an_empty_one_is_deleted(files):
    assert "No files here" in files.post("folder", files.top, name="in").text
    files.upload(f"{files.top}/in/a.txt", b"a")
    assert "is not empty" in files.post("delete", f"{files.top}/in").text
    assert files.names(files.top) == ["in"]


def test_a_name_cannot_leave_its_folder(files):
    for name in ("..", "a\\b", " ", "a\nb", "../../x"):
        assert files.upload(f"{files.top}/{name}", b"x").status_code == 422


@pytest.mark.parametrize("name", ["page.html", "picture.svg"])
def test_markup_is_never_served_as_a_page(storage, name):
    files = storage(lake())
    files.upload(f"in/{name}", b"<script>alert(1)</script>")
    reply = files.get(f"in/{name}", "download")
    assert reply["Content-Type"] == "application/octet-stream"
    assert reply["Content-Disposition"] == f'attachment; filename="{name}"'
    assert reply["X-Content-Type-Options"] == "nosniff"
    reply.close()
    for page in (files.get(f"in/{name}"), files.get(f"in/{name}", "edit")):
        assert "&lt;script&gt;alert(1)" in page.text


def test_a_listing_is_paged_and_filtered(storage, world, monkeypatch):
    files = storage(lake())
    monkeypatch.setattr(listing, "PAGE_SIZE", 2)
    for name in ("a1", "A2", "a3", "b1"):
        world.put(f"in/{name}", "")
    assert "page=2" in files.get("in").text
    assert files.names("in", page=2) == ["a3", "b1"]
    assert [files.names("in", filter="a", page=n) for n in (1, 2)] == [["A2", "a1"], ["a3"]]


def test_in_local_mode_what_a_person_adds_outlives_a_reset(storage, world):
    files = storage(lake())
    files.post("folder", name="empty")
    files.upload("in/a.csv", b"n\n1\n")
    files.post(
        "edit", "in/a.csv", text="n\n2\n", digest=files.get("in/a.csv", "edit").context["digest"]
    )
    reset(LocalFolders.under(world.factory.files))
    assert (files.names(""), files.content("in/a.csv")) == (["empty", "in"], b"n\n2\n")
    assert "fixture" in files.get("in").text
    files.post("delete", "empty")
    assert files.names("") == ["in"]
    for name in ("A.csv", "con.txt", "12:30.csv", ".gitignore"):
        assert "fixture" in files.upload(f"in/{name}", b"x").json()["refusal"]


def test_deleting_what_a_run_wrote_over_a_fixture_spares_the_fixture(storage, world):
    files = storage(lake())
    files.upload("in/a.csv", b"n\n1\n")
    files.upload("in/b.csv", b"mine")
    world.run(csv("In", "in/a.csv"), csv("Out", "in/b.csv"), pipeline("P", copy("C")))
    assert "A run wrote this file" in files.get("in/b.csv").text
    files.post("delete", "in/b.csv")
    assert (world.factory.files / "local/storage/lake/in/b.csv").read_bytes() == b"mine"
    assert files.upload("in/b.csv", b"other").status_code == 409


def parquet():
    pq.write_table(pa.table({"zip": ["01234"], "n": [5]}), held := io.BytesIO())
    return held.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", b"zip;n\r\n01234;5\r\n"),
        ("a.txt", "zip\tn\n01234\t5\n".encode("utf-16")),
        ("a.csv.gz", gzip.compress(b"zip,n\n01234,5\n")),
        ("a.json", b'[{"zip": "01234", "n": 5}]'),
        ("a.parquet", parquet()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_previews_as_a_table(files, name, data):
    files.upload(f"{files.top}/{name}", data)
    sample = files.get(f"{files.top}/{name}", view="table").context["sample"]
    assert ([each.name for each in sample.columns], sample.rows) == (["zip", "n"], [["01234", "5"]])


def test_a_preview_reads_only_the_start(files):
    files.upload(f"{files.top}/big.csv", b"a,b\n" + b"1,2\n" * 600_000 + b'\xff"broken')
    sample = files.get(f"{files.top}/big.csv", view="table").context["sample"]
    assert (len(sample.rows), sample.is_cut) == (100, True)
    assert "over 2 MB" in files.get(f"{files.top}/big.csv", "edit").text

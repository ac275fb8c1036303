import bz2
import gzip
import io
import random
import stat
import tarfile
import zipfile
import zlib

import pytest

from runner.formats.compression import kinds
from tests.runner.copy.harness import binary, csv, legacy

TEXT = b"a,b\r\n" + b"".join(b'"%d","x"\r\n' % number for number in range(300))


def zipped(*entries):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries:
            archive.writestr(name, data)
    return file.getvalue()


def tarred(*entries, mode="w"):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=mode) as archive:
        for name, data in entries:
            entry = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def untarred(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return {each.name: archive.extractfile(each).read() for each in archive}


STREAMS = {
    "gzip": (".gz", gzip.compress, gzip.decompress),
    "bzip2": (".bz2", bz2.compress, bz2.decompress),
    "deflate": (
        ".deflate",
        lambda data: zlib.compress(data, wbits=-15),
        lambda data: zlib.decompress(data, -15),
    ),
}
ARCHIVES = {
    "ZipDeflate": (".zip", zipped, unzipped),
    "Tar": (".tar", tarred, untarred),
    "TarGzip": (".tar.gz", lambda *entries: tarred(*entries, mode="w:gz"), untarred),
}
NO_FOLDER = {"formatSettings": {"compressionProperties": {"preserveZipFileNameAsFolder": False}}}


def packed(path, kind, **more):
    return binary(path, compression={"type": kind, **more})


def pack(kind, data):
    return STREAMS[kind][1](data) if kind in STREAMS else ARCHIVES[kind][1](("a.csv", data))


@pytest.mark.parametrize("kind", STREAMS)
def test_rows_are_read_from_and_written_to_a_compressed_file(folder, kind):
    extension, compress, decompress = STREAMS[kind]
    folder.put(f"in/a.csv{extension}", data := compress(TEXT))
    output = folder.copy(csv("in/", compressionCodec=kind), csv("plain/"))
    assert folder.files("plain") == {"a.csv": TEXT.decode()}
    assert output["dataRead"] == len(data)
    folder.copy(csv("plain/"), csv("out/", compressionCodec=kind.upper()))
    assert decompress((folder.root / f"out/a.csv{extension}").read_bytes()) == TEXT


@pytest.mark.parametrize("kind", STREAMS)
def test_files_joined_end_to_end_and_larger_than_a_block_are_read_whole(folder, kind):
    first, second = b"x" * (2 << 20), random.Random(1).randbytes(1 << 16) * 20
    folder.put("in/a", pack(kind, first) + pack(kind, second))
    folder.copy(packed("in/a", kind), binary("out/"))
    assert (folder.root / "out/a").read_bytes() == first + second


def test_the_level_is_honoured(folder):
    folder.put("in/a", b"".join(b"%d\n" % number**2 for number in range(20_000)))
    fast, small = (
        folder.copy(legacy("in/a"), packed("out/", "GZip", level=level))["dataWritten"]
        for level in ("Fastest", "Optimal")
    )
    assert small < fast


@pytest.mark.parametrize("kind", ARCHIVES)
def test_an_archive_is_made_and_unpacked(folder, kind):
    extension, _, unpack = ARCHIVES[kind]
    files = {"a.txt": "1", "empty": "", "é/b.txt": "2" * 600}
    for name, text in files.items():
        folder.put(f"in/{name}", text)
    folder.copy(binary("in/"), packed(f"mid/all{extension}", kind))
    assert unpack((folder.root / f"mid/all{extension}").read_bytes()) == {
        name: text.encode() for name, text in files.items()
    }
    assert folder.copy(packed("mid/", kind), binary("out/"))["filesWritten"] == 3
    assert folder.files(f"out/all{extension}") == files
    folder.copy(packed("mid/", kind), binary("flat/"), source=NO_FOLDER)
    assert folder.files("flat") == files


@pytest.mark.parametrize("kind", ARCHIVES)
def test_the_rows_of_an_archives_files_are_merged_and_packed_again(folder, kind):
    extension, make, unpack = ARCHIVES[kind]
    entries = [("1.csv", b"a\n1\n"), ("__MACOSX/._1.csv", b"\0\5"), ("x/2.csv", b"a\n2\n")]
    folder.put("in/a", make(*entries))
    source = {"additionalColumns": [{"name": "from", "value": "$$FILEPATH"}]}
    sink = csv(f"out/all.csv{extension}", compressionCodec=kind)
    folder.copy(csv("in/", compressionCodec=kind), sink, source=source)
    assert unpack((folder.root / f"out/all.csv{extension}").read_bytes()) == {
        "all.csv": b'a,from\r\n"1","a/1.csv"\r\n"2","a/x/2.csv"\r\n'
    }


@pytest.mark.parametrize("kind", [*STREAMS, *ARCHIVES])
def test_a_file_that_is_cut_short_anywhere_fails(folder, kind):
    data = pack(kind, TEXT)
    end = 512 * (1 + -(-len(TEXT) // 512)) if kind == "Tar" else len(data) - 1
    for size in (0, 5, end // 2, end - 3, end):
        folder.put("in/a", data[:size])
        assert "cut short, damaged" in folder.fail(packed("in/a", kind), binary("out/"))
    assert folder.files("out") == {}


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("gzip", gzip.compress(TEXT)[:-8] + bytes(8)),
        ("bzip2", bz2.compress(TEXT) + b"XZh" + bz2.compress(TEXT)[3:]),
        ("ZipDeflate", (whole := zipped(("a", TEXT)))[:99] + b"xx" + whole[101:]),
        ("Tar", tarred(("a", b"1"), ("second", b"2")).replace(b"second", b"sekond")),
        ("Tar", tarred(("a", b"1")) + tarred(("b", b"2"))),
        ("TarGzip", gzip.compress(tarred(("a", b"1")))[:-8] + bytes(8)),
        *((kind, TEXT) for kind in (*STREAMS, *ARCHIVES)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_fails(folder, kind, data):
    folder.put("in/a", data)
    assert "cut short, damaged" in folder.fail(packed("in/a", kind), binary("out/"))
    assert folder.files("out") == {}


@pytest.mark.parametrize("kind", ["ZipDeflate", "Tar"])
@pytest.mark.parametrize("name", ["../x", "a/../../x", "..\\x", "/x", "\\\\h\\x", "C:x", ".. /x"])
def test_an_entry_cannot_leave_its_folder(folder, kind, name):
    folder.put("in/a", ARCHIVES[kind][1](("fine", b"1"), (name, b"2")))
    assert "outside the archive's folder" in folder.fail(packed("in/a", kind), binary("out/deep/"))
    assert folder.files("out") == {}


def test_links_are_not_unpacked(folder):
    entry = zipfile.ZipInfo("link")
    entry.external_attr = stat.S_IFLNK << 16
    archives = [("ZipDeflate", zipped((entry, "..")))]
    for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE):
        link = tarfile.TarInfo("link")
        link.type, link.linkname = kind, ".."
        archives.append(("Tar", tarred((link, b""))))
    for kind, data in archives:
        folder.put("in/a", data)
        assert "'link' is a link" in folder.fail(packed("in/a", kind), binary("out/"))


def test_equal_names_never_overwrite(folder):
    folder.put("twice/a", tarred(("x/y", b"1"), ("./x//y", b"2")))
    assert "two entries named 'x/y'" in folder.fail(packed("twice/a", "Tar"), binary("out/"))
    for name in "ab":
        folder.put(f"in/{name}", zipped(("x.csv", "a\n1\n")))
    for sides in (
        (packed("in/", "ZipDeflate"), binary("out/")),
        (csv("in/", compressionCodec="ZipDeflate"), csv("out/")),
    ):
        assert "would both become 'out/x.csv'" in folder.fail(*sides, source=NO_FOLDER)
    assert folder.context.staged == []


@pytest.mark.parametrize("kind", [*STREAMS, "ZipDeflate", "TarGzip"])
def test_a_file_that_expands_past_the_limit_is_refused(folder, kind, monkeypatch):
    monkeypatch.setattr(kinds, "ANY_RATIO_UP_TO", 1 << 20)
    folder.put("in/a", pack(kind, bytes(8 << 20)))
    assert "over 1 MB and over 500 times" in folder.fail(packed("in/a", kind), binary("out/"))
    assert folder.files("out") == {}


def test_a_compressed_file_read_as_text_names_the_setting(folder):
    folder.put("in/a.csv", gzip.compress(TEXT))
    assert 'compression to "gzip"' in folder.fail(csv("in/a.csv"), csv("out/"))

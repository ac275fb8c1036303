import codecs

import pytest

from tests.support.documents import lake


def retype(files, path, old, new, encoding=""):
    """As a browser does it, with CRLF for every line end."""
    opened = files.get(path, "edit", encoding=encoding).context
    text = opened["typed"].replace("\r\n", "\n").replace("\r", "\n").replace("\n", "\r\n")
    form = {"text": text.replace(old, new), "digest": opened["digest"]}
    return files.post("edit", path, {"encoding": encoding}, **form)


@pytest.mark.parametrize(
    ("mark", "codec", "chosen"),
    [
        (b"", "utf-8", ""),
        (codecs.BOM_UTF8, "utf-8", ""),
        (codecs.BOM_UTF16_BE, "utf-16-be", ""),
        (b"", "cp1252", "WINDOWS-1252"),
    ],
)
def test_only_what_was_typed_changes(storage, mark, codec, chosen):
    files = storage(lake())
    for text in ["\né\nold\n", "é\r\nold", "é\rold\r", 'a\r\n"old\né"\r\nb\r\n']:
        files.upload("in/a.txt", mark + text.encode(codec), replace="")
        assert retype(files, "in/a.txt", "old", "nëw", chosen).status_code == 200
        assert files.content("in/a.txt") == mark + text.replace("old", "nëw").encode(codec)


def test_text_is_refused_if_it_changed_was_cut_short_or_does_not_fit(files):
    path = f"{files.top}/a.txt"
    files.upload(path, b"first")
    digest = files.get(path, "edit").context["digest"]
    files.upload(path, b"caf\xe9", replace="")
    assert "is not UTF-8 text" in files.get(path, "edit").text
    late = files.post("edit", path, {"encoding": "WINDOWS-1252"}, text="my words", digest=digest)
    assert "has changed since you opened it" in late.text
    assert "my words</textarea>" in late.text
    assert "Only part of the text" in files.post("edit", path, text="ca").text
    assert "cannot hold" in retype(files, path, "caf", "日本", "WINDOWS-1252").text
    assert files.content(path) == b"caf\xe9"

"""Values as expressions really give them."""

import json
import os

import pytest

from factories.definitions.errors import DefinitionError
from tests.runner.copy.harness import csv, legacy, mapped, table

SWAP = mapped(("b", "x"), ("a", "y"))


@pytest.mark.parametrize(
    "translator",
    [
        SWAP,
        json.dumps(SWAP),
        {"mappings": json.dumps(SWAP["mappings"])},
        {"columnMappings": "{'b': 'x', 'a': 'y'}"},
    ],
)
def test_a_translator_may_be_json_text(folder, translator):
    folder.put("in/a.csv", "a,b\n1,2\n")
    folder.copy(csv("in/a.csv"), csv("out/a.csv"), translator=translator)
    assert folder.files("out") == {"a.csv": 'x,y\r\n"2","1"\r\n'}


def test_a_translator_that_is_not_json_is_named(folder):
    with pytest.raises(DefinitionError, match="'translator' cannot be read"):
        folder.attempt(csv("in/a.csv"), csv("out/a.csv"), translator='{"mappings": [')


@pytest.mark.parametrize("nothing", ["", " ", None])
def test_blank_values_count_as_left_out(bench, nothing):
    bench.put("in/a.csv", "n\n1\n")
    bench.database.run("CREATE TABLE t (n int)")
    reads, writes = csv("in/"), table("t")
    reads["typeProperties"]["location"]["fileName"] = nothing
    writes["typeProperties"] |= {"schema": nothing, "table": nothing}
    reads["structure"] = nothing
    store = dict.fromkeys(("wildcardFileName", "modifiedDatetimeStart", "recursive"), nothing)
    source = {"storeSettings": store, "formatSettings": {"skipLineCount": nothing}}
    bench.copy(reads, writes, source=source, translator=nothing)
    assert bench.database.run("SELECT n FROM t") == [(1,)]


def test_modified_times_choose_the_files(folder):
    for name in ("old", "new"):
        folder.put(f"in/{name}", "n\n1\n")
    os.utime(folder.root / "in/old", (0, 0))
    since = {"modifiedDatetimeStart": "2000-01-01T00:00:00Z"}
    folder.copy(csv("in/"), csv("out/"), source={"storeSettings": since})
    older = legacy("in/")
    older["typeProperties"] |= since
    folder.copy(older, legacy("older/"))
    assert [*folder.files("out"), *folder.files("older")] == ["new", "new"]

import pytest

from factories.definitions.errors import DefinitionError, Unsupported
from runner.errors import Cancelled
from tests.runner.copy.harness import binary, csv, legacy, mapped


def test_text_is_rewritten_in_the_sinks_dialect(folder):
    folder.put("in/a.csv", 'zip;note\n00420;"say ""hi"""\n7;\n')
    output = folder.copy(csv("in/a.csv", columnDelimiter=";"), csv("out/b.csv"))
    assert folder.files("out") == {"b.csv": 'zip,note\r\n"00420","say \\"hi\\""\r\n"7",\r\n'}
    counts = {
        name: output[name] for name in ("rowsRead", "rowsCopied", "filesRead", "filesWritten")
    }
    assert counts == {"rowsRead": 2, "rowsCopied": 2, "filesRead": 1, "filesWritten": 1}
    assert (output["dataRead"], output["dataWritten"], output["errors"]) == (31, 38, [])
    assert folder.context.staged == ["out/b.csv"]


def test_a_stated_utf8_writes_its_mark(folder):
    folder.put("in/a.csv", "a\n")
    folder.copy(csv("in/a.csv"), csv("out/", encodingName="UTF-8"))
    assert folder.files("out") == {"a.csv": "\ufeffa\r\n"}


def test_merged_files_line_up_by_name_and_may_be_empty(folder):
    for name, text in {"1": "a,b\n", "2": "", "3": "B,a\n2,1\n"}.items():
        folder.put(f"in/{name}.csv", text)
    output = folder.copy(csv("in/"), csv("out/all.csv"))
    assert folder.files("out") == {"all.csv": 'a,b\r\n"1","2"\r\n'}
    assert (output["filesRead"], output["rowsCopied"]) == (3, 1)


@pytest.mark.parametrize("second", ["a,b,c\n1,2,3\n", "a\n1\n"])
def test_merged_files_must_have_the_same_columns(folder, second):
    folder.put("in/1.csv", "a,b\n1,2\n")
    folder.put("in/2.csv", second)
    assert "file 'in/2.csv'" in folder.fail(csv("in/"), csv("out/all.csv"))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"p.csv", "p1.csv", "p*.txt", "2024/p2.csv", "2024/05/p3.csv"}),
        ({"recursive": False}, {"p.csv", "p1.csv", "p*.txt"}),
        ({"wildcardFileName": "p?.csv", "recursive": False}, {"p.csv", "p1.csv"}),
        ({"wildcardFileName": "p^*.*"}, {"p*.txt"}),
        ({"wildcardFolderPath": "in/20*", "recursive": False}, {"2024/p2.csv"}),
        ({"wildcardFolderPath": "in/2024", "wildcardFileName": "*3.csv"}, {"05/p3.csv"}),
        ({"wildcardFileName": "*.xml"}, set()),
    ],
)
def test_files_are_chosen_and_keep_their_paths(folder, settings, expected):
    for name in ("p.csv", "p1.csv", "p*.txt", "2024/p2.csv", "2024/05/p3.csv"):
        folder.put(f"in/{name}", '"not, csv')
    output = folder.copy(binary("in/"), binary("out/"), source={"storeSettings": settings})
    assert folder.files("out") == dict.fromkeys(expected, '"not, csv')
    assert output["filesWritten"] == len(expected)
    assert "rowsRead" not in output


def test_a_wildcard_in_a_dataset_is_literal_except_in_a_legacy_one(folder):
    folder.put("in/p1.csv", "a\n")
    assert "'wildcardFileName'" in folder.fail(csv("in/p*.csv"), csv("out/"))
    folder.copy(legacy("in/p*.csv"), legacy("out/"))
    assert folder.files("out") == {"p1.csv": "a\n"}


def test_a_missing_file_names_its_near_match(folder):
    folder.put("in/Emp.txt", "a\n")
    assert "Emp.txt" in folder.fail(csv("in/emp.txt"), csv("out/"))


def test_made_up_names_stay_the_same_for_one_attempt(folder):
    folder.put("in/a/x.bin", "1")
    folder.put("in/b/x.bin", "2")
    for _ in range(2):
        folder.copy(legacy("in/"), legacy("out/"), sink={"copyBehavior": "FlattenHierarchy"})
    written = folder.files("out")
    assert sorted(written.values()) == ["1", "2"]
    assert all(name.startswith("Data.attempt.") and name.endswith(".bin") for name in written)


def test_bytes_are_merged_only_when_that_is_asked_for(folder):
    folder.put("in/a", "1")
    folder.put("in/b", "2")
    assert "2 files would all become 'out/x'" in folder.fail(binary("in/"), binary("out/x"))
    folder.copy(binary("in/"), binary("out/x"), sink={"copyBehavior": "MergeFiles"})
    assert folder.files("out") == {"x": "12"}


def test_no_file_is_named_unless_all_are_whole(folder):
    folder.put("in/1.csv", "a,b\n1,2\n")
    folder.put("in/2.csv", "a,b\n1,2,3\n")
    folder.put("out/1.csv", "old")
    outcome = folder.attempt(csv("in/"), csv("out/"))
    assert folder.files("out") == {"1.csv": "old"}
    assert outcome.error["errorCode"] == "2200"
    assert outcome.error["target"] == "Load"
    assert outcome.error["message"].startswith(
        "ErrorCode=DelimitedTextMoreColumnsThanDefined,'Type="
    )
    assert outcome.output["errors"][0]["Message"] == outcome.error["message"]
    assert (outcome.output["rowsCopied"], outcome.output["filesWritten"]) == (0, 0)


def test_a_cancel_just_before_the_commit_leaves_nothing(folder):
    folder.put("in/a.csv", "a\n1\n")
    with pytest.raises(Cancelled):
        folder.attempt(
            csv("in/"),
            csv("out/"),
            on_event=lambda event, it: event == "commit" and it.cancel.cancel(),
        )
    assert folder.files("out") == {}


def test_a_byte_copy_that_stops_halfway_lists_what_it_wrote(folder):
    folder.put("in/a", "1")
    folder.put("in/b", "2")
    (folder.root / "out/b").mkdir(parents=True)
    message = folder.fail(binary("in/"), binary("out/"), parallelCopies=1)
    assert message.endswith("These files were already written: 'out/a'.")


def test_a_lost_copy_is_repeated_unless_it_would_read_its_own_output(folder):
    folder.put("in/a.csv", "a\n1\n")
    folder.copy(csv("in/"), csv("out/"))
    assert (
        folder.copy(csv("in/"), csv("out/"), unsettled=folder.context.intents[0])["rowsRead"] == 1
    )
    folder.copy(csv("in/"), csv("in/all.csv"))
    outcome = folder.attempt(csv("in/"), csv("in/all.csv"), unsettled=folder.context.intents[0])
    assert "CommitOutcomeUnknown" in outcome.error["message"]
    assert not outcome.may_retry


def test_one_wide_column_is_refused_unless_it_is_declared(folder):
    folder.put("in/a.csv", "a;b\n1;2\n")
    assert "Set 'columnDelimiter' to \";\"" in folder.fail(csv("in/a.csv"), csv("out/"))
    assert (
        folder.copy(csv("in/a.csv") | {"schema": [{"name": "a;b"}]}, csv("out/"))["rowsRead"] == 1
    )


def test_a_mapping_picks_renames_and_retypes(folder):
    folder.put("in/a.csv", "x,03.04.2024,007\n")
    day = {"ordinal": 2, "type": "DateTime", "culture": "de-DE"}
    translator = mapped(
        ({"ordinal": 3, "type": "Int32"}, "n"),
        (day, {"name": "day", "format": "yyyy-MM-dd"}),
        (1, "t"),
    )
    folder.copy(csv("in/a.csv", firstRowAsHeader=False), csv("out/"), translator=translator)
    assert folder.files("out") == {"a.csv": 'n,day,t\r\n7,2024-04-03,"x"\r\n'}


@pytest.mark.parametrize(
    ("sink", "advice"),
    [
        (legacy("out/", columnDelimiter=","), "'quoteChar' or 'escapeChar'"),
        (csv("out/", encodingName="US-ASCII"), "has no 'é'"),
    ],
)
def test_a_value_that_would_not_read_back_is_refused(folder, sink, advice):
    folder.put("in/a.csv", 'a\nx\n"é,"\n')
    message = folder.fail(csv("in/a.csv"), sink)
    assert "row 2 (line 3), column 'a': 'é,'" in message
    assert advice in message


@pytest.mark.parametrize(
    ("source", "settings", "named"),
    [
        (csv("in/", compressionCodec="snappy"), {}, "snappy"),
        (csv("in/"), {"preserve": ["ACL"]}, "ACL"),
        (csv("in/"), {"sink": {"type": "NoSuchSink"}}, "NoSuchSink"),
    ],
)
def test_what_cannot_run_is_refused_by_name(folder, source, settings, named):
    with pytest.raises(Unsupported, match=named):
        folder.attempt(source, csv("out/"), **settings)


def test_a_script_is_not_ignored_because_the_sink_is_a_file(folder):
    with pytest.raises(DefinitionError, match="'preCopyScript' does not apply"):
        folder.attempt(csv("in/"), csv("out/"), sink={"preCopyScript": "DELETE FROM t"})

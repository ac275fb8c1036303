import os

import pytest

from factories.definitions.errors import DefinitionError
from runner.stores.base import LocalFolders
from tests.runner.copy.harness import binary, csv, legacy, mapped


def choosing(**settings):
    return {"storeSettings": settings}


def splitting(rows, **settings):
    return {"formatSettings": {"maxRowsPerFile": rows, **settings}}


def adding(**columns):
    return {"additionalColumns": [{"name": key, "value": value} for key, value in columns.items()]}


@pytest.fixture
def tree(folder):
    for name in ("2024/a.csv", "2024/b.csv", "20.csv", "19.csv"):
        folder.put(f"in/{name}", "n\n1\n")
    return folder


def test_a_prefix_keeps_the_path_after_its_last_slash(tree):
    tree.copy(binary("unused/"), binary("out/"), source=choosing(prefix="in/20"))
    assert set(tree.files("out")) == {"2024/a.csv", "2024/b.csv", "20.csv"}


def test_a_file_list_may_be_saved_by_notepad(tree):
    tree.put("list.txt", "\ufeff2024\\b.csv \r\n\r\n./19.csv\r\n19.csv")
    output = tree.copy(csv("in/"), csv("out/"), source=choosing(fileListPath="list.txt"))
    assert (set(tree.files("out")), output["rowsRead"]) == ({"2024/b.csv", "19.csv"}, 2)


def test_a_listed_file_that_is_missing_fails_unless_it_may_be_skipped(tree):
    tree.put("list.txt", "19.csv\ngone.csv\n")
    sides, source = (binary("in/"), binary("out/")), choosing(fileListPath="list.txt")
    assert "line 2" in tree.fail(*sides, source=source)
    output = tree.copy(*sides, source=source, skipErrorFile={"fileMissing": True})
    assert (output["filesWritten"], output["filesSkipped"]) == (1, 1)


def test_two_ways_of_choosing_are_one_too_many(tree):
    with pytest.raises(DefinitionError, match="'prefix' and 'wildcardFileName'"):
        tree.attempt(csv("in/"), csv("out/"), source=choosing(prefix="a", wildcardFileName="b*"))


def test_the_start_time_is_taken_and_the_end_time_is_not(folder):
    for second in (9, 10, 20):
        folder.put(f"in/{second}", "")
        os.utime(folder.root / f"in/{second}", (second, second))
    source = choosing(
        modifiedDatetimeStart="1970-01-01T00:00:10Z", modifiedDatetimeEnd="1970-01-01T00:00:20Z"
    )
    folder.copy(binary("in/"), binary("out/"), source=source)
    assert set(folder.files("out")) == {"10"}


def test_one_wildcard_takes_a_header_only_file_with_the_others(folder):
    folder.put("in/p1.csv", "a,b\n")
    folder.put("in/p2.csv", "a,b\n1,2")
    output = folder.copy(csv("in/"), csv("out/a.csv"), source=choosing(wildcardFileName="p*.csv"))
    assert (output["filesRead"], output["rowsCopied"]) == (2, 1)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 'n,at,none\r\n"1","10:30",\r\n'),
        ({"partitionRootPath": "in"}, 'n,year,at,none\r\n"1","2024","10:30",\r\n'),
    ],
)
def test_partition_folders_become_columns(folder, settings, expected):
    folder.put("in/year=2024/at=10%3A30/none=__HIVE_DEFAULT_PARTITION__/x=y.csv", "n\n1\n")
    source = choosing(enablePartitionDiscovery=True, **settings)
    folder.copy(csv("in/year=2024/"), csv("out/a.csv"), source=source)
    assert folder.files("out") == {"a.csv": expected}


def test_additional_columns_come_last_and_can_be_mapped(tree):
    source = adding(file="$$FILEPATH", again="$$COLUMN:N", run=7)
    tree.copy(csv("in/2024/a.csv"), csv("out/"), source=source)
    tree.copy(csv("in/"), csv("out/all"), source=source, translator=mapped(("file", "f")))
    assert tree.files("out") == {
        "a.csv": 'n,file,again,run\r\n"1","a.csv","1","7"\r\n',
        "all": 'f\r\n"19.csv"\r\n"20.csv"\r\n"2024/a.csv"\r\n"2024/b.csv"\r\n',
    }
    assert "two columns named 'N'" in tree.fail(csv("in/"), csv("out/"), source=adding(N="x"))


@pytest.mark.parametrize(("rows", "expected"), [(0, [0]), (2, [2]), (4, [2, 2]), (5, [2, 2, 1])])
def test_each_numbered_file_has_the_header_and_none_is_empty(folder, rows, expected):
    folder.put("in/a.csv", "n\n" + "1\n" * rows)
    folder.copy(csv("in/"), csv("out/"), sink=splitting(2))
    assert folder.files("out") == {
        f"a_{at:05}.csv": "n\r\n" + '"1"\r\n' * count for at, count in enumerate(expected)
    }


def test_merged_rows_are_split_under_the_prefix_with_one_order_of_columns(folder):
    folder.put("in/1.csv", "a,b\n1,2\n")
    folder.put("in/2.csv", "b,a\n4,3\n6,5\n")
    sink = splitting(2, fileNamePrefix="part", fileExtension=".csv")
    folder.put("out/part_00002.csv", "old")
    folder.copy(csv("in/"), csv("out/"), sink=sink | {"copyBehavior": "MergeFiles"})
    assert folder.files("out") == {
        "part_00000.csv": 'a,b\r\n"1","2"\r\n"3","4"\r\n',
        "part_00001.csv": 'a,b\r\n"5","6"\r\n',
        "part_00002.csv": "old",
    }
    assert "'out/part_00002.csv' is left from an earlier" in folder.warnings


def test_a_fault_in_a_later_numbered_file_is_placed_and_leaves_none(folder):
    folder.put("in/a.csv", "n\n1\n2\n3\nx\n")
    translator = mapped(({"name": "n", "type": "Int32"}, "n"))
    message = folder.fail(csv("in/"), csv("out/"), sink=splitting(1), translator=translator)
    assert "row 4 (line 5)" in message
    assert folder.files("out") == {}


def test_last_rows_that_are_null_survive_two_copies(folder):
    folder.put("in/a.csv", "a,b\n1,x\n2,\n3,\n")
    folder.copy(csv("in/"), csv("mid/"), translator=mapped(("b", "b")))
    folder.copy(csv("mid/"), csv("out/", nullValue="NULL"))
    assert folder.files("out") == {"a.csv": 'b\r\n"x"\r\nNULL\r\nNULL\r\n'}
    assert "'quoteChar'" in folder.fail(csv("mid/"), legacy("bare/", nullValue=""))


@pytest.mark.parametrize("dataset", [binary, csv])
def test_names_that_differ_in_case_are_refused_where_the_disk_ignores_it(
    folder, dataset, monkeypatch
):
    folder.put("in/a.csv", "n\n1\n")
    folder.put("in/A.csv", "n\n2\n")
    if len(folder.files("in")) == 1:
        pytest.skip("This disk cannot hold the two source files.")
    assert folder.copy(dataset("in/"), dataset("out/"))["filesWritten"] == 2

    def exists_in_any_case(path):
        return path.name.lower() in (each.name.lower() for each in path.parent.iterdir())

    monkeypatch.setattr(os.path, "lexists", exists_in_any_case)
    assert "'new/A.csv' and 'new/a.csv'" in folder.fail(dataset("in/"), dataset("new/"))
    assert folder.context.staged == []


@pytest.mark.parametrize(
    ("dataset", "settings", "named"),
    [
        (csv, {"source": choosing(deleteFilesAfterCompletion=True)}, "deleteFiles"),
        (csv, {"preserve": ["Attributes"]}, "preserve"),
        (binary, {"source": adding(a="b")}, "additionalColumns"),
        (binary, {"sink": splitting(2)}, "maxRowsPerFile"),
        (binary, {"sink": {"metadata": [{"name": "a", "value": "b"}]}}, "metadata"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(tree, dataset, settings, named):
    with pytest.raises(DefinitionError, match=named):
        tree.attempt(dataset("in/"), dataset("out/"), **settings)


def test_a_stand_in_takes_many_files_and_says_that_it_keeps_no_attributes(folder):
    folder.local = LocalFolders.under(folder.root)
    files = {f"{number % 3}/{number}": str(number) for number in range(30)}
    for name, text in files.items():
        folder.put(f"local/storage/Files/in/{name}", text)
    source = choosing(deleteFilesAfterCompletion=True)
    folder.copy(binary("in/"), binary("out/"), source=source, preserve=["Attributes"])
    assert folder.files(".headrace/storage/Files/out") == files
    assert folder.files(".headrace/storage/Files/in") == {}
    assert "'preserve' has no effect" in folder.warnings


@pytest.mark.parametrize("kind", ["Json", "Parquet", "Avro", "Orc"])
def test_other_formats_are_split_and_gain_columns_too(folder, kind):
    folder.put("in/a.csv", "n\n1\n2\n3\n")
    between = binary("mid/") | {"type": kind}
    if kind == "Json":
        between["typeProperties"]["compression"] = {"type": "gzip"}
    folder.copy(csv("in/"), between, sink=splitting(2))
    folder.copy(between, csv("out/all"), source=adding(file="$$FILEPATH"))
    end = "json.gz" if kind == "Json" else kind.lower()
    rows = [f'"{n}","a_0000{n // 3}.{end}"' for n in (1, 2, 3)]
    assert folder.files("out")["all"].splitlines() == ["n,file", *rows]


def test_an_older_dataset_may_have_a_file_filter(tree):
    source = legacy("in/")
    source["typeProperties"]["fileFilter"] = "1*.csv"
    tree.copy(source, legacy("out/"))
    assert set(tree.files("out")) == {"19.csv"}

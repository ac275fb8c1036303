import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from factories.definitions.errors import DefinitionError
from runner.copy import documents
from tests.runner.copy.formats.datasets import TRUNCATING, at, file, lines, objects, older, typed
from tests.runner.copy.harness import csv, mapped, table

IN, OUT, TEXT = file("Json", "in/a.json"), file("Json", "out/a.json"), csv("out/a.csv")
ORDERS = '[{"id":1,"l":[]},{"id":2,"l":[{"k":7},{"k":8}]}]'
UNROLLED = mapped((at("$.id"), "id"), (at("['k']"), "k")) | {"collectionReference": "$.l"}


def rows(bench, name):
    bench.copy(table(name), csv("out/table.csv"))
    return lines(bench, "out/table.csv")[1:]


def test_an_empty_array_loads_no_rows(bench):
    bench.database.run("CREATE TABLE t (id int)")
    bench.put("in/a.json", "[]")
    assert bench.copy(IN, table("t"))["rowsCopied"] == 0


def test_records_with_an_empty_array_are_dropped_and_counted(bench):
    bench.database.run("CREATE TABLE t (id int, k int)")
    bench.put("in/a.json", ORDERS.replace('{"k":8}', '{"k":8},{"k":9}'))
    output = bench.copy(IN, table("t"), translator=UNROLLED)
    assert (output["rowsRead"], output["rowsCopied"]) == (2, 3)
    assert "1 record gave no row" in bench.warnings
    assert rows(bench, "t") == ["2,7", "2,8", "2,9"]


def test_a_number_is_not_read_in_the_factorys_culture(bench):
    bench.database.run("CREATE TABLE t (n numeric)")
    bench.put("in/a.json", '{"n":1.234} {"n":"1.234"} {"n":"2,5"} {"n":12345678901234567890.01}')
    bench.copy(IN, table("t"), culture="de-DE")
    assert rows(bench, "t") == ["1.234", "1234", "2.5", "12345678901234567890.01"]


@pytest.mark.parametrize(
    "translator",
    [
        UNROLLED,
        json.dumps(UNROLLED),
        {"schemaMapping": {"$.id": "id", "['k']": "k"}, "collectionReference": "$['l']"},
        {"schemaMapping": {"$.id": "id", "k": "k"}, "collectionReference": "$.l"},
    ],
)
def test_each_spelling_of_a_mapping_unrolls_an_array(folder, translator):
    folder.put("in/a.json", ORDERS)
    folder.copy(IN, TEXT, translator=translator)
    assert lines(folder) == ["id,k", "2,7", "2,8"]


def test_the_older_format_has_paths_of_its_own(folder):
    folder.put("in/a.json", ORDERS)
    paths = {"order": "$.id", "item": "k"}
    folder.copy(
        older("JsonFormat", "in/a.json", jsonNodeReference="$.l", jsonPathDefinition=paths), TEXT
    )
    assert lines(folder) == ["order,item", "2,7", "2,8"]


def test_with_no_mapping_objects_open_and_arrays_stay_as_text(folder):
    folder.put("in/a.json", '{"a":{"b":1.10},"l":[1]} {"a":null}')
    folder.copy(IN, TEXT)
    assert lines(folder) == ["a.b,l", "1.10,[1]", ","]


def test_a_later_new_key_fails_by_name(folder):
    folder.put("in/a.json", '{"a":1} {"a":2,"b":{"c":3}}')
    assert "record 2: it has the key 'b.c'" in folder.fail(IN, TEXT)
    assert not folder.files("out")


def test_a_mapped_object_needs_leave_to_become_text(folder):
    folder.put("in/a.json", '{"a":{"b":1.10}}')
    translator = mapped((at("$['a']"), "a"))
    assert "mapComplexValuesToString" in folder.fail(IN, TEXT, translator=translator)
    folder.copy(IN, OUT, translator=mapped((at("$.a"), at("$.x.y")), (at("$.a.b"), at("$.x.z"))))
    assert folder.files("out")["a.json"] == '{"x":{"y":{"b":1.10},"z":1.10}}\r\n'
    folder.copy(
        IN,
        csv("out/a.csv", escapeChar='"'),
        translator=translator | {"mapComplexValuesToString": True},
    )
    assert lines(folder) == ["a", "{b:1.10}"]


def test_a_path_that_never_matches_gives_null_and_a_warning(folder):
    folder.put("in/a.json", '{"id":1}')
    folder.copy(IN, TEXT, translator=mapped((at("$.id"), "a"), (at("$.ID"), "b")))
    assert lines(folder) == ["a,b", "1,"]
    assert "no record has 'ID'" in folder.warnings


def test_documents_go_whole_with_every_digit(folder):
    written = [
        '{"a":1.10,"b":[1e400,{"c":"é\\n"}]}',
        '{"new":123456789012345678901234567890}',
        "{}",
    ]
    folder.put("in/a.json", f"[{','.join(written)}]")
    folder.copy(IN, OUT)
    assert folder.files("out")["a.json"].splitlines() == written


def test_additional_columns_join_documents_and_mappings(folder):
    folder.put("in/a.json", '{"a":1} {}')
    source = {"additionalColumns": [{"name": "src", "value": "$$FILEPATH"}]}
    folder.copy(IN, OUT, source=source)
    assert objects(folder) == [{"a": 1, "src": "a.json"}, {"src": "a.json"}]
    folder.copy(IN, TEXT, source=source, translator=mapped((at("$.a"), "a"), (at("$['src']"), "s")))
    assert lines(folder) == ["a,s", "1,a.json", ",a.json"]
    folder.put("in/a.json", '{"src":1}')
    assert "it has 'src' already" in folder.fail(IN, OUT, source=source)


@pytest.mark.parametrize(
    ("text", "expected"), [("a\n", []), ("a\n1\n2\n", [{"a": "1"}, {"a": "2"}])]
)
def test_an_array_of_objects_is_valid_json(folder, text, expected):
    folder.put("in/a.csv", text)
    folder.copy(csv("in/a.csv"), OUT, sink={"formatSettings": {"filePattern": "arrayOfObjects"}})
    assert json.loads(folder.files("out")["a.json"]) == expected


def test_the_older_format_nests_at_its_separator(folder):
    folder.put("in/a.csv", "a.b,a.c,d\n1,2,😀\n")
    folder.copy(csv("in/a.csv"), older("JsonFormat", "out/a.json", encodingName="US-ASCII"))
    assert objects(folder) == [{"a": {"b": "1", "c": "2"}, "d": "😀"}]


def test_sink_paths_that_overlap_fail(folder):
    folder.put("in/a.csv", "a,b\n1,2\n")
    translator = mapped(("a", at("$.x")), ("b", at("$.x.y")))
    assert "'x.y' overlaps" in folder.fail(csv("in/a.csv"), OUT, translator=translator)


@pytest.mark.parametrize("path", ["$.a[*].b", "$..b", "$.a[?(@.b)]", "$['a'"])
def test_a_path_to_many_values_is_refused(folder, path):
    with pytest.raises(DefinitionError, match="not a path to one value"):
        folder.attempt(IN, TEXT, translator=mapped((at(path), "a")))


def test_columns_that_only_the_first_record_names_bound_a_batch(folder, monkeypatch):
    sizes, make_parts = [], documents.loose_parts

    def noting(job, label, names, columns, *rest, **named):
        sizes.append(len(columns[0]))
        return make_parts(job, label, names, columns, *rest, **named)

    monkeypatch.setattr(documents, "BATCH_VALUES", 200)
    monkeypatch.setattr(documents, "loose_parts", noting)
    folder.put("in/a.json", ("{" + ",".join(f'"c{n}":1' for n in range(100)) + "}") * 6)
    folder.copy(IN, TEXT)
    assert sizes == [2, 2, 2]


def test_a_typed_file_gets_the_widest_type_of_all_the_records(folder, monkeypatch):
    monkeypatch.setattr(documents, "BATCH_VALUES", 10)
    folder.put("in/a.json", '{"n":1,"late":null,"mixed":1} {"n":1.5,"late":true,"mixed":"x"}')
    folder.copy(IN, file("Parquet", "out/a.parquet"), translator=TRUNCATING)
    written = pq.read_table(folder.root / "out/a.parquet")
    assert written.schema.types == [pa.decimal128(38, 18), pa.bool_(), pa.string()]
    assert written.to_pydict() == {
        "n": [1, Decimal("1.5")],
        "late": [None, True],
        "mixed": ["1", "x"],
    }


def test_a_bad_value_is_placed_by_its_record(folder):
    folder.put("in/a.json", '{"n":"1"} {"n":"ten"}')
    message = folder.fail(IN, OUT, translator=mapped((at("$.n"), typed("n", "Int32"))))
    assert "record 2, column 'n': 'ten'" in message


def test_a_file_that_changes_format_changes_extension(folder):
    folder.put("in/day/a.csv", "a\n1\n")
    folder.copy(csv("in/"), file("Json", "out/"))
    assert folder.files("out") == {"day/a.json": '{"a":"1"}\r\n'}


def test_a_new_table_gets_the_widest_type_of_all_the_records(bench, monkeypatch):
    monkeypatch.setattr(documents, "BATCH_VALUES", 10)
    bench.put("in/a.json", '{"n":1,"late":null} {"n":1.5,"late":true}')
    bench.copy(IN, table("t"), sink={"tableOption": "autoCreate"}, translator=TRUNCATING)
    assert bench.database.run("SELECT * FROM t") == [(1, None), (Decimal("1.5"), True)]


def test_an_exponent_changes_no_other_number(folder):
    folder.put("in/a.json", '{"n":1.10} {"n":1e-7} {"n":1234567890123456}')
    folder.copy(IN, TEXT)
    assert lines(folder) == ["n", "1.10", "0.0000001", "1234567890123456"]


def test_only_numbers_that_no_decimal_holds_become_floats(folder, monkeypatch):
    monkeypatch.setattr(documents, "BATCH_VALUES", 10)
    folder.put("in/a.json", '{"n":9007199254740993,"f":1} {"n":1e-7,"f":1e300}')
    folder.copy(IN, file("Parquet", "out/a.parquet"))
    written = pq.read_table(folder.root / "out/a.parquet").to_pydict()
    assert written == {"n": [9007199254740993, Decimal("1e-7")], "f": [1.0, 1e300]}


def test_a_name_fits_a_key_in_another_letter_case(folder):
    folder.put("in/a.json", '{"id":1} {"Id ":2} {"ID":3,"id":4} {}')
    folder.copy(IN, OUT, translator=mapped(("ID", "x")))
    assert [each["x"] for each in objects(folder)] == [1, 2, 3, None]
    folder.copy(IN, OUT, translator=mapped(("ID", "x"), ("id", "y")))
    assert objects(folder)[0] == {"x": None, "y": 1}
    assert "fits both" in folder.fail(IN, OUT, translator=mapped(("iD", "x")))


def test_a_partition_cannot_repeat_a_key_of_a_whole_document(folder):
    folder.put("in/y=1/a.json", '{"y":2}')
    source = {"storeSettings": {"enablePartitionDiscovery": True}}
    assert "it has 'y' already" in folder.fail(file("Json", "in/"), OUT, source=source)


@pytest.mark.parametrize("sink", [{}, {"tableOption": "autoCreate"}], ids=["present", "created"])
def test_files_with_different_keys_fill_one_table(bench, sink):
    if not sink:
        bench.database.run("CREATE TABLE t (id int, a text, b int, other int DEFAULT 5)")
    bench.put("in/1.json", '{"id": 1, "a": "x"}')
    bench.put("in/2.json", '{"b": 7, "ID": 2}')
    bench.put("in/3.json", "[]")
    assert bench.copy(file("Json", "in/"), table("t"), sink=sink)["rowsCopied"] == 2
    assert bench.database.run("SELECT id, a, b FROM t ORDER BY id") == [
        (1, "x", None),
        (2, None, 7),
    ]


@pytest.mark.parametrize(
    ("second", "said"),
    [
        ('{"id": 2, "c": 1}', "2.json': the sink has no column 'c'"),
        ('{"a": "y"}', "2.json', record 1, column 'id'"),
    ],
)
def test_a_file_whose_keys_do_not_fit_the_table_is_named(bench, second, said):
    bench.database.run("CREATE TABLE t (id int NOT NULL, a text)")
    bench.put("in/1.json", '{"id": 1, "a": "x"}')
    bench.put("in/2.json", second)
    assert said in bench.fail(file("Json", "in/"), table("t"))
    assert bench.database.run("SELECT * FROM t") == []


@pytest.mark.parametrize("path", ["$.l[*]", "$['l'][ * ]"])
def test_a_collection_may_be_written_with_a_wildcard_for_its_items(folder, path):
    folder.put("a.json", '{"l": [{"n": 1}, {"n": 2}]}')
    translator = mapped((at("n"), "n")) | {"collectionReference": path}
    folder.copy(file("Json", "a.json"), csv("out/a.csv"), translator=translator)
    assert lines(folder) == ["n", "1", "2"]

import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

from factories.definitions.errors import Unsupported
from runner.formats.typed import parquet as parquet_format
from tests.runner.copy.formats.datasets import (
    TRUNCATING,
    file,
    lines,
    objects,
    older,
    parquet,
    typed,
)
from tests.runner.copy.harness import csv, mapped, table
from tests.runner.copy.test_probe import why_not

TEXT, JSON = csv("in/a.csv"), file("Json", "out/a.json")
PARQUET_IN, PARQUET_OUT = file("Parquet", "in/a"), file("Parquet", "out/a")
KINDS = ["Parquet", "Avro", "Orc"]
CODECS = {
    ("Parquet", "compressionCodec"): ["none", "snappy", "gzip", "zstd", "brotli", "lz4"],
    ("Avro", "avroCompressionCodec"): ["none", "deflate", "snappy", "xz", "bzip2"],
    ("Orc", "orcCompressionCodec"): ["none", "zlib", "snappy"],
}


def as_type(kind, **more):
    return mapped(("a", typed("a", kind, **more)))


def avro(fields, *records):
    schema = {
        "type": "record",
        "name": "R",
        "fields": [{"name": n, "type": t} for n, t in fields.items()],
    }
    data = io.BytesIO()
    fastavro.writer(data, schema, records)
    return data.getvalue()


def orc(columns):
    data = io.BytesIO()
    pyarrow.orc.write_table(pa.table(columns), data)
    return data.getvalue()


@pytest.mark.parametrize("kind", KINDS)
def test_a_postgres_table_comes_back_equal(bench, kind):
    bench.database.run(
        """CREATE TABLE a (n numeric(38,10), free numeric, t timestamp, z timestamptz, c time,
             d date, g uuid, b bytea, f float8, s text);
           CREATE TABLE b (LIKE a);
           INSERT INTO a VALUES
             (-9999999999999999999999999999.0000000001, 1.5, '9999-12-31 23:59:59.999999',
              '0001-01-01 00:00:00.000001+00', '23:59:59.999999', '0001-01-01', gen_random_uuid(),
              '\\x00ff', 'NaN', ''),
             (null, null, null, null, null, null, null, null, null, null)"""
    )
    bench.copy(table("a"), file(kind, "out/a"))
    bench.copy(file(kind, "out/a"), table("b"))
    query = "SELECT count(*) FROM (TABLE a INTERSECT TABLE b) AS same"
    bench.copy(table("a"), csv("out/a.csv"), source={"query": query})
    assert lines(bench) == ["count", "2"]


@pytest.mark.parametrize(
    ("kind", "key", "codec"), [(*each, codec) for each in CODECS for codec in CODECS[each]]
)
def test_each_codec_packs_and_unpacks(folder, kind, key, codec):
    folder.put("in/a.csv", "a\n" + "x" * 5000 + "\n")
    folder.copy(TEXT, file(kind, "between/a", **{key: codec}))
    folder.copy(file(kind, "between/a"), JSON)
    assert objects(folder) == [{"a": "x" * 5000}]
    assert ((folder.root / "between/a").stat().st_size > 5000) == (codec == "none")


@pytest.mark.parametrize("kind", KINDS)
def test_the_older_formats_write_and_read(folder, kind):
    folder.put("in/a.csv", "a,b\n1,2\n")
    structure = [typed("a", "Int32"), typed("b", "String")]
    folder.copy(TEXT, older(f"{kind}Format", "between/a", structure), version=1)
    folder.copy(older(f"{kind}Format", "between/a", ["a"]), JSON, version=1)
    assert objects(folder) == [{"a": 1}]


def test_other_programs_read_our_int96_and_row_groups(folder, monkeypatch):
    monkeypatch.setattr(parquet_format, "GROUP_BYTES", 1)
    folder.put("in/1.csv", "a\n0001-01-01 00:00:00.000001\n")
    folder.put("in/2.csv", "a\n9999-12-31 23:59:59.9999999\n")
    folder.copy(csv("in/"), PARQUET_OUT, translator=as_type("DateTime"))
    written = pq.ParquetFile(folder.root / "out/a")
    assert (written.num_row_groups, written.schema.column(0).physical_type) == (2, "INT96")
    query = "SELECT a::varchar FROM read_parquet(?)"
    assert duckdb.connect().execute(query, [str(folder.root / "out/a")]).fetchall() == [
        ("0001-01-01 00:00:00.000001",),
        ("9999-12-31 23:59:59.999999",),
    ]


def test_far_years_in_another_programs_int96_do_not_wrap_around(folder):
    moments = ["9999-12-31T23:59:59.999999", "0001-01-01T00:00:00"]
    values = pa.array(moments).cast(pa.timestamp("us"))
    folder.put("in/a", parquet({"a": values}, use_deprecated_int96_timestamps=True))
    folder.copy(PARQUET_IN, JSON)
    assert objects(folder) == [{"a": each} for each in moments]


@pytest.mark.parametrize(
    ("kind", "write"),
    [
        ("Parquet", parquet),
        ("Parquet", lambda columns: parquet(columns, use_deprecated_int96_timestamps=True)),
        ("Orc", orc),
    ],
)
def test_nanoseconds_follow_the_truncation_rule(folder, kind, write):
    folder.put("in/a", write({"a": pa.array([123_456_789, -2_000_000_001], pa.timestamp("ns"))}))
    assert "more than seven digits" in folder.fail(file(kind, "in/a"), JSON)
    assert folder.copy(file(kind, "in/a"), JSON, translator=TRUNCATING)["valuesTruncated"] == {
        "a": 2
    }
    assert objects(folder) == [
        {"a": "1970-01-01T00:00:00.1234567"},
        {"a": "1969-12-31T23:59:57.9999999"},
    ]


def test_an_offset_in_parquet_follows_the_truncation_rule(folder):
    folder.put("in/a.csv", "a\n2024-03-05 14:00:00 +01:00\n")
    translator = as_type("DateTimeOffset", scale=6)
    assert "lose its offset" in folder.fail(TEXT, PARQUET_OUT, translator=translator)
    output = folder.copy(TEXT, PARQUET_OUT, translator=translator | TRUNCATING)
    assert output["valuesTruncated"] == {"a": 1}
    assert pq.read_table(folder.root / "out/a")["a"][0].as_py() == datetime(
        2024, 3, 5, 13, tzinfo=UTC
    )


def test_the_second_that_orc_cannot_hold_is_refused(folder):
    folder.put("in/a.csv", "a\n1969-12-31 23:59:59.001\n")
    assert "last second of 1969" in folder.fail(
        TEXT, file("Orc", "out/a"), translator=as_type("DateTime")
    )


def test_a_mapping_sizes_a_decimal(folder):
    folder.put("in/a.csv", "a\n1.25\n")
    folder.copy(TEXT, PARQUET_OUT, translator=as_type("Decimal", precision=50, scale=2))
    assert pq.read_schema(folder.root / "out/a").types == [pa.decimal256(50, 2)]
    folder.copy(PARQUET_OUT, JSON)
    assert objects(folder) == [{"a": Decimal("1.25")}]
    narrow = as_type("Decimal", precision=5, scale=1)
    assert "would lose digits" in folder.fail(TEXT, PARQUET_OUT, translator=narrow)


def test_parquets_other_types_are_exact(folder):
    columns = {
        "u": pa.array([2**64 - 1], pa.uint64()),
        "e": pa.array(["x"]).dictionary_encode(),
        "t": pa.array([1500], pa.time32("ms")),
        "s": pa.array([-90], pa.duration("s")),
        "g": pa.array([bytes(16)], pa.uuid()),
        "n": pa.nulls(1),
    }
    folder.put("in/a", parquet(columns))
    folder.copy(PARQUET_IN, csv("out/a.csv"))
    guid = "00000000-0000-0000-0000-000000000000"
    assert lines(folder)[1] == f"{2**64 - 1},x,00:00:01.5000000,-00:01:30,{guid},"


def test_avros_logical_types_are_exact(folder):
    fields = {
        "n": {
            "type": "fixed",
            "name": "N",
            "size": 16,
            "logicalType": "decimal",
            "precision": 30,
            "scale": 2,
        },
        "again": ["null", "N"],
        "d": {"type": "int", "logicalType": "date"},
        "t": {"type": "long", "logicalType": "timestamp-nanos"},
        "e": {"type": "enum", "name": "E", "symbols": ["A"]},
    }
    number = Decimal("1234567890123456789012345678.91")
    folder.put(
        "in/a", avro(fields, {"n": number, "again": number, "d": date.max, "t": 100, "e": "A"})
    )
    folder.copy(file("Avro", "in/a"), JSON)
    moment = "1970-01-01T00:00:00.0000001+00:00"
    assert objects(folder) == [
        {"n": number, "again": number, "d": "9999-12-31", "t": moment, "e": "A"}
    ]


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("Parquet", parquet({"l": [[1]], "a": [2]})),
        ("Orc", orc({"l": [[1]], "a": [2]})),
        ("Avro", avro({"l": {"type": "array", "items": "int"}, "a": "int"}, {"l": [1], "a": 2})),
    ],
    ids=["Parquet", "Orc", "Avro"],
)
def test_a_nested_column_is_refused_unless_left_out(folder, kind, data):
    folder.put("in/a", data)
    assert "the column 'l' is of type" in folder.fail(file(kind, "in/a"), JSON)
    folder.copy(file(kind, "in/a"), JSON, translator=mapped((2, "b")))
    assert objects(folder) == [{"b": 2}]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("kept", [0, 20, -5])
def test_a_file_that_is_cut_short_fails(folder, kind, kept):
    folder.put("in/a.csv", "a\n1\n")
    folder.copy(TEXT, file(kind, "in/a"))
    folder.put("in/a", (folder.root / "in/a").read_bytes()[:kept])
    assert "file 'in/a': it cannot be read as" in folder.fail(file(kind, "in/a"), JSON)
    assert not folder.files("out")


@pytest.mark.parametrize("kind", KINDS)
def test_split_files_are_each_whole(folder, kind):
    folder.put("in/a.json", '{"a":1} {"a":2} {"a":3}')
    sink = {"formatSettings": {"maxRowsPerFile": 2}}
    assert folder.copy(file("Json", "in/"), file(kind, "split/"), sink=sink)["filesWritten"] == 2
    folder.copy(file(kind, "split/"), JSON)
    assert objects(folder) == [{"a": 1}, {"a": 2}, {"a": 3}]


@pytest.mark.parametrize("kind", KINDS)
def test_a_source_with_no_columns_gives_a_file_with_no_rows(folder, kind):
    folder.put("in/a.json", "[]")
    folder.copy(file("Json", "in/a.json"), file(kind, "between/a"))
    assert folder.copy(file(kind, "between/a"), JSON)["rowsCopied"] == 0


def test_a_name_that_cannot_be_written_is_refused(folder):
    folder.put("in/a.csv", "self,Unit Price\n1,2\n")
    assert "cannot name a column 'self'" in folder.fail(TEXT, file("Orc", "out/a"))
    assert "cannot take the name 'Unit Price'" in folder.fail(TEXT, file("Avro", "out/a"))


@pytest.mark.parametrize(
    "sink",
    [file("Excel", "out/a"), file("Xml", "out/a"), file("Orc", "out/a", orcCompressionCodec="lzo")],
)
def test_what_cannot_be_written_is_refused(folder, sink):
    with pytest.raises(Unsupported):
        folder.attempt(TEXT, sink)


@pytest.mark.parametrize("kind", KINDS)
def test_a_slice_counts_a_typed_files_rows(folder, kind):
    folder.put("in/a.csv", "a\n1\n2\n")
    data = older(f"{kind}Format", "out/a")
    folder.copy(TEXT, data)
    assert why_not(folder, data, rows=2) == "ready"
    assert "has 2 rows" in why_not(folder, data, rows=3)


@pytest.mark.parametrize("kind", ["Parquet", "Orc"])
def test_any_text_can_name_a_column(folder, kind):
    names = ["a", "a.b", "Prix €", "x:`y`,<z>", "n" * 200]
    record = dict.fromkeys(names, "2024-03-05T14:00:00.0000001")
    folder.put("in/a.json", json.dumps(record))
    translator = mapped(*((name, typed(name, "DateTime")) for name in names))
    folder.copy(file("Json", "in/a.json"), file(kind, "between/a"), translator=translator)
    folder.copy(file(kind, "between/a"), JSON)
    assert objects(folder) == [record]


@pytest.mark.parametrize(("kind", "write"), [("Parquet", parquet), ("Orc", orc)])
def test_an_instant_is_read_with_an_offset_of_zero(folder, kind, write):
    folder.put("in/a", write({"a": pa.array([1], pa.timestamp("ms", "UTC"))}))
    folder.copy(file(kind, "in/a"), JSON)
    assert objects(folder) == [{"a": "1970-01-01T00:00:00.001+00:00"}]


def test_parquets_enum_is_text_and_its_interval_is_refused(folder):
    as_string, as_enum = b"\x25\x00\x4c\x1c", b"\x25\x08\x4c\x4c"
    folder.put("in/a", parquet({"a": ["red"]}, store_schema=False).replace(as_string, as_enum))
    assert pq.read_schema(folder.root / "in/a").types == [pa.binary()]
    folder.copy(PARQUET_IN, JSON)
    assert objects(folder) == [{"a": "red"}]
    duckdb.connect().sql("SELECT INTERVAL 1 MONTH AS a").write_parquet(str(folder.root / "in/a"))
    assert "of type Interval" in folder.fail(PARQUET_IN, JSON)


def test_an_avro_union_of_only_null_is_a_column_of_nulls(folder):
    fields = [{"name": "a", "type": "int"}, {"name": "b", "type": ["null"]}]
    data = io.BytesIO()
    fastavro.writer(data, {"type": "record", "name": "R", "fields": fields}, [{"a": 1, "b": None}])
    folder.put("in/a.avro", data.getvalue())
    folder.copy(file("Avro", "in/a.avro"), csv("out/a.csv"))
    assert lines(folder) == ["a,b", "1,"]


def test_the_mark_that_spark_leaves_in_a_folder_is_passed_over(folder):
    folder.put("in/_SUCCESS", b"")
    pq.write_table(pa.table({"a": ["x"]}), folder.root / "in/part-0.parquet")
    output = folder.copy(file("Parquet", "in/"), csv("out/a.csv"))
    assert (output["filesRead"], output["rowsCopied"]) == (1, 1)

"""Values, files, SQL and replies past each limit. One run has an activity for each."""

import gzip
import io
import zipfile

from tests.limits.growing import nested, not_refused, steps
from tests.runner.activities.calling import activity, reference, web_activity
from tests.runner.activities.data.documents import dataset
from tests.runner.copy.formats.datasets import workbook
from tests.support import control
from tests.support.documents import lake, pipeline, service, write_factory
from tests.support.templates import zip_of
from tests.support.web import reply

MEGABYTE = b"x" * 2**20


def errors(headrace, folder, *resources):
    write_factory(folder, *resources)
    # One at a time, so that the cap is for one refusal.
    headrace.variables["HEADRACE_WORKER_THREADS"] = "1"
    runs = headrace.json("run", folder, "P", "--local", status=1)["activityRuns"]
    return {each["activityName"]: each["error"]["message"] for each in runs}


def test_expressions_pipelines_and_replies(headrace, tmp_path, web):
    wide = "string(range(0, 100000))"
    values = {
        "Range": ("@range(0, 100001)", "100,000"),
        "Text": (f"@replace({wide}, ',', {wide})", "32,000,000 characters"),
        "Total": ("@{length(range(0, 100000))}" * 5000, "128,000,000 characters"),
        "Json": (f"@json('{'[' * 102}{']' * 102}')", "more than 100 levels"),
        "Xpath": (f"@xpath(xml('<a>{'<b/>' * 1000}</a>'), '{nested('//*[X]', 6)}')", "visit"),
    }
    server = web.serve()
    bomb = gzip.compress(MEGABYTE) * 4000
    calls = {
        "Reply": (server.on("/a", reply(200, bomb, Content_Encoding="gzip")), "4,194,304 bytes"),
        "Redirects": (server.on("/b", reply(302, Location="/b")), "10 "),
    }
    items = "@split(concat(string(range(0, 100000)), ','), ',')"
    others = {
        "Items": (control.for_each("Items", items, control.set_to("I", "text", "")), "100,000"),
        "Calls": (control.call("Calls", "Again"), "50 "),
    }
    activities = [
        *(control.append(name, "seen", text) for name, (text, _) in values.items()),
        *(web_activity(url, name=name) for name, (url, _) in calls.items()),
        *(each for each, _ in others.values()),
    ]
    again = pipeline("Again", control.call("Inner", "Again"))
    said = errors(
        headrace, tmp_path / "f", again, pipeline("P", *activities, **control.variables())
    )
    assert not_refused(values | calls | others, said) == {}


def huge_sheet():
    buffer = io.BytesIO(workbook(["a"]))
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", MEGABYTE * 33)
    return buffer.getvalue()


def overstated_zip():
    """Its directory says that the one entry unpacks to 2 GB."""
    data = bytearray(zip_of({"a.csv": b"a"}))
    at = data.rindex(b"PK\1\2") + 24
    data[at : at + 4] = (2**31).to_bytes(4, "little")
    return bytes(data)


def test_files(headrace, tmp_path):
    def endless(start):
        return gzip.compress(start) + gzip.compress(MEGABYTE) * 5000

    packed = {"compressionCodec": "gzip"}
    packed_too = {"compression": {"type": "gzip"}}
    entities = steps('<!ENTITY e{new} "&e{old};&e{old};">')
    cases = {
        "Row": (("DelimitedText", endless(b'a,b\n"'), packed), "longer than 64 MB"),
        "Columns": (("DelimitedText", b"," * 20_000_000 + b"\na", {}), "over 32,768 columns"),
        "Rows": (("DelimitedText", b"a\n" * 250_002, {}), "250,000"),
        "Object": (("Json", endless(b'{"a": "'), packed_too), "within 64 MB"),
        "DeepJson": (("Json", b'{"a":' * 100_000, {}), "nests over 100"),
        "Document": (("Xml", endless(b"<a>"), packed_too), "over 64 MB"),
        "DeepXml": (("Xml", b"<a>" * 100_000, {}), "nest over 50"),
        "Entities": (("Xml", f"<!DOCTYPE a [{entities}]><a>&e40;</a>".encode(), {}), "DOCTYPE"),
        "Workbook": (("Excel", huge_sheet(), {"sheetIndex": 0}), "may grow 100 times"),
        "Zip": (
            ("DelimitedText", overstated_zip(), {"compressionCodec": "ZipDeflate"}),
            "over 500 times",
        ),
        "Gzip": (("Binary", endless(b""), packed_too), "over 500 times"),
        "a" * 100: (("DelimitedText", b"a", {}), None),
    }
    folder = tmp_path / "f"
    (files := folder / "local/storage/lake/c").mkdir(parents=True)
    datasets, activities = [], []
    for name, ((kind, data, settings), _) in cases.items():
        (files / name).write_bytes(data)
        location = {"type": "AzureBlobStorageLocation", "container": "c", "fileName": name}
        datasets.append(dataset(kind, "Lake", {"location": location, **settings}, name=name))
        source, own = {"type": f"{kind}Source"}, reference(name, "Dataset")
        if name.startswith("aaa"):
            wildcard = {"wildcardFileName": "*a" * 30 + "*b"}
            source["storeSettings"] = {"type": "AzureBlobStorageReadSettings", **wildcard}
        if kind == "Binary":
            location = location | {"fileName": "out"}
            datasets.append(dataset(kind, "Lake", {"location": location}, name="Out"))
            ends = {"inputs": [own], "outputs": [reference("Out", "Dataset")]}
            sink = {"type": "BinarySink"}
            activities.append(activity("Copy", name, rest=ends, source=source, sink=sink))
        else:
            reading = {"source": source, "dataset": own, "firstRowOnly": False}
            activities.append(activity("Lookup", name, **reading))
    said = errors(headrace, folder, lake(), *datasets, pipeline("P", *activities))
    # A wildcard needs no limit. This one fits no file, which is found out at once.
    del cases["a" * 100]
    assert said["a" * 100] == ""
    assert not_refused(cases, said) == {}


def test_sql(headrace, tmp_path):
    wide = "DECLARE @a varchar(max) = REPLICATE('a', 8000)"
    view = "EXEC('CREATE VIEW v{new} AS SELECT a.x FROM v{old} a, v{old} b') "
    cases = {
        "Brackets": ("SELECT " + nested("(X)", 3000), "nested this deeply"),
        "Blocks": (nested("BEGIN X END", 3000, "SELECT 1"), "nested this deeply"),
        "Joins": ("SELECT 1 FROM a" + " JOIN a" * 40, "this many ways"),
        "NullIf": ("SELECT " + nested("NULLIF(X, 2)", 40), "over 5,000,000 characters"),
        "Unions": ("SELECT 1" + " UNION ALL SELECT 1" * 4000, "over 4,000 queries"),
        "Tables": (
            "WITH c0 AS (SELECT 1 x)"
            + steps(", c{new} AS (SELECT a.x FROM c{old} a, c{old} b)")
            + " SELECT * FROM c40",
            "over 5,000,000 characters",
        ),
        "Views": (f"EXEC('CREATE VIEW v0 AS SELECT 1 x') {steps(view, 9)} SELECT * FROM v9", "500"),
        "Recursion": (
            "WITH c AS (SELECT 1 x UNION ALL SELECT x + 1 FROM c) SELECT COUNT(*) FROM c",
            "maximum recursion 100",
        ),
        "Procedures": ("EXEC('CREATE PROC p AS EXEC p') EXEC p", "32"),
        "Replicate": (f"{wide} SELECT LEN(REPLICATE(@a, 2000000))", "over 64,000,000 characters"),
        "Replace": (
            f"{wide} SET @a = @a + @a SELECT LEN(REPLACE(@a, 'a', @a))",
            "over 64,000,000 characters",
        ),
        "Variable": (
            f"{wide} SET @a = REPLICATE(@a, 4100) + REPLICATE(@a, 4100)",
            "over 64,000,000 characters",
        ),
        "Loop": ("WHILE 1 = 1 SET NOCOUNT ON", "ran past its"),
        "Setvar": ("SELECT 1", "add over 64 MB"),
    }
    folder = tmp_path / "f"
    (folder / "local/sql").mkdir(parents=True)
    growing = steps(":setvar v{new} " + "$(v{old})" * 100 + "\n")
    (folder / "local/sql/grown.sql").write_text(f":setvar v0 ab\n{growing}")
    services = [
        service(name, "AzureSqlDatabase", connectionString=f"Server=s;Database={name}")
        for name in ("plain", "grown")
    ]
    activities = [
        activity(
            "Script",
            name,
            service="grown" if name == "Setvar" else "plain",
            scripts=[{"type": "Query", "text": text}],
            scriptBlockExecutionTimeout="00:00:01" if name == "Loop" else "01:00:00",
        )
        for name, (text, _) in cases.items()
    ]
    said = errors(headrace, folder, *services, pipeline("P", *activities))
    assert not_refused(cases, said) == {}

import subprocess
import sys

import pytest

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.node import Node
from factories.definitions.resources import Kind
from factories.definitions.views import Dataset
from runner.activities.copy import COPY
from runner.catalog import CATALOG
from runner.copy.messages import adf_message, plain_message
from tests.runner.copy.harness import binary, csv, factory, legacy, mapped, table


def findings(reads, writes, **settings):
    definitions, activity = factory(reads, writes, **settings)
    return [finding.message for finding in COPY.inspect(activity, definitions, CATALOG)]


@pytest.mark.parametrize(
    ("reads", "writes", "settings", "expected"),
    [
        (csv("a"), table("t"), {"sink": {"type": "BlobSink"}}, "The dataset decides"),
        (legacy("a"), table("t"), {"version": 1}, "'sqlWriterCleanupScript'"),
        (legacy("a"), table("t"), {"version": 1}, "'sliceIdentifierColumnName'"),
        (csv("a"), csv("b"), {"sink": {"formatSettings": {"quoteAllText": False}}}, "Azure would"),
        (csv("a", escapeChar=""), csv("b"), {}, "Azure would"),
        (csv("a", firstRowAsHeader=False), table("t"), {}, "'ordinal'"),
        (csv("a"), csv("*.csv"), {}, "wildcard"),
        (csv("a"), table("t"), {"translator": mapped(("a", "x"), ("b", "x"))}, "two columns"),
        (legacy("a", ["name"]), table("t"), {"translator": mapped(("nmae", "x"))}, "mean 'name'"),
        (csv("a"), table("t", ["x"]), {"translator": mapped(("a", "y"))}, "no column 'y'"),
        (csv("a"), legacy("b", ["x", "y"]), {"translator": mapped(("a", "x"))}, "the sink's 'y'"),
    ],
)
def test_it_warns(reads, writes, settings, expected):
    [message] = findings(reads, writes, **settings)
    assert expected in message


@pytest.mark.parametrize(
    ("reads", "settings"),
    [
        (csv("a"), {}),
        (csv("a"), {"translator": {"value": "@json(item().map)", "type": "Expression"}}),
        (csv("a", firstRowAsHeader={"value": "@dataset().h", "type": "Expression"}), {}),
        (csv("a", firstRowAsHeader=False), {"translator": mapped((2, 1), (1, 2))}),
        (legacy("a"), {"version": 1, "sink": {"sliceIdentifierColumnName": "mark"}}),
        (legacy("$$Text.Format('{0:HH}', SliceStart)"), {"version": 1}),
    ],
)
def test_it_says_nothing_of_a_sound_copy(reads, settings):
    assert findings(reads, table("t"), **settings) == []


def test_binary_pairs_only_with_binary():
    with pytest.raises(DefinitionError, match="'In' is Binary"):
        findings(binary("a"), table("t"))


def test_a_dataset_on_the_wrong_kind_of_store_is_an_error(folder):
    wrong = table("t") | {"linkedServiceName": "Files"}
    definitions, _ = factory(wrong, wrong, services=folder.services)
    dataset = Dataset.of(definitions.find(Kind.DATASET, "In"))
    [finding] = CATALOG.find(dataset).inspect(dataset, definitions, CATALOG)
    assert (finding.severity, finding.place.json_path) == (
        "error",
        "$.properties.linkedServiceName",
    )


@pytest.mark.parametrize(
    "declared", [COPY, *CATALOG.describing(Dataset)], ids=lambda each: each.label
)
def test_each_template_fits_its_own_declaration(declared):
    assert declared.templates
    for template in declared.templates.values():
        settings = declared.settings(Node(template["typeProperties"], Place("template")))
        assert [*settings.problems(), *settings.unknown_keys()] == []


def test_the_wrapper_comes_off_a_message():
    sentence = "Row 2: 'a,'\nis bad."
    assert (
        plain_message(f"Load failed: {adf_message('Bad', sentence)}") == f"Load failed: {sentence}"
    )
    assert plain_message(sentence) == sentence


def test_declaring_copy_does_not_load_arrow():
    code = "import sys, runner.activities.copy, runner.copy.probe; exit('pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_store_that_is_only_read_is_refused_once_as_a_sink():
    ftp = {"name": "Files", "properties": {"type": "FtpServer", "typeProperties": {"host": "h"}}}
    located = binary("out/")
    located["typeProperties"]["location"]["type"] = "FtpServerLocation"
    definitions, activity = factory(binary("in/"), located, services=[ftp])
    with pytest.raises(DefinitionError, match="only a source"):
        next(COPY.inspect(activity, definitions, CATALOG))
    [message] = findings(legacy("in/"), legacy("out/"), services=[ftp])
    assert "a copy to FTP" in message

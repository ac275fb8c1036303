import json
import re
from contextlib import suppress
from functools import reduce
from operator import getitem

import pytest

from factories.definitions.arm.functions import FUNCTIONS
from factories.definitions.connection_strings import MASK
from factories.definitions.errors import Place
from factories.definitions.exporting import export
from factories.definitions.folder import UnreadableFactory
from factories.definitions.node import Node
from factories.definitions.sources import read_source, read_uploads
from factories.validation.report import validate
from runner.catalog import CATALOG
from tests.support.documents import copy, csv, pipeline, wait
from tests.support.needs import PROJECT
from tests.support.templates import entry, entry_of, put_json, template, values

LOAD = entry_of(pipeline("Load", wait("Pause")))


def opened(document, **beside):
    files = {"main": document, **beside}
    return read_uploads({f"{name}.json": json.dumps(each).encode() for name, each in files.items()})


def properties(source, key="pipeline/p"):
    return source.folder.definitions.get(key).document["properties"]


def holding(text, **rest):
    return template(entry("pipelines", "P", {"activities": [], "x": text}), LOAD, **rest)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[[dbo].[load]", "[dbo].[load]"),
        ("[[dbo].load", "[[dbo].load"),
        ("[dbo].load", "[dbo].load"),
        ("@pipeline().parameters.list[0]", "@pipeline().parameters.list[0]"),
        ("[concat('it''s ', 1, '[x]')]", "it's 1[x]"),
        ("[ CONCAT( variables('Sizes').list , createArray(3) ) ]", [1, 2, 3]),
        ("[variables('sizes')['LIST'][1]]", 2),
        ("[format('{0}/{{{1}}}', toUpper('a'), -2)]", "A/{-2}"),
        ("[if(equals(1, 2), div(1, 0), div(-7, 2))]", -3),
        ("[mod(-7, 2)]", -1),
        ("[last(split('a/b-c', createArray('/', '-')))]", "c"),
        ("[json('{\"a\": null}')]", {"a": None}),
        ("[string(true())]", "True"),
        ("[concat('k=', listKeys('a', 'b').keys[0].value)]", f"k={MASK}"),
        (
            "[concat('a', toLower(resourceGroup().name))]",
            "a<ARM gave no value for resourceGroup()>",
        ),
        ({"[concat('a', 'b')]": 1}, {"ab": 1}),
        ({"copy": [{"name": "n", "count": 2, "input": "[copyIndex('n', 1)]"}]}, {"n": [1, 2]}),
    ],
)
def test_expressions_give_arms_values(text, value):
    source = opened(holding(text, variables={"sizes": {"list": [1, "[add(1, 1)]"]}}))
    assert properties(source)["x"] == value


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[dbo].[load]", "must start with [["),
        ("[]", "must start with [["),
        ("[concat('a']", "must start with [["),
        ("[concat('a',]", "must start with [["),
        ("[parameters('nope')]", "no parameter 'nope'"),
        ("[variables('loop')]", "depends on itself"),
        ("[substring('abc', 2, 5)]", "substring() cannot take"),
        ("[createArray(1)[3]]", "not there"),
        ("[" + "concat(" * 2000 + ")" * 2000 + "]", "nests too deeply"),
    ],
)
def test_one_faulty_resource_is_reported_and_the_rest_open(text, words):
    source = opened(holding(text, variables={"loop": "[variables('loop')]"}))
    [broken] = source.folder.broken
    assert words in broken.error.message
    assert str(broken.error.place) == "pipeline/P at $.properties.x"
    assert list(source.folder.files) == ["pipeline/load"]


def test_variables_that_double_each_other_are_stopped():
    doubling = {
        f"v{n}": f"[concat(variables('v{n - 1}'), variables('v{n - 1}'))]" for n in range(1, 50)
    }
    source = opened(holding("[variables('v49')]", variables={"v0": "x" * 100, **doubling}))
    [broken] = source.folder.broken
    assert broken.error.message.endswith("An expression gives over 4 MB.")


def test_values_come_from_the_parameters_file_then_from_defaults(tmp_path):
    declared = {
        "count": {"type": "int", "defaultValue": 1},
        "kept": {"type": "string", "defaultValue": "[concat('n', parameters('count'))]"},
        "empty": {"type": "secureString"},
        "vaulted": {"type": "secureString", "defaultValue": "wrong"},
    }
    file = put_json(
        tmp_path / "ARMTemplateForFactory.json",
        holding([f"[parameters('{name}')]" for name in declared], **declared),
        "utf-16",
    )
    given = values(COUNT=7, empty="")
    given["parameters"]["vaulted"] = {"reference": {"secretName": "s"}}
    put_json(tmp_path / "ARMTemplateParametersForFactory.json", given, "utf-8-sig")
    other = put_json(tmp_path / "prod.json", values(count=9))
    assert properties(read_source(tmp_path))["x"] == [7, "n7", MASK, MASK]
    assert properties(read_source(file, other))["x"][:2] == [9, "n9"]


def test_a_parameters_file_that_is_not_used_is_named():
    assert "prod.json" in opened(holding(1), prod=values(a=1)).folder.notes[0]


def test_a_value_that_is_lacking_is_one_error_and_stops_only_its_pipeline():
    waits = entry_of(pipeline("P", wait("Pause", "[parameters('seconds')]")))
    source = opened(template(waits, LOAD, seconds={"type": "int"}))
    report = validate(source.folder.definitions, CATALOG)
    [error] = report.errors
    assert "no value for the parameter 'seconds'" in error.message
    assert error.place.path[-1] == "waitTimeInSeconds"
    assert {each.name: each.runnable for each in report.pipelines} == {"Load": True, "P": False}


def test_a_gallery_template_gets_the_linked_services_that_it_asks_for():
    sides = (csv(name, "box/a.csv", "[parameters('Store')]") for name in ("In", "Out"))
    entries = map(entry_of, [*sides, pipeline("Move", copy("Copy"))])
    source = opened(template(*entries, Store={"type": "string"}), manifest={"name": "Move"})
    assert source.placeholders == {"linkedService/store"}
    assert properties(source, "linkedService/store")["type"] == "AzureBlobStorage"
    assert validate(source.folder.definitions, CATALOG).errors == []


def test_a_connection_of_no_known_type_is_no_error_but_cannot_run():
    store = {"referenceName": "[parameters('Cluster')]", "type": "LinkedServiceReference"}
    idle = entry_of(pipeline("Idle", wait("Pause", linkedServiceName=store)))
    report = validate(
        opened(template(idle, Cluster={"type": "string"})).folder.definitions, CATALOG
    )
    assert (report.errors, report.pipelines[0].runnable) == ([], False)


def link(name):
    return {
        "type": "Microsoft.Resources/deployments",
        "properties": {
            "templateLink": {"uri": f"[concat(parameters('uri'), '/{name}', parameters('sas'))]"},
            "parameters": {"inner": {"value": "[parameters('outer')]"}},
        },
    }


def test_linked_templates_are_read_from_beside_their_master(tmp_path):
    text = {"type": "string"}
    master = template(link("ArmTemplate_0.json"), link("Gone.json"), uri=text, sas=text, outer=text)
    linked = tmp_path / "linkedTemplates"
    put_json(linked / "ArmTemplate_master.json", master)
    put_json(linked / "ArmTemplateParameters_master.json", values(outer="passed on"))
    put_json(linked / "ArmTemplate_0.json", holding("[parameters('inner')]", inner=text))
    source = read_source(tmp_path)
    assert properties(source)["x"] == "passed on"
    assert "'gone.json' is not beside" in source.faults[0]
    whole = put_json(tmp_path / "ARMTemplateForFactory.json", holding("whole"))
    assert read_source(tmp_path).folder.packed == whole


def test_a_template_that_links_to_itself_ends(tmp_path):
    text = {"type": "string"}
    file = put_json(tmp_path / "a.json", template(link("a.json"), uri=text, sas=text, outer=text))
    assert "link to each other" in read_source(file).faults[0]


def test_hand_written_templates_may_nest_loop_and_choose():
    child = {"type": "pipelines", "properties": {"activities": []}}
    factory = {
        "type": "Microsoft.DataFactory/factories",
        "name": "[uniqueString(resourceGroup().id)]",
        "properties": {"globalParameters": {"site": {"type": "string", "value": "north"}}},
        "resources": [
            {**child, "name": "[concat('P', copyIndex(1))]", "copy": {"name": "c", "count": 2}},
            {**child, "name": "Off", "condition": "[equals(1, 2)]"},
        ],
    }
    source = opened(template(factory, {"type": "Microsoft.Storage/storageAccounts"}))
    assert list(source.folder.files) == ["globalParameters/default", "pipeline/p1", "pipeline/p2"]
    assert "Microsoft.Storage/storageAccounts" in source.folder.notes[0]


def test_junk_anywhere_in_a_template_is_reported_and_never_a_crash():
    text = {"type": "securestring", "defaultValue": "abcd"}
    inline = {"template": holding(1), "expressionEvaluationOptions": {"scope": "inner"}}
    sound = template(
        entry_of(csv("In", "a/b", "[parameters('Store')]")),
        entry("managedVirtualNetworks", "default", {}, copy={"name": "c", "count": 1}),
        entry("globalparameters", "default", {"a": {"value": "[variables('v')]"}}, condition=True),
        link("b.json"),
        {"type": "Microsoft.Resources/deployments", "properties": inline},
        variables={"v": "[parameters('uri')]"},
        uri=text,
        sas=text,
        outer=text,
        Store={"type": "string"},
    )
    opened_count = 0
    for node in list(Node(sound, Place("")).walk())[1:]:
        for junk in (None, 7, "x", [[]], {}):
            document = json.loads(json.dumps(sound))
            reduce(getitem, node.place.path[:-1], document)[node.place.path[-1]] = junk
            with suppress(UnreadableFactory):
                source = opened(document)
                validate(source.folder.definitions, CATALOG)
                for layout in ("git", "arm"):
                    export(source, layout, CATALOG).files()
                opened_count += 1
    assert opened_count > 300


def test_the_manual_lists_the_functions():
    listed = (PROJECT / "docs/import.md").read_text().split("these functions:")[1].split("##")[0]
    special = {"if", "parameters", "variables", "copyindex"}
    assert set(re.findall(r"`(\w+)`", listed.lower())) == FUNCTIONS.keys() | special

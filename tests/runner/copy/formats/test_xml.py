import pytest

from runner.formats import xml_documents
from tests.runner.copy.formats.datasets import at, file, lines, objects
from tests.runner.copy.harness import csv, mapped

IN, JSON, TEXT = file("Xml", "in/a.xml"), file("Json", "out/a.json"), csv("out/a.csv")


def read(folder, content, dataset=IN, **settings):
    folder.put("in/a.xml", content)
    folder.copy(dataset, JSON, source={"type": "XmlSource", "formatSettings": settings})
    return folder.files("out")["a.json"].strip()


def test_types_are_detected_only_if_asked_for(folder):
    content = '<r n="007"><p c="EUR">1.10</p>\n<b>true</b><b/></r>'
    assert (
        read(folder, content)
        == '{"r":{"@n":"007","p":{"@c":"EUR","_value_":"1.10"},"b":["true",null]}}'
    )
    detected = read(folder, content, detectDataType=True)
    assert detected == '{"r":{"@n":7,"p":{"@c":"EUR","_value_":1.10},"b":[true,null]}}'


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"r": {"x:a": "1"}}),
        ({"namespacePrefixes": {"urn:d": "d", "urn:x": "y"}}, {"d:r": {"y:a": "1"}}),
        ({"namespaces": False}, {"r": {"@xmlns": "urn:d", "@xmlns:x": "urn:x", "x:a": "1"}}),
    ],
)
def test_namespaces_give_prefixes(folder, settings, expected):
    read(folder, '<r xmlns="urn:d" xmlns:x="urn:x"><x:a>1</x:a></r>', **settings)
    assert objects(folder) == [expected]


def test_one_element_maps_like_many(folder):
    folder.put("in/1.xml", '<r id="1"><o><p>5</p></o></r>')
    folder.put("in/2.xml", '<r id="2"><o><p c="EUR">6</p></o><o><p>7</p></o></r>')
    paths = mapped((at("$['r']['@id']"), "id"), (at("['p']['_value_']"), "p"))
    folder.copy(file("Xml", "in/"), TEXT, translator=paths | {"collectionReference": "$.r.o"})
    assert lines(folder) == ["id,p", "1,5", "2,6", "2,7"]
    through = mapped((at("$.r.o.p"), "p"))
    assert "occurs 2 times" in folder.fail(file("Xml", "in/"), TEXT, translator=through)


def test_the_declaration_or_the_dataset_names_the_encoding(folder):
    declared = '<?xml version="1.0" encoding="windows-1252"?><r>€</r>'.encode("cp1252")
    assert read(folder, declared) == '{"r":"€"}'
    bare = "<r>€</r>".encode("cp1252")
    assert read(folder, bare, file("Xml", "in/a.xml", encodingName="WINDOWS-1252")) == '{"r":"€"}'
    assert "encodingName" in folder.fail(IN, JSON)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('<!DOCTYPE r [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><r>&b;</r>', "DOCTYPE"),
        ('<!DOCTYPE r SYSTEM "beside.dtd"><r/>', "DOCTYPE"),
        ("<r>\n&nbsp;</r>", "line 2: this is not valid XML: undefined entity"),
        ("<r><a>1</a>", "not valid XML"),
        ("<a>" * 500, "nest over"),
        ("<r>" + "x" * 3000, "the limit for one document"),
    ],
)
def test_what_is_unsafe_or_broken_is_refused(folder, monkeypatch, content, expected):
    monkeypatch.setattr(xml_documents, "LONGEST_FILE", 2000)
    folder.put("in/a.xml", content)
    assert expected in folder.fail(IN, JSON)


def test_nil_is_null_whatever_the_null_value_is(folder):
    content = '<r xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><a i:nil="true"/><b/></r>'
    assert (
        read(folder, content, file("Xml", "in/a.xml", nullValue="-")) == '{"r":{"a":null,"b":""}}'
    )

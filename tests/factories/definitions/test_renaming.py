import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories.definitions import renaming
from factories.definitions.editing import value_at
from factories.definitions.resources import Kind
from factories.expressions.reads import uses
from factories.expressions.syntax import parse
from tests.support.documents import after, csv, pipeline, service, wait


def renamed(text, rename):
    document = pipeline("P", wait("W", text), parameters={"a": {}}, variables={"a": {}}).document
    rename(document)
    return document["properties"]["activities"][0]["typeProperties"]["waitTimeInSeconds"]


@pytest.mark.parametrize(
    ("before", "new", "expected"),
    [
        ("@pipeline().parameters.a", "b", "@pipeline().parameters.b"),
        ("@Pipeline()?.PARAMETERS?.A.a", "b", "@Pipeline()?.PARAMETERS?.b.a"),
        ("@pipeline()['parameters'][ 'a' ]", "it's", "@pipeline()['parameters'][ 'it''s' ]"),
        ("@pipeline().parameters.a.x", "b c", "@pipeline().parameters['b c'].x"),
        ("@pipeline().parameters?.a", "1st", "@pipeline().parameters?['1st']"),
        ("@pipeline().parameters?a", "b-c", "@pipeline().parameters?['b-c']"),
        (
            "😀 @{pipeline().parameters.a} a @{item()[pipeline().parameters.a]}",
            "bb",
            "😀 @{pipeline().parameters.bb} a @{item()[pipeline().parameters.bb]}",
        ),
    ],
)
def test_a_parameter_is_renamed_however_it_is_read(before, new, expected):
    assert (
        renamed(before, lambda d: renaming.rename_parameters(Kind.PIPELINE, d, {"a": new}))
        == expected
    )


@pytest.mark.parametrize(
    "text",
    [
        "pipeline().parameters.a",
        "@@pipeline().parameters.a",
        "x @@{pipeline().parameters.a}",
        "@concat('pipeline().parameters.a')",
        "@pipeline().parameters.ab",
        "@pipeline().parameters.b.a",
        "@pipeline().globalParameters.a",
        "@variables('a')",
        "@concat(pipeline().parameters.a",
    ],
)
def test_text_that_only_looks_like_a_reference_stays(text):
    assert renamed(text, lambda d: renaming.rename_parameters(Kind.PIPELINE, d, {"a": "z"})) == text


@given(st.text(min_size=1), st.text(min_size=1))
def test_any_name_reads_back_from_the_expression(first, second):
    def twice(document):
        renaming.rename_parameters(Kind.PIPELINE, document, {"a": first})
        renaming.rename_parameters(Kind.PIPELINE, document, {first: second})

    [use] = uses(parse(renamed("<@{pipeline().parameters.a}>", twice)))
    assert use.member(1).text == second


def nested(name, spelled):
    read = {"value": f"@activity('{spelled}').output", "type": "Expression"}
    inner = wait("Inner", read, state="Inactive", description="@activity('Old')")
    settings = {"on": read, "cases": [{"value": "Old", "activities": [inner]}]}
    switch = {"name": "S", "type": "Switch", "typeProperties": settings, **after(name)}
    return pipeline("Old", wait(name), switch).document


def test_an_activity_is_renamed_at_any_depth_and_nothing_else_is():
    document = nested("Old", "OLD")
    renaming.rename_activity(document, "old", "O'Neil")
    assert document == nested("O'Neil", "O''Neil")


def test_a_variable_is_renamed_where_it_is_set_and_read():
    def using(name):
        sets = {"variableName": name, "value": f"@variables('{name}')"}
        returns = {"variableName": "pipelineReturnValue", "setSystemVariable": True}
        steps = [{"name": "A", "typeProperties": sets}, {"name": "B", "typeProperties": returns}]
        return pipeline("P", *steps, variables={name: {}, "last": {}}).document

    document = using("pipelineReturnValue")
    renaming.rename_variables(document, {"pipelineReturnValue": "v"})
    assert str(document) == str(using("v"))


def test_datasets_and_linked_services_read_their_own_parameters():
    dataset = csv("D", "in/@{dataset().a}").document
    renaming.rename_parameters(Kind.DATASET, dataset, {"a": "b"})
    assert dataset == csv("D", "in/@{dataset().b}").document
    web = service("S", "HttpServer", url="@linkedService().a").document
    renaming.rename_parameters(Kind.LINKED_SERVICE, web, {"a": "b"})
    assert web == service("S", "HttpServer", url="@linkedService().b").document


@pytest.mark.parametrize("odd", [None, 7, "text", [], [7], [[7]], {"a": 1}])
def test_a_document_of_any_shape_can_be_renamed_in(odd):
    whole = pipeline("P")
    whole.document.update(nested("Old", "Old"))
    for node in list(whole.root.walk())[1:]:
        document = copy.deepcopy(whole.document)
        value_at(document, node.place.path[:-1])[node.place.path[-1]] = odd
        renaming.rename_activity(document, "Old", "New")
        assert "activity('Old').output" not in str(document)

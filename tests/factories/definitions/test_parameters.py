import json

import pytest

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.node import Node
from factories.definitions.parameters import (
    checked_variable,
    initial_variables,
    parameter_values,
    recorded_parameters,
    resource_scope,
)
from factories.definitions.resources import Kind, Reference
from factories.definitions.views import Dataset, LinkedService, Pipeline
from factories.expressions.binding import Scope, bind
from factories.expressions.context import StaticContext
from factories.expressions.evaluation import evaluate_text
from tests.support.documents import pipeline, resource


def values(declared, given):
    return parameter_values(pipeline("P", parameters=declared).properties.get("parameters"), given)


@pytest.mark.parametrize(
    ("type_name", "given", "expected"),
    [
        ("Int", " 12 ", 12),
        ("int", 3.0, 3),
        ("Float", "2", 2.0),
        ("Float", 2, 2.0),
        ("Bool", "FALSE", False),
        ("Array", "['a', 1]", ["a", 1]),
        ("Object", '{"a": 1}', {"a": 1}),
        ("Object", [1], [1]),
        ("String", "007", "007"),
        ("String", 7, "7"),
        ("String", "@add(1, 1)", "@add(1, 1)"),
        ("SecureString", {"type": "SecureString", "value": "s"}, "s"),
        ("Int", None, None),
    ],
)
def test_a_value_takes_its_declared_type(type_name, given, expected):
    result = values({"Size": {"type": type_name}}, {"size": given})
    assert json.dumps(result) == json.dumps({"Size": expected})


@pytest.mark.parametrize(
    ("type_name", "given"),
    [
        *(("Int", each) for each in ("1,234", "1.5", 1.5, True, "", 2**63)),
        *(("Float", each) for each in ("nan", "1e999", "1,5")),
        *(("Bool", each) for each in ("yes", 1)),
        *(("Array", each) for each in ("a,b", {}, "null")),
        ("Object", "7"),
    ],
)
def test_a_value_of_another_type_is_refused(type_name, given):
    with pytest.raises(DefinitionError, match=f"parameter 'p' has the type {type_name}, so"):
        values({"p": {"type": type_name}}, {"p": given})


def test_defaults_fill_gaps_and_the_rest_is_null():
    declared = {"a": {"type": "Int", "defaultValue": "5"}, "b": {"type": "String"}}
    assert values(declared, {}) == {"a": 5, "b": None}


def test_an_unknown_or_repeated_name_is_refused():
    with pytest.raises(DefinitionError, match="Did you mean 'table'"):
        values({"table": {"type": "String"}}, {"tabel": "x"})
    with pytest.raises(DefinitionError, match="given twice"):
        values({"table": {"type": "String"}}, {"table": "x", "TABLE": "y"})


def test_the_record_has_text_and_hides_secrets():
    declared = {"n": {"type": "Array"}, "s": {"type": "SecureString"}, "none": {"type": "Int"}}
    view = Pipeline.of(pipeline("P", parameters=declared))
    assert recorded_parameters(view, {"N": [1], "s": "x"}) == {"n": "[1]", "s": "**********"}


def test_variables_start_empty_and_keep_their_type():
    types = {"s": "String", "b": "Boolean", "a": "Array", "i": "Integer"}
    view = Pipeline.of(pipeline("P", variables={n: {"type": t} for n, t in types.items()}))
    start = initial_variables(view)
    assert json.dumps(start) == '{"s": "", "b": false, "a": [], "i": 0}'
    assert evaluate_text("@concat(variables('s'),'!')", StaticContext({"variables": start})) == "!"
    assert checked_variable(view, "I", "4") == ("i", 4)
    with pytest.raises(DefinitionError, match=r"takes text, not a whole number.*string\(\.\.\.\)"):
        checked_variable(view, "s", 4)
    with pytest.raises(DefinitionError, match="There is no variable 'z'"):
        checked_variable(view, "z", 4)


DATASET = resource(
    Kind.DATASET,
    "D",
    {
        "parameters": {"db": {"type": "String"}, "unread": {"type": "String"}},
        "linkedServiceName": {"referenceName": "S", "parameters": {"name": "@dataset().db"}},
    },
)


def reference(**given):
    return Reference(Kind.DATASET, Node({"referenceName": "D", "parameters": given}, Place("p/P")))


def test_values_flow_down_to_the_linked_service_and_stay_data():
    service = resource(
        Kind.LINKED_SERVICE,
        "S",
        {
            "parameters": {"name": {"type": "String"}, "port": {"type": "Int", "defaultValue": 1}},
            "typeProperties": {"url": "@{linkedService().name}:@{linkedService().port}"},
        },
    )
    scope = resource_scope(DATASET, reference(DB="@{guid()}", deleted=1), Scope(2))
    dataset = bind(Dataset.of(DATASET), scope)
    bound = bind(LinkedService.of(service), resource_scope(service, dataset.linked_service, scope))
    assert bound.type_properties.value == {"url": "@{guid()}:1"}


def test_a_dataset_needs_a_value_for_each_parameter_that_it_reads():
    with pytest.raises(DefinitionError, match=r"p/P: The dataset 'D' needs a value for .* 'db'"):
        resource_scope(DATASET, reference(), Scope(2))

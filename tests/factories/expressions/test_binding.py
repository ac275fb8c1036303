import pytest

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.node import Node
from factories.definitions.views import Activity, Dataset
from factories.expressions.binding import Scope, bind, evaluate
from factories.expressions.context import StaticContext

PLACE = Place("pipeline/P")
DATA = {"type": "Expression", "value": "@add(1, 1)"}
SCOPE = Scope(2, context=StaticContext({"item": 3, "variables": {"data": DATA}}))


def bound(role, keep=(), **members):
    return bind(role("A", Node(members, PLACE)), SCOPE, keep=keep).node.value


def test_it_evaluates_all_that_a_run_reads():
    def members(value):
        reference = {"referenceName": "D", "parameters": {"p": value}}
        return {
            "typeProperties": {"dataset": reference, "body": {"activities": [value]}},
            "inputs": [reference],
            "outputs": [reference],
            "linkedServiceName": reference,
            "policy": {"retry": value},
            "userProperties": [{"name": "u", "value": value}],
            "description": "@item()",
        }

    assert bound(Activity, **members("@item()")) == members(3)
    assert bound(Activity, **members({"value": "@item()", "type": "expression"})) == members(3)


def test_it_leaves_inner_activities_and_kept_keys():
    inner = [{"name": "B", "typeProperties": {"x": "@nope("}}]
    left = {"Condition": "@nope(", "activities": inner, "cases": [{"activities": inner}]}
    result = bound(Activity, keep=["condition"], typeProperties={**left, "items": "@item()"})
    assert result == {"typeProperties": {**left, "items": 3}}


def test_a_result_is_not_evaluated_again():
    assert evaluate(Node(["@variables('data')"], PLACE), SCOPE) == [DATA]


def test_a_return_value_keeps_its_shape():
    entry = {"key": "k", "value": {"type": "Expression", "content": "@item()"}}
    assert evaluate(Node(entry, PLACE), SCOPE)["value"] == {"type": "Expression", "content": 3}


@pytest.mark.parametrize(
    ("secret", "expected"),
    [
        ("Database=@{item()};Password=p@ss", "Database=3;Password=p@ss"),
        ("@item()", "3"),
        *((password, password) for password in ("@123", "@@x", "@true", "p@{ss", "@w0rd(")),
    ],
)
def test_a_secret_is_evaluated_only_if_it_calls_a_function(secret, expected):
    node = Node({"type": "SecureString", "value": secret}, PLACE)
    assert evaluate(node, SCOPE) == {"type": "SecureString", "value": expected}


def test_a_column_may_start_with_an_at_sign():
    columns = [{"name": "@timestamp"}]
    result = bound(Dataset, schema=columns, structure="@createArray(item())")
    assert result == {"schema": columns, "structure": [3]}


def test_a_fault_has_its_place_and_does_not_quote_the_text_around_it():
    with pytest.raises(DefinitionError) as caught:
        bound(Activity, typeProperties={"a": ["Password=hunter2;@{itme()}"]})
    assert str(caught.value) == (
        "pipeline/P at $.typeProperties.a[0]: At character 20 of the expression, "
        "there is no function 'itme'. Did you mean 'item'?"
    )

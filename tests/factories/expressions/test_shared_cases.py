import json

from factories.expressions.context import StaticContext
from factories.expressions.errors import ExpressionError
from factories.expressions.evaluation import evaluate_text
from tests.support.needs import shared


def outcome(case):
    try:
        value = evaluate_text(case["expression"], StaticContext(case.get("context", {})))
    except ExpressionError as error:
        assert 0 <= error.position <= len(case["expression"])  # noqa: PT017
        return "error"
    return json.dumps(value, sort_keys=True)


def test_every_case_gives_its_value_and_type_or_fails():
    cases = json.loads(shared("cases/expression-cases.json").read_text(encoding="utf-8"))
    expected = {
        case["id"]: "error" if case.get("error") else json.dumps(case["expected"], sort_keys=True)
        for case in cases
    }
    assert len(expected) > 700
    assert {case["id"]: outcome(case) for case in cases} == expected

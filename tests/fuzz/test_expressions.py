import json
import re
from contextlib import suppress
from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from factories.calendars.windows import Window
from factories.expressions import slice_language
from factories.expressions.context import StaticContext
from factories.expressions.errors import ExpressionError
from factories.expressions.evaluation import evaluate_text
from tests.fuzz.mutating import corpus_texts, ending, examples, mutations
from tests.support.needs import shared

CONTEXT = StaticContext({"variables": {"a": [1, {"b": None}], "t": "x"}})
WINDOW = Window(datetime(2024, 2, 29, tzinfo=UTC), datetime(2024, 3, 1, tzinfo=UTC))
SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.text()
VALUES = st.recursive(
    SCALARS | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, min_size=1, max_size=4),
)


def samples():
    cases = json.loads(shared("cases/expression-cases.json").read_text(encoding="utf-8"))
    return [each["expression"] for each in cases] + [t for t in corpus_texts() if "@{" in t]


@examples(500)
@given(mutations(samples))
def test_any_text_gives_json_or_a_placed_error(text):
    try:
        with ending():
            value = evaluate_text(text, CONTEXT)
    except ExpressionError as error:
        assert 0 <= error.position <= len(text)  # noqa: PT017
    else:
        assert json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode()) == value


@examples(200)
@given(mutations(lambda: [each for each in corpus_texts() if each.startswith("$$")]))
def test_any_version_1_text_gives_a_value_or_a_placed_error(text):
    try:
        with ending():
            assert isinstance(slice_language.evaluate(text, WINDOW), str | int | datetime)
    except ValueError as error:
        assert re.match(r"At character \d+ of the expression, ", str(error))  # noqa: PT017


def written(value, space):
    if isinstance(value, list):
        return f"createArray({space}{f'{space},'.join(written(e, space) for e in value)})"
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else json.dumps(value)


@examples(60)
@given(VALUES, st.text(" \t\r\n", max_size=2))
def test_a_value_that_is_written_out_reads_back(value, space):
    assert repr(evaluate_text(f"@{written(value, space)}{space}", CONTEXT)) == repr(value)


@examples(200)
@given(mutations(lambda: ['{"a": [1, -2.5e3, true, null], "b": {"c": "d\\n\\u00e9\'//"}}']))
def test_json_agrees_with_pythons_wherever_both_take_the_text(text):
    context = StaticContext({"variables": {"t": text}})
    with ending(), suppress(ExpressionError):
        value = evaluate_text("@json(variables('t'))", context)
        with suppress(json.JSONDecodeError):
            assert value == json.loads(text)

import json
from datetime import datetime

import pytest

from factories.calendars.windows import Window
from factories.definitions.times import format_time, parse_time
from factories.expressions.slice_language import evaluate
from tests.support.needs import shared

WINDOW = Window(parse_time("2024-03-05T08:00"), parse_time("2024-03-05T09:00"))


def test_the_shared_expression_cases_hold():
    cases = json.loads(shared("cases/slice-cases.json").read_text())["cases"]
    cases = [case for case in cases if case["kind"] == "expression"]
    assert cases
    for case in cases:
        window = Window(parse_time(case["sliceStart"]), parse_time(case["sliceEnd"]))
        value = evaluate(case["expression"], window)
        assert (format_time(value) if isinstance(value, datetime) else value) == case["expected"]


def test_numbers_can_be_padded():
    expression = "$$text.format('{0:00}|{0,3}|{0,-3}|', Date.Day(sliceStart))"
    assert evaluate(expression, WINDOW) == "05|  5|5  |"


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("$$Text.Formt('x')", "character 3 .*Did you mean 'Text.Format'"),
        ("$$Date.Day(SliceStrat)", "character 12 .*Did you mean 'SliceStart'"),
        ("$$Text.Format('x", "character 15 .*not closed"),
        ("$$Text.Format('{1}', 1)", r"uses \{1\}, but no such value"),
        ("$$Text.Format('{', 1)", "lone {"),
        ("$$Date.AddDays(SliceStart)", r"takes \(time, count\)"),
        ("$$Date.AddDays(1, 1)", "must be a time"),
        ("$$Date.AddYears(SliceStart, 9000)", "out of range"),
        ("$$Date.Day(SliceStart", r"a comma or \) is missing"),
        ("$$1 2", "should have ended"),
        ("$$" + "-" * 5000, "nest more than"),
    ],
)
def test_a_fault_is_placed_and_explained(expression, message):
    with pytest.raises(ValueError, match=message):
        evaluate(expression, WINDOW)

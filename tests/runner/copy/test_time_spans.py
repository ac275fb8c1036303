import pyarrow as pa
import pytest

from runner.copy.conversion.rules import Notation
from runner.copy.conversion.spans import read_spans, write_spans
from runner.rows.canonical import parse_time_spans


def span(text):
    return parse_time_spans(pa.array([text, None]))


@pytest.mark.parametrize(
    ("value", "pattern", "text"),
    [
        ("1.03:16:50.5", "g", "1:3:16:50.5"),
        ("-03:16:50", "g", "-3:16:50"),
        ("18:30:00", "G", "0:18:30:00.0000000"),
        ("12.03:04:05.25", r"ddd\.hh\:mm\:ss\.fff", "012.03:04:05.250"),
        ("00:04:05.25", r"m'm 's\.FFF\s", "4m 5.25s"),
        ("3.00:00:00", "%d", "3"),
    ],
)
def test_a_span_is_written_and_read_by_its_pattern(value, pattern, text):
    assert write_spans(span(value), pattern, Notation()).to_pylist() == [text, None]
    assert read_spans(pa.array([text, None]), pattern, Notation()) == span(value)


@pytest.mark.parametrize(("value", "reason"), [("1.02:00", "no 'd'"), ("-02:00", "its sign")])
def test_a_pattern_cannot_drop_the_days_or_the_sign(value, reason):
    with pytest.raises(ValueError, match=reason):
        write_spans(span(value), r"hh\:mm", Notation())


@pytest.mark.parametrize(
    ("text", "pattern", "reason"),
    [("24:00", "hh:mm", "less than 24"), ("1:00", "hh:mm", "does not fit"), ("1", "HH", "cannot")],
)
def test_text_or_a_pattern_that_is_wrong_is_refused(text, pattern, reason):
    with pytest.raises(ValueError, match=reason):
        read_spans(pa.array([text]), pattern, Notation())

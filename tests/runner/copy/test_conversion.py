from datetime import UTC
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factories.expressions.dotnet_dates import format_date
from runner.copy.conversion.convert import check_fits, convert
from runner.copy.conversion.cultures import CULTURES
from runner.copy.conversion.rules import Notation, Truncation
from runner.rows.canonical import arrow_type, from_text, to_text
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T

TEXT, INT, LONG = Column("c"), Column("c", T.INT32), Column("c", T.INT64)
MONEY = Column("c", T.DECIMAL, precision=10, scale=2)
ANY_DECIMAL, BOOLEAN = Column("c", T.DECIMAL), Column("c", T.BOOLEAN)
SINGLE, DOUBLE = Column("c", T.SINGLE), Column("c", T.DOUBLE)
DATE, TIME, SPAN = Column("c", T.DATE), Column("c", T.TIME), Column("c", T.TIME_SPAN)
MOMENT, ZONED = Column("c", T.DATE_TIME), Column("c", T.DATE_TIME_OFFSET)
MILLISECONDS = Column("c", T.DATE_TIME, scale=3)


def change(text, target, source=TEXT, *, culture="", truncation=None, **notation):
    """Both ends are given as canonical text. A null rides along, and must stay one."""
    values = from_text(source, pa.array([None, None, text], pa.string()))[1:]
    notation = Notation(culture=CULTURES.get(culture.lower()), **notation)
    changed = convert(values, source, target, notation, truncation or Truncation(False))
    assert changed.type == arrow_type(target)
    nothing, result = to_text(target, changed).to_pylist()
    assert nothing is None
    return result


@pytest.mark.parametrize(
    ("text", "target", "options", "expected"),
    [
        (" 1", INT, {}, "1"),
        ("+1", INT, {}, "1"),
        ("-007", INT, {}, "-7"),
        ("5.00", INT, {}, "5"),
        ("1.5E3", INT, {}, "1500"),
        ("-9223372036854775808 ", LONG, {}, "-9223372036854775808"),
        ("1,234.50", MONEY, {}, "1234.50"),
        ("1,234,567", MONEY, {}, "1234567.00"),
        ("1,234", MONEY, {"culture": "en-US"}, "1234.00"),
        ("1.234", MONEY, {"culture": "de-DE"}, "1234.00"),
        ("1\u00a0234,5", MONEY, {"culture": "fr-FR"}, "1234.50"),
        ("17.75-", MONEY, {}, "-17.75"),
        ("\u221217.75", MONEY, {}, "-17.75"),
        (".5", MONEY, {}, "0.50"),
        ("-5.59E-05", ANY_DECIMAL, {}, "-0.0000559"),
        ("1" * 45 + ".10", ANY_DECIMAL, {}, "1" * 45 + ".10"),
        ("0.10000000000000001", DOUBLE, {}, "0.1"),
        ("5.960464477539063E-08", DOUBLE, {}, "5.960464477539063e-8"),
        ("-Infinity", DOUBLE, {}, "-inf"),
        ("TRUE", BOOLEAN, {}, "true"),
        (" 0", BOOLEAN, {}, "false"),
        ("", INT, {"nulls": ("",)}, None),
        ("NULL", DATE, {"nulls": ("NULL",)}, None),
        ("12/28/2024", DATE, {}, "2024-12-28"),
        ("4/4/2024", DATE, {}, "2024-04-04"),
        ("03/04/2024", DATE, {"culture": "en-US"}, "2024-03-04"),
        ("03/04/24", DATE, {"culture": "en-GB"}, "2024-04-03"),
        ("03.04.2024", DATE, {"format": "dd/MM/yyyy", "culture": "de-DE"}, "2024-04-03"),
        ("5-Mar-2024", DATE, {}, "2024-03-05"),
        ("Tuesday, March 5, 2024", DATE, {}, "2024-03-05"),
        ("20240305", DATE, {}, "2024-03-05"),
        ("2024/3/5 0:00", DATE, {}, "2024-03-05"),
        ("12/28/2024 12:05:09 AM", MOMENT, {}, "2024-12-28 00:05:09"),
        ("12/28/2024 1:05 pm", MOMENT, {}, "2024-12-28 13:05:00"),
        ("2026-03-29 02:30:00", MOMENT, {}, "2026-03-29 02:30:00"),
        ("9999-12-31T23:59:59.9999999Z", MOMENT, {}, "9999-12-31 23:59:59.9999999"),
        ("2024-03-05 10:00:00.1230000", MILLISECONDS, {}, "2024-03-05 10:00:00.123"),
        ("2024-03-05 10:00:00 -08:00", ZONED, {}, "2024-03-05 10:00:00-08:00"),
        ("2024-03-05 10:00", ZONED, {}, "2024-03-05 10:00:00+00:00"),
        ("2024年3月5日", DATE, {"format": "yyyy年M月d日"}, "2024-03-05"),
        ("2:30 PM", TIME, {}, "14:30:00"),
        ("14:30Z", TIME, {"format": "HH:mmK"}, "14:30:00"),
        ("14h30", TIME, {"format": r"hh\hmm"}, "14:30:00"),
        ("-2.03:04:05.5", SPAN, {}, "-2.03:04:05.5"),
        ("AQI=", Column("c", T.BYTES), {}, "0102"),
        ("{" + "A" * 32 + "}", Column("c", T.GUID), {}, "aaaaaaaa-aaaa-aaaa-aaaa-" + "a" * 12),
    ],
)
def test_text_is_read(text, target, options, expected):
    assert change(text, target, **options) == expected


@pytest.mark.parametrize(
    ("text", "target", "options", "reason"),
    [
        ("0x10", INT, {}, "not a number"),
        ("1-2", INT, {}, "not a number$"),
        ("(7.25)", MONEY, {}, "in place of the brackets"),
        ("-$1,234.50", MONEY, {}, "currency or percent sign"),
        ("12,5 %", MONEY, {"culture": "de-DE"}, "currency or percent sign"),
        ("\N{FULLWIDTH DIGIT ONE}", INT, {}, "only the digits 0 to 9"),
        ("#DIV/0!", MONEY, {}, "spreadsheet's error"),
        ("45356", DATE, {}, "count of days"),
        ("45356.5", MOMENT, {"culture": "en-GB"}, "count of days"),
        ("", INT, {}, "empty"),
        ("2147483648", INT, {}, "out of range"),
        ("123456789", MONEY, {}, "out of range"),
        (str(2**128 + 1), MONEY, {}, "out of range"),
        ("1e-50", MONEY, {}, "allowDataTruncation"),
        ("NaN", MONEY, {}, "not a finite number"),
        ("1e400", DOUBLE, {}, "too large"),
        ("1e-400", DOUBLE, {}, "allowDataTruncation"),
        ("1,234", MONEY, {}, "thousands or decimals. Set 'culture'"),
        ("1,5", MONEY, {}, "Set 'culture'"),
        ("1.5", MONEY, {"culture": "de-DE"}, "de-DE"),
        ("03/04/2024", DATE, {}, "either the day or the month.*'format'.*'culture'"),
        ("28/12/2024", DATE, {}, "month comes first.*'format'.*'culture'"),
        ("12/28/24", DATE, {}, "'format'"),
        ("2023-02-29", DATE, {}, "no such day"),
        ("0000-01-01", DATE, {}, "no such day"),
        ("2024-01-01 24:00", MOMENT, {}, "no such time"),
        ("2024-03-05", DATE, {"format": "dd/MM/yyyy"}, "does not fit the 'format'"),
        ("2024-03-05 14", MOMENT, {"format": "yyyy-MM-dd hh"}, "Write 'H'"),
        ("14:30+02:00", TIME, {"format": "HH:mmzzz"}, "lose its offset"),
        ("2024-03-05 14:30", TIME, {"format": "yyyy-MM-dd HH:mm"}, "lose its date"),
        ("maybe", BOOLEAN, {}, "neither true nor false"),
        ("A?==", Column("c", T.BYTES), {}, "not base64"),
    ],
)
def test_text_that_is_wrong_or_ambiguous_is_refused(text, target, options, reason):
    with pytest.raises(ValueError, match=reason):
        change(text, target, **options)


@pytest.mark.parametrize(
    ("text", "source", "target", "cut"),
    [
        ("1.005", TEXT, MONEY, "1.00"),
        ("-0.9", TEXT, INT, "0"),
        ("1.99", MONEY, INT, "1"),
        ("0.125", DOUBLE, MONEY, "0.12"),
        ("16777217", INT, SINGLE, "16777216"),
        ("2", INT, BOOLEAN, "true"),
        ("2024-03-05 10:00:00", MOMENT, DATE, "2024-03-05"),
        ("2024-03-05 10:00:00.1239+01:00", ZONED, MILLISECONDS, "2024-03-05 10:00:00.123"),
        ("2024-03-05T10:00+01:00", TEXT, MOMENT, "2024-03-05 10:00:00"),
        ("2024-03-05 10:00:00.123456789", TEXT, MOMENT, "2024-03-05 10:00:00.1234567"),
    ],
)
def test_a_loss_needs_permission_and_is_counted(text, source, target, cut):
    with pytest.raises(ValueError, match="allowDataTruncation"):
        change(text, target, source)
    truncation = Truncation(True)
    assert change(text, target, source, truncation=truncation) == cut
    assert truncation.take_count() == 1


@pytest.mark.parametrize(
    ("value", "source", "options", "expected"),
    [
        ("2024-03-05", DATE, {}, "2024-03-05 00:00:00.0000000"),
        ("0001-01-01 01:00:00.5-01:30", ZONED, {}, "0001-01-01 01:00:00.5000000 -01:30"),
        ("2024-03-05", DATE, {"format": "dd/MM/yyyy", "culture": "de-DE"}, "05.03.2024"),
        ("14:00:00.5", TIME, {}, "14:00:00.5000000"),
        ("-1.00:00:00", SPAN, {}, "-1.00:00:00"),
        ("true", BOOLEAN, {}, "True"),
        ("false", BOOLEAN, {"booleans_as_numbers": True}, "0"),
        ("12.50", MONEY, {"culture": "de-DE"}, "12,50"),
        ("0.00001", DOUBLE, {}, "1E-05"),
        ("123456789012.5", DOUBLE, {}, "123456789012.5"),
        ("1.5e15", DOUBLE, {}, "1.5E+15"),
        ("nan", DOUBLE, {}, "NaN"),
        ("0102", Column("c", T.BYTES), {}, "AQI="),
    ],
)
def test_values_are_written_as_adf_writes_them(value, source, options, expected):
    assert change(value, TEXT, source, **options) == expected


@given(
    st.datetimes(timezones=st.just(UTC)),
    st.sampled_from(["o", "r", "F", "u", "d/M/yy h:m:s t", "MMM d yyyy hh:mm:ss.FFF tt z zz"]),
)
def test_columns_and_single_dates_are_formatted_alike(moment, pattern):
    expected = format_date(moment, pattern)
    expected = expected.replace("Z", "+00:00") if pattern == "o" else expected
    assert change(moment.isoformat(), TEXT, ZONED, format=pattern) == expected


@given(st.datetimes(), st.sampled_from([None, "o", "dddd d MMMM yyyy h:mm:ss.FFFFFF tt"]))
def test_a_written_time_reads_back(moment, pattern):
    written = change(moment.isoformat(), TEXT, MOMENT, format=pattern)
    assert change(written, MOMENT, format=pattern) == change(moment.isoformat(), MOMENT)


@given(st.integers(-(10**38) + 1, 10**38 - 1), st.integers(0, 38))
def test_every_digit_of_a_decimal_arrives(digits, scale):
    text = f"{Decimal(f'{digits}E-{scale}'):f}"
    assert change(text, Column("c", T.DECIMAL, precision=38, scale=scale)) == text


@given(st.floats(allow_nan=False))
def test_a_written_double_reads_back(number):
    assert float(change(change(repr(number), TEXT, DOUBLE), DOUBLE)) == number


PIECES = ["0", "1", "12", "2024", "-", "/", ".", ",", ":", " ", "e", "+", "T", "Z", "nan", "9" * 20]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.sampled_from(
    ["2024-03-05", "2024-03-05T10", "12/28/2024 10:00", "10:00", "1.50", "1,234.5", "true"]
)


@settings(max_examples=400)
@given(
    st.lists(TEXTS, min_size=1, max_size=3),
    st.sampled_from([INT, MONEY, ANY_DECIMAL, SINGLE, BOOLEAN, DATE, MOMENT, ZONED, TIME, SPAN]),
    st.sampled_from([None, CULTURES["de-de"]]),
)
def test_a_value_converts_the_same_whatever_shares_its_batch(texts, target, culture):
    def run(values):
        notation = Notation(culture=culture, nulls=("",))
        try:
            changed = convert(pa.array(values), TEXT, target, notation, Truncation(True))
        except ValueError:
            return None
        return to_text(target, changed).to_pylist()

    # Spaces around a value keep it from Arrow's own cast.
    alone = [run([f" {text} "]) for text in texts]
    assert run(texts) == (None if None in alone else [value for [value] in alone])


def test_length_is_counted_as_the_column_counts_it():
    values = pa.array(["é😀"])
    assert check_fits(values, Column("c", native_type="varchar(2)", max_length=2)) == values
    with pytest.raises(ValueError, match="3 characters, and the column holds 2"):
        check_fits(values, Column("c", native_type="nvarchar(2)", max_length=2))


@pytest.mark.parametrize(
    ("number", "target", "expected"),
    [
        (0.29 * 100, INT, "29"),
        (-4.35 * 100, MONEY, "-435.00"),
        (1.15 * 3, MONEY, "3.45"),
        (1.999, MONEY, "1.99"),
        (28.9999999999, INT, "28"),
    ],
)
def test_the_noise_of_a_double_is_not_what_gets_cut(number, target, expected):
    truncation = Truncation(True)
    assert change(repr(number), target, DOUBLE, truncation=truncation) == expected
    assert truncation.take_count() == 1
    with pytest.raises(ValueError, match="would lose"):
        change(repr(number), target, DOUBLE)

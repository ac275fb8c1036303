import hashlib
import zlib
from decimal import ROUND_HALF_UP, Decimal, localcontext

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factories.definitions.errors import DefinitionError, Unsupported
from runner.dataflows.functions import FUNCTIONS
from tests.support.needs import PROJECT

# Each line is an expression, and the text of its value.
CASES = r"""
1 + 2 * 3 - -4 → 11
7 / 2 → 3.5
1 / 0 → null
5 % 0 → null
-7 % 3 → -1
pMod(-1, 5) → 4
'9007199254740993' == 9007199254740992L → false
'9007199254740993' == 9007199254740993L → true
'1.5' > 1L → true
toDecimal('10.10', 38, 18) * toDecimal('-1000.10', 38, 18) → -10101.010000
mapIf([10, 20, 30], #item > 10, #index) → [2,3]
mapIf([1, 2], #item > 1, toInteger(null())) → [null]
flatten([[['a'], ['b']]], true) → ["a","b"]
flatten([@(a = 1)]) → [{"a":1}]
reassociate(['a' -> 'x'], #key + #value) → {"a":"ax"}
mapAssociation(['a' -> 1, 'b' -> 2], #value * 2) → [2,4]
typeMatch('decimal(5,2)', 'fractional') && !typeMatch('string', 'number') → true
toTimestamp('2024-01-01 12:00+02:00', 'yyyy-MM-dd HH:mmXXX', 'PST') → 2024-01-01 10:00:00
"all of {[1, 2]}" → all of [1,2]
-(-3) → 3
power(2, 10) → 1024.0
log(8, 2) → 3.0
log(0) → null
sqrt(-1) → NaN
ceil(-0.1) + floor(2.9) → 2
0xf4 ^ 0xef → 27
true ^ false → true
!false && 1 < 2 || false → true
null == null → null
null === null → true
'a' <=> 'A' → true
'a' == 'A' → false
'10' > 9 → true
between(5, 5, 6) → true
greatest(1, null, 3L) → 3
iif(false, 1) → null
case(false, 'a', true, 'b', 'c') → b
iifNull(null, '') + 'x' → x
round(2.5) → 3.0
round(1.005, 2) → 1.01
round(-2.5, 0, 7) → -2.0
round(2.01, 1, 1) → 2.1
round(1250, -2, 7) → 1200.0
round(1e30, 2) → 1.0E30
round(toDecimal('2.345', 10, 3), 2) → 2.35
toDecimal('0.1') + toDecimal('0.2') → 0.30
toDecimal('99999999.99') * toDecimal('99999999.99') → 9999999998000000.0001
toDecimal('1') / toDecimal('3') → 0.3333333333333
toDecimal('-10') / 4 → -2.500000
toDecimal('1') / 0 → null
toDecimal('123456789') → null
toDecimal(1.005) → 1.01
toDecimal('0.5', 2, 2) → 0.50
toDecimal('$1,234.50', 10, 2, '$#,##0.00') → 1234.50
toInteger('x') → null
toInteger('1_0') → null
toInteger('0x10') → null
toInteger(' -12.9 ') → -12
toInteger('3000000000') → null
toInteger(2.9) → 2
toByte(255) → -1
toDouble('1d0') → null
toDouble('1e7') → 1.0E7
0.00012 → 1.2E-4
-123456789.5 → -1.234567895E8
1.5f → 1.5
toString(1234567.891, '#,##0.00') → 1,234,567.89
toString(0.5, '0.0#') → 0.5
toString(-7, '000') → -007
toString(2.5, '#') → 2
toBoolean('Y') → true
toBoolean('maybe') → null
isInteger('12') && !isDate('2021-02-30') → true
concat('a', null) → null
concatWS('-', 'a', null, 'b') → a-b
concatWS(null, 'a', 'b') → null
"n={1 + 1}, {{x}}, {}" → n=2, {x}, {}
'it\'s; DROP TABLE x --\\' → it's; DROP TABLE x --\
length('a\u0000é ') → 4
initCap('cOOL iceCREAM') → Cool Icecream
trim('!--!wor!ld!', '-!') → wor!ld
substring('hello', 0, 2) → he
substring('hello', 2) → ello
substring('hello', -3, 2) → ll
substring('hello', 9, 2) + '.' → .
left('abc', -1) + right('abc', 2) → bc
dropLeft('abcd', 1) + dropRight('abcd', 3) → bcda
substringIndex('a.b.c', '.', 2) + substringIndex('a.b.c', '.', -1) → a.bc
[instr('banana', 'na'), locate('na', 'banana', 4), locate('x', 'a')] → [3,5,0]
lpad('abc', 2, '-') + rpad('a', 4, 'xy') → abaxyx
replace('a-b', '-') + translate('(x)', '()', '[') → ab[x
split('a||b||', '||') → ["a","b",""]
regexSplit('a1b2', `\d`) → ["a","b",""]
regexExtract('id 42', `(\d+)`) + regexExtract('x', `(\d)`) → 42
regexReplace('a1 b2', `(\p{Alpha})(\d)`, '$2$1') → 1a 2b
like('icecream', 'ice%') && rlike('a1', `\d`) → true
[soundex('Ashcraft'), soundex('Tymczak')] → ["A261","T522"]
[soundex('Pfister'), soundex('Honeyman')] → ["P236","H555"]
reverse('abc') → cba
fromBase64(toBase64('é')) + hex(encode('z')) + decode(unhex('41')) → é7aA
toDate('2012') → 2012-01-01
toDate('2012-8-3T10:00') → 2012-08-03
toDate('31/12/2012') → null
toDate('3 AUGUST 2012', 'd MMMM yyyy') → 2012-08-03
toDate('20120803', 'yyyyMMdd') → 2012-08-03
toDate('03Aug99', 'ddMMMyy') → 1999-08-03
toDate('02/30/2012', 'MM/dd/yyyy') → null
toDate('2013-07-04 15:11:48', 'yyyy-mm-dd hh:mm:ss') → 2013-01-04
toTimestamp('2016-1-2 3:04:05.678901') → 2016-01-02 03:04:05.678
toTimestamp('12/31/2016 12:12 AM', 'MM/dd/yyyy hh:mm a') → 2016-12-31 00:12:00
toTimestamp('2016-12-31T00:12:00+01:00', 'yyyy-MM-dd\'T\'HH:mm:ssXXX') → 2016-12-30 23:12:00
toTimestamp('2016-07-01 00:00', 'yyyy-MM-dd HH:mm', 'PST') → 2016-07-01 07:00:00
toTimestamp(1574127407000L) → 2019-11-19 01:36:47
toString(toTimestamp('2016-03-05 14:07:09.050'), 'EEE d MMM yy, h:mm a') → Sat 5 Mar 16, 2:07 PM
toString(toTimestamp('2016-03-05 14:07:09.050'), '\'100%\' SSS D') → 100% 050 65
fromUTC(toTimestamp('2020-01-01 00:00:00'), 'Asia/Tokyo') → 2020-01-01 09:00:00
toUTC(toTimestamp('2020-01-01 00:00:00'), 'GMT+5:30') → 2019-12-31 18:30:00
[dayOfWeek(toDate('2024-01-07')), weekOfYear(toDate('2021-01-03'))] → [1,53]
millisecond(toTimestamp('2016-01-02 03:04:05.678')) → 678
toDate('2012-12-30') + 3 → 2013-01-02
toDate('2013-01-02') - toDate('2012-12-30') → 3
toTimestamp('2019-02-03 05:00:00') + days(1) - 1 → 2019-02-04 04:59:59.999
toTimestamp('2019-02-03 05:00:01') - toTimestamp('2019-02-03 05:00:00') → 1000
subMonths(toDate('2016-09-30'), 1) → 2016-08-31
addMonths(toDate('2016-01-30'), 1) → 2016-02-29
monthsBetween(toTimestamp('1997-02-28 10:30:00'), toDate('1996-10-30')) → 3.94959677
currentUTC() == currentTimestamp() → true
[[1, 2][1], [1, 2][0], [1, 2][-1], [1, 2][3]] → [1,null,null,null]
[1] + [2L] → [1,2]
slice([1, 2, 3, 4], 2, 2) + slice([1, 2, 3], -1) → [2,3,3]
distinct([3, 1, 3]) + union([1], [1, 2]) → [3,1,1,2]
intersect([1, 2], [2]) + except([1, 2], [2]) → [2,1]
flatten([[1], [2, 3]]) → [1,2,3]
in(['a', 'b'], 'b') && contains([1, 2], #item > 1) → true
mapIndex(['a', 'b'], #item + toString(#index)) → ["a1","b2"]
mapIf([1, 2, 3], #item > 1, #item * 2) → [4,6]
map([1, 2], size(filter([1, 2, 3], #item_2 > #item_1))) → [2,1]
find([1, 2, 3], #item > 1) → 2
reduce(['1', '2'], '0', #acc + #item, #result + '!') → 012!
reduce([1.5, 2.5], 0, #acc + #item, #result) → 4.0
sort([2, 3, 1], compare(#item2, #item1)) → [3,2,1]
sort(['b', 'a'], compare(#item1, #item2)) → ["a","b"]
['k' -> 1]['k'] + size(keyValues(['a'], [2])) → 2
@(a = toDecimal('12345678901234567.89', 20, 2), b = null) → {"a":12345678901234567.89}
@(c = ['k' -> 'v']) → {"c":{"k":"v"}}
[@(a = 1), @(a = 2)].a → [1,2]
expr('1 + 1') /* two */ → 2
md5('ab', 'c') == md5('a', 'bc') || md5(null, 'a') == md5('a', null) → false
"""


@pytest.mark.parametrize("line", CASES.strip().splitlines())
def test_an_expression_has_adfs_meaning(text_of, line):
    expression, expected = line.split(" → ")
    assert text_of(expression) == (None if expected == "null" else expected)


def test_the_hash_of_one_value_is_that_of_its_text(text_of):
    data = "naïve".encode()
    assert text_of("md5('naïve')") == hashlib.md5(data).hexdigest()
    assert text_of("sha1('naïve')") == hashlib.sha1(data).hexdigest()
    assert text_of("sha2(256, 'naïve')") == hashlib.sha256(data).hexdigest()
    assert text_of("crc32('naïve')") == str(zlib.crc32(data))


AMOUNTS = st.decimals(-(10**14), 10**14, places=4)


@settings(max_examples=30, deadline=None)
@given(AMOUNTS, AMOUNTS.filter(lambda each: abs(each) >= 1))
def test_decimal_division_is_exact(text_of, a, b):
    with localcontext(prec=80):
        expected = (a / b).quantize(Decimal("1e-19"), ROUND_HALF_UP)
    assert Decimal(text_of(f"toDecimal('{a}', 19, 4) / toDecimal('{b}', 19, 4)")) == expected


@settings(max_examples=30, deadline=None)
@given(*[st.decimals(-(10**15), 10**15, places=18)] * 2)
def test_a_product_of_wide_decimals_is_rounded_once(text_of, a, b):
    with localcontext(prec=80):
        expected = (a * b).quantize(Decimal("1e-6"), ROUND_HALF_UP)
    assert Decimal(text_of(f"toDecimal('{a:f}', 38, 18) * toDecimal('{b:f}', 38, 18)")) == expected


@settings(max_examples=30, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_doubles_text_reads_back(text_of, number):
    assert float(text_of(f"toDouble('{number!r}')")) == number


def test_nested_calls_do_not_grow_exponentially(text_of):
    assert text_of("substring(" * 20 + "'abcdef'" + ", 1, 5)" * 20) == "abcde"


@pytest.mark.parametrize(
    ("expression", "named"),
    [
        ("blake2b(256, 'a')", "function 'blake2b'"),
        ("rlike('a', `a(?=b)`)", "'(?=' in a regular expression"),
        ("toDate('1', 'w')", "letter 'w'"),
        ("toDouble('1', '#', 'de')", "locale 'de'"),
        ("fromUTC(currentUTC(), 'Tokyo Standard Time')", "time zone"),
    ],
)
def test_what_we_lack_is_named(text_of, expression, named):
    with pytest.raises(Unsupported) as refusal:
        text_of(expression)
    assert named in refusal.value.feature


@pytest.mark.parametrize("expression", ["left('a')", "iif(1, 2)", "[1] + true", "sum(1)", "'a"])
def test_a_wrong_expression_has_its_place(text_of, expression):
    with pytest.raises(DefinitionError, match="Line 1, column"):
        text_of(expression)


def test_the_manual_lists_every_function():
    manual = (PROJECT / "docs/data-flows.md").read_text("utf-8")
    names = [each.name for each in FUNCTIONS.values() if each.name.isalnum()]
    assert [name for name in names if f"`{name}`" not in manual] == []

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories.expressions.context import Context, StaticContext
from factories.expressions.errors import ExpressionError
from factories.expressions.evaluation import evaluate_text
from factories.expressions.functions.base import FUNCTIONS
from tests.support.needs import PROJECT

SECRET = "hunter2-Zq9"
CONTEXT = StaticContext(
    {
        "parameters": {"table": "orders", "secret": SECRET, "a-b": 1, "both": {"k": 1, "K": 2}},
        "globalParameters": {"region": "north"},
        "variables": {"counter": "3"},
        "activities": {"Load Rows": {"status": "Succeeded", "output": {"count": 2}}},
    }
)


def failure(text, context=CONTEXT):
    with pytest.raises(ExpressionError) as caught:
        evaluate_text(text, context)
    return caught.value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@coalesce(json('{}')?.x,'d')", "d"),
        ("@concat('o''k','!')", "o'k!"),
        ("@pipeline()?TriggeredByPipelineName", None),
        ("@pipeline().parameters.a-b", 1),
        ("@pipeline().parameters.both.['K']", 2),
        ("@equals(true, 1)", True),
        ("@equals(createArray(1), createArray(1.0))", False),
        ("@contains(createArray(1), true)", False),
        ("@length(union(createArray(1, 1.0), createArray(true, 1)))", 3),
        ("@and(true, true, false)", False),
        ("@{1e15} @{0.00001} @{add(0.1, 0.2)} @{-0.0}", "1E+15 1E-05 0.3 0"),
        ("@string(createArray(1e15, -1e-5, 2.0, '1e+5'))", '[1E+15,-1E-05,2.0,"1e+5"]'),
        ("@substring('a😀b', 1, 2)", "😀"),
        ("@indexOf('😀é', 'É')", 2),
        ("@lastIndexOf('abc', '')", 2),
        ("@take('😀', 1)", "\ufffd"),
        ("@toLower('ΟΔΟΣ')", "οδοσ"),
        ("@and(less('é', 'f'), less('e', 'é'), less('_', '0'), less('9', 'a'))", True),
        ("@json('{a: ''x\"y'', /* c */ b: [1, \",]\",],}')", {"a": 'x"y', "b": [1, ",]"]}),
        ("@json('\"\\ud83d\"')", "\ufffd"),
        ("@int('-9223372036854775808')", -(2**63)),
        ("@mod(-7.5, 2)", -1.5),
        ("@formatDateTime('2024-01-02T03:04:05.99999995Z')", "2024-01-02T03:04:06.0000000Z"),
        ("@formatDateTime('2024-01-02 03:04-0130', 'HH:mmK')", "04:34+00:00"),
        ("@formatDateTime('02-Jan-24 12 AM', 's')", "2024-01-02T00:00:00"),
        ("@formatDateTime('2024-01-02', 'd', 'de-DE')", "02.01.2024"),
        ("@formatDateTime('2024-01-02', 'dd/MM ''MMM''', 'de-DE')", "02.01 MMM"),
        ("@formatDateTime('2024-01-02', 'D', 'fr-FR')", "mardi 2 janvier 2024"),
        ("@formatDateTime('2024-01-02', 'd MMMM', 'pl-PL')", "2 stycznia"),
        ("@formatDateTime('2024-01-02', 'MMMM', 'pl-PL')", "styczeń"),
        ("@convertFromUtc('2024-10-27T01:30:00Z', 'w. europe standard time', 't')", "2:30 AM"),
        ("@xpath(xml('<a x=\"1\"><b/></a>'), '/a/@x')", ["1"]),
        ("@string(xml(json('{r: {''@k'': ''<'', v: true}}')))", '<r k="&lt;"><v>true</v></r>'),
        (
            '@json(xml(\'<?xml version="1.0"?><p:a xmlns:p="u"> <b>1</b> </p:a>\'))',
            {"?xml": {"@version": "1.0"}, "p:a": {"@xmlns:p": "u", "b": "1"}},
        ),
    ],
)
def test_it_gives_the_value_in_its_type(text, expected):
    assert json.dumps(evaluate_text(text, CONTEXT)) == json.dumps(expected)


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("@coalesce(json('{}').^x,'d')", "there is no property 'x'"),
        ('@concat(^"a")', "single quotes"),
        ("@concat('a', ^'b)", "not closed"),
        ("a @{add(1, 2)^", "a } is missing"),
        ("@1 ^+ 2", "no operators"),
        ("@^home", "write @@"),
        ("@concat('a', ^tolowr('B'))", "Did you mean 'toLower'?"),
        ("@^substring('a')", "Write substring(text, start, length?)."),
        ("@pipeline().parameters.^tabel", "no parameter 'tabel'. Did you mean 'table'?"),
        ("@pipeline().globalParameters.^regoin", "Did you mean 'region'?"),
        ("@pipeline().^parameter.table", "Did you mean 'parameters'?"),
        ("x @{^variables('countr')}", "Did you mean 'counter'?"),
        ("@^activity('Load Row')", "Did you mean 'Load Rows'?"),
        ("@activity('load rows').output.^cont", "Did you mean 'count'?"),
        ("@add(1, ^variables('counter'))", "needs a number here, not text"),
        ("@^add(9223372036854775807, 1)", "64 bits"),
        ("@div(1.0, ^0)", "zero"),
        ("@dayOfWeek(^'28/03/2024')", "shaped like '99/99/9999' is not a date"),
        ("@dayOfWeek(^'Mon, 09 Jul 2023')", "not a date"),
        ("@convertFromUtc(utcNow(), ^'Europe/Berlin')", "'W. Europe Standard Time'?"),
        ("@convertToUtc(^'2024-03-31T02:30:00', 'Romance Standard Time')", "skips or repeats"),
        ("@convertToUtc(^'2024-10-27T02:30:00', 'Romance Standard Time')", "skips or repeats"),
        ("@xml(^'<!DOCTYPE a [<!ENTITY e \"x\">]><a>&e;</a>')", "DOCTYPE is refused"),
    ],
)
def test_a_fault_points_at_its_character(marked, words):
    error = failure(marked.replace("^", ""))
    assert error.position == marked.index("^")
    assert words in str(error)


@pytest.mark.parametrize("name", ["int", "float", "bool", "json", "xml", "ticks", "decodeBase64"])
def test_a_fault_does_not_quote_the_value(name):
    assert "hunter" not in str(failure(f"@{name}(pipeline().parameters.secret)"))


def nested(template, depth, core):
    for _ in range(depth):
        core = template.format(core)
    return "@" + core


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("@'" + "a" * 9000 + "'", "8,192 characters"),
        (nested("not({})", 151, "true"), "150 levels"),
        (nested("replace({}, 'a', 'aaaaaaaaaa')", 30, "'a'"), "32,000,000 characters"),
        (nested("join(range(0, 100000), {})", 3, "'a'"), "32,000,000 characters"),
        (nested("base64({})", 100, "'a'"), "pass the limit"),
        ("@concat(" + ",".join(["length(range(0,100000))"] * 300) + ")", "made so far"),
        ("@createArray(" + ",".join(["range(0,100000)"] * 11) + ")", "1,000,000 items"),
        (nested("createArray({})", 120, "1"), "100 levels"),
        ("@json(replace(join(range(0, 9999), '['), '0', '['))", "JSON"),
        ("@json('" + "[" * 4000 + "]" * 4000 + "')", "100 levels"),
        (f"@xpath(xml('<r>{'<a/>' * 1000}</r>'), '//*[//*[//*[count(//*) = 0]]]')", "could visit"),
        ("@xpath(xml(concat('<r>', join(range(0, 20000), '<a/>'), '</r>')), '//a|//a')", "visit"),
    ],
    ids=range(12),
)
def test_it_fails_past_a_limit(text, words):
    assert words in str(failure(text))


def test_the_limits_leave_room_for_long_text_and_deep_calls():
    assert evaluate_text("x" * 20_000 + "@{1}", CONTEXT).endswith("x1")
    assert evaluate_text(nested("if(false, 0, {})", 150, "1"), CONTEXT) == 1


def test_it_asks_the_context_only_for_what_it_reads():
    class OnlyParameters(Context):
        def parameters(self):
            return {"n": 1}

        def system(self):
            raise AssertionError

        global_parameters = variable = system

    assert (
        evaluate_text("@if(true, pipeline().parameters.n, variables('v'))", OnlyParameters()) == 1
    )


ODD_VALUES = [
    *(None, True, 0, -1, 2, 2**63 - 1, -(2**63), 10**400, 1.5, 1e308, [], [1, "a"], {}),
    *("", "a", "😀", "\0", "%", "1e9999", "Year", "UTC", "Tokyo Standard Time", "ja-JP", "/a", "D"),
    *("0001-01-01T00:00:00Z", "9999-12-31T23:59:59.9999999Z", "<a>1</a>", "data:;base64,é"),
    *(
        {"a": {"@b": [1], "c": [[None]]}},
        {"$content-type": "application/xml", "$content": "PGEvPg=="},
    ),
]


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
@given(data=st.data())
def test_a_function_gives_json_or_an_expression_error(name, data):
    function = FUNCTIONS[name]
    count = data.draw(st.integers(function.required, len(function.parameters)))
    arguments = [
        data.draw(st.sampled_from(list(filter(function.parameter(index).takes, ODD_VALUES))))
        for index in range(count)
    ]
    text = f"@{name}({','.join(f'variables({str(index)!r})' for index in range(count))})"
    context = StaticContext({"variables": {str(i): each for i, each in enumerate(arguments)}})
    try:
        value = evaluate_text(text, context)
    except ExpressionError as error:
        value = str(error)
    assert json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode()) == value


@given(st.text())
def test_any_text_survives_quoting(text):
    literal = "'" + text.replace("'", "''") + "'"
    assert evaluate_text(f"<@{{{literal}}}>", CONTEXT) == f"<{text}>"


def test_the_manual_names_every_function():
    page = (PROJECT / "docs/expressions.md").read_text(encoding="utf-8")
    assert {each.name for each in FUNCTIONS.values()} <= set(re.findall(r"`(\w+)`", page))

import json

import pytest


def test_it_prints_the_value_as_json(headrace, tmp_path):
    context = {"parameters": {"city": "Tromsø"}, "now": "2024-03-01T06:00:00Z"}
    (tmp_path / "context.json").write_text(json.dumps(context), encoding="utf-16")
    expression = "@createArray(pipeline().parameters.city, utcNow('yyyy'), 1.0)"
    done = headrace("eval", expression, "--context", "context.json")
    assert repr(json.loads(done.stdout)) == "['Tromsø', '2024', 1.0]"


def test_a_fault_has_a_caret_under_it(headrace):
    done = headrace("eval", "@concat('a',\n\t'名', tolowr('B'))", status=1)
    assert json.loads(done.stdout)["error"]["position"] == 20
    assert done.stderr.splitlines()[1:] == ["   '名', tolowr('B'))", "         ^"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "cannot be read"),
        ("{", "Not valid JSON"),
        ('{"parameter": {}}', "Did you mean 'parameters'?"),
        ('{"variables": []}', "must be an object"),
        ('{"now": "soon"}', "is not a time"),
    ],
)
def test_an_unreadable_context_is_wrong_usage(headrace, tmp_path, content, words):
    if content:
        (tmp_path / "context.json").write_text(content)
    done = headrace("eval", "@1", "--context", "context.json", status=2)
    assert words in json.loads(done.stdout)["error"]["message"]


def test_it_loads_nothing_that_is_slow_to_start(headrace):
    headrace.variables["PYTHONPROFILEIMPORTTIME"] = "1"
    lines = headrace("eval", "@add(1, 2)").stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "factories" in loaded
    assert not loaded & {"django", "celery", "pyarrow", "lxml", "babel", "tzlocal", "runner"}

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories.definitions.errors import Place
from factories.definitions.json_text import JsonSyntaxError, decode, locate, parse_document
from factories.definitions.node import Node

awkward = st.text('ab,/*"\\]}: é', max_size=6)
values = st.recursive(
    st.none() | st.integers() | awkward,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward, inner, max_size=3),
)


def test_comments_and_trailing_commas_are_read():
    text = '{ // note\n "url": "http://a/*b*/,]", /* note */ "list": [1, /* last */], }'
    assert parse_document(text) == {"url": "http://a/*b*/,]", "list": [1]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_windows_encodings_are_read(encoding):
    assert parse_document(decode('{"é": 1}'.encode(encoding))) == {"é": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n  "a": 1\n  "b": 2\n}', "line 3, column 3. A comma"),
        ('{"path": "C:\\data"}', "backslash"),
        ('{"a": NaN}', "column 7. NaN is not a number"),
        ('{"a": 1e999}', "1e999 is not a number"),
        ('{"a": ' + "9" * 5000 + "}", "is not a number"),
        ('{"a": "\\ud800"}', "half of a character"),
        ('{"x": {"a": 0}, "a": 1,\n"a": 2}', "line 2, column 1. The key 'a' stands twice"),
        ('{"a":"' + '\\"' * 500_000 + "}", "no closing quote"),
        ("[]", "must be an object"),
        ("", "A value must come here"),
        ('{"a":' * 5000, "levels deep"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_json_is_placed_and_explained(text, message):
    with pytest.raises(JsonSyntaxError, match=message):
        parse_document(text)


@given(st.dictionaries(awkward, values, max_size=4), st.sampled_from([None, 2]))
def test_every_simple_value_is_located(document, indent):
    text = json.dumps(document, indent=indent)
    assert parse_document(text) == document
    for node in Node(document, Place("")).walk():
        if not isinstance(node.value, dict | list):
            marked = text[slice(*locate(text, node.place.path))]
            key = node.place.path[-1]
            prefix = f"{json.dumps(key)}: " if isinstance(key, str) else ""
            assert marked == prefix + json.dumps(node.value)


def test_an_absent_key_is_marked_on_its_parent():
    text = '{"a": {"b": 1}, "c": {"x": 1}}'
    assert text[slice(*locate(text, ("a", "x")))] == '"a": {'

import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.formats.base import BadFile
from runner.formats.encodings import Encoding
from runner.formats.json_objects import JsonReader

TEXT = st.text(st.sampled_from('a"\\/*,]}{[ \né🙂'), max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e300, 1e300) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


def read(data, encoding="UTF-8", block_size=7, warn=lambda message: None):
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return list(JsonReader(stream, Encoding.named(encoding), "File", warn, block_size).objects())


@given(st.lists(st.dictionaries(TEXT, VALUES, max_size=3), max_size=4), st.integers(1, 40))
def test_every_layout_gives_the_same_objects_wherever_the_blocks_end(objects, block_size):
    each = [json.dumps(one, ensure_ascii=False) for one in objects]
    remarked = [f"{{ /* , */ {one[1:-1]}{',' * (one != '{}')} // }}\n}}," for one in each]
    for text in (
        "".join(each),
        "\r\n".join(each) + "\n",
        "\ufeff" + json.dumps(objects, indent=2),
        f"// notes\n[{''.join(remarked)}] /* end */",
    ):
        assert read(text, block_size=block_size) == objects


def test_it_reads_the_stated_encoding():
    assert read('{"a": "é"}'.encode("utf-16"), "UTF-16") == [{"a": "é"}]


def test_a_number_that_would_be_rounded_is_text():
    warnings = []
    [found] = read(
        '{"a": [0.1, 1.23456789012345678901, 1e999, 99999999999999999999]}', warn=warnings.append
    )
    assert found["a"] == [0.1, "1.23456789012345678901", "1e999", "99999999999999999999"]
    assert "given as text" in warnings[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('{"a": 1}\n{"a": 2}\n{"a" 3}', "line 3: this is not valid JSON"),
        ('[{"a": 1},\n{"a": 2}', "line 2: a comma or the array's closing ]"),
        ('[{"a": 1},', "an object must start here"),
        ('["a"]', "an object must start here"),
        ("id,name", "an object must start here"),
        ('{"a": 1} /* open', "an object must start here"),
        ('{"a": 1, "a": 2}', "the key 'a' two different values"),
        ('{"a": NaN}', "NaN"),
        ('{"a": "\\ud800"}', "half of a character"),
        ('{"a": ' + "[" * 101 + "]" * 101 + "}", "nests over 100"),
        ('{"a": ' + "[" * 100_000, "nests over 100"),
        (b'{\n"a": "\xe9"}', "line 2: the bytes E9"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_fails_with_its_line_and_cause(data, message):
    with pytest.raises(BadFile) as raised:
        read(data)
    assert message in raised.value.message

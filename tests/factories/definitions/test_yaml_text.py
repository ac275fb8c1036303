import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories.definitions.errors import DefinitionError
from factories.definitions.yaml_text import read_yaml, write_yaml


def read(folder, data):
    (file := folder / "a.yaml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_yaml(file, "a.yaml").value


@pytest.mark.parametrize(
    "word", ["no", "on", "01234", "12:30", "2024-03-05", "0x1F", "1_000", "1e999"]
)
def test_a_bare_word_that_json_would_not_spell_so_stays_text(tmp_path, word):
    assert read(tmp_path, f"{word}: {word}") == {word: word}


def test_json_values_are_themselves(tmp_path):
    assert read(tmp_path, "[1, -2.5, true, null, '1', \"true\"]") == [
        1,
        -2.5,
        True,
        None,
        "1",
        "true",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(tmp_path, encoding):
    assert read(tmp_path, "a: |\r\n  Zoë\r\n  b\r\n".encode(encoding)) == {"a": "Zoë\nb\n"}


_LAUGHS = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("a: 1\nb: 2\na: 3", "Line 3, column 1: a key must"),
        ("a:\n\tb: secret", "Line 2, column 1"),
        ("a: @pipeline()", "Line 1, column 4"),
        ("a: 1\n---\nb: 2", "single document"),
        ("a: &a [*a]", "holds itself"),
        ("a: Zoë".encode("cp1252"), "UTF-8"),
        pytest.param(_LAUGHS, "over 1,000,000 values", id="aliases"),
    ],
)
def test_a_fault_is_named(tmp_path, data, cause):
    with pytest.raises(DefinitionError, match=cause) as raised:
        read(tmp_path, data)
    assert "secret" not in str(raised.value)


_TEXT = st.text() | st.sampled_from(
    ["1e3", "TRUE", "~", "", "007", "a\r\nb", " a\n", "1.0", "\x85"]
)
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | _TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(_TEXT | st.just("<<"), inner),
    max_leaves=8,
)


@given(value=_JSON)
def test_what_is_written_reads_back(tmp_path_factory, value):
    assert read(tmp_path_factory.getbasetemp(), write_yaml({"a": value})) == {"a": value}

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories.definitions.json_edits import formatted, rewrite
from factories.definitions.json_text import parse_value
from factories.definitions.merging import Clash, merge

WRITTEN = """// About it
{
\t"name": "P", /* kept */
\t"big": 1.10,
\t"list": [1, 2],
\t"inner": {
\t\t// Why
\t\t"a": "\\u00e9",
\t},
}
"""


def changed(change):
    document = parse_value(WRITTEN)
    change(document)
    return rewrite(WRITTEN, document)


def test_only_what_changes_is_written_anew():
    assert changed(lambda document: None) == WRITTEN
    assert changed(lambda d: d.update(name="Q")) == WRITTEN.replace('"P"', '"Q"')
    assert changed(lambda d: d["list"].append(3)) == WRITTEN.replace("2]", "2, 3]")
    assert changed(lambda d: d.pop("list")) == WRITTEN.replace('\t"list": [1, 2],\n', "")


def test_what_is_new_is_indented_like_its_neighbours():
    added = '"\\u00e9",\n\t\t"b": {\n\t\t\t"c": true\n\t\t},'
    assert changed(lambda d: d["inner"].update(b={"c": True})) == WRITTEN.replace(
        '"\\u00e9",', added
    )


def test_formatting_keeps_comments_and_the_spelling_of_values():
    text = '{"a":[],"b":[1.10,{"c":"//x"},], // why\n/* and */"d":{ /* none */ }}'
    assert formatted(text) == (
        '{\n    "a": [],\n    "b": [\n        1.10,\n        {\n            "c": "//x"\n        }\n'
        '    ], // why\n    /* and */\n    "d": { /* none */\n    }\n}\n'
    )


leaves = st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from(["", "a", '"{,//', "é🚲"])
values = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["name", "a", "B", ":"]), inner, max_size=4)
    ),
    max_leaves=14,
)


@given(values, values, st.sampled_from([None, 2, "\t"]))
def test_any_text_can_be_made_any_value(old, new, indent):
    text = json.dumps({"top": old}, indent=indent).replace(",\n", ", // note, }\n")
    for result in (rewrite(text, {"top": new}), formatted(rewrite(text, {"top": new}))):
        assert json.dumps(parse_value(result)) == json.dumps({"top": new})


def activities(**settings):
    return {"activities": [{"name": name, "n": n} for name, n in settings.items()]}


def test_changes_to_different_activities_merge():
    merged = merge(
        activities(A=1, B=1, C=1), activities(A=2, B=1, M=1), activities(T=1, B=3, A=1, C=1)
    )
    assert merged == activities(T=1, B=3, M=1, A=2)


@pytest.mark.parametrize(
    ("mine", "theirs", "merged"),
    [
        ("Abc", "axbc", "Axbc"),
        ("Abc", "cab", "cAb"),
        ("cab", "Abc", "cAb"),
        ("abcm", "abct", "abcmt"),
    ],
)
def test_merged_columns_stand_where_each_side_put_them(mine, theirs, merged):
    def columns(letters):
        return {"structure": [{"name": each.lower(), "type": each} for each in letters]}

    assert merge(columns("abc"), columns(mine), columns(theirs)) == columns(merged)


def test_two_different_orders_clash():
    with pytest.raises(Clash):
        merge(activities(A=1, B=1, C=1), activities(B=1, A=1, C=1), activities(A=1, C=1, B=1))


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        (activities(A=2), activities(A=3)),
        (activities(), activities(A=3)),
        ({"activities": [7]}, activities()),
    ],
)
def test_two_changes_to_one_thing_clash(mine, theirs):
    with pytest.raises(Clash, match=r"\$\.activities"):
        merge(activities(A=1), mine, theirs)

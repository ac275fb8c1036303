import pytest

from tests.runner.activities.data.documents import attempt, error_of, expression, output_of


def look_up(place, data, store=None, **settings):
    kind = "JsonSource" if data.type_name == "Json" else "DelimitedTextSource"
    source = {"type": kind, "storeSettings": store}
    return attempt(place.world, data, "Lookup", source=source, **settings)


def test_text_gives_strings_under_the_header(place):
    place.put("in/a.csv", content='id,name\r\n007,"Bond, J"\r\n8,\r\n')
    data = place.dataset("in", "a.csv", firstRowAsHeader=True)
    rows = [{"id": "007", "name": "Bond, J"}, {"id": "8", "name": None}]
    assert output_of(look_up(place, data)) == {"firstRow": rows[0]}
    assert output_of(look_up(place, data, firstRowOnly=False)) == {"count": 2, "value": rows}
    unnamed = output_of(look_up(place, place.dataset("in", "a.csv")))
    assert unnamed == {"firstRow": {"Prop_0": "id", "Prop_1": "name"}}


def test_json_gives_whole_objects_from_every_file_that_matches(place):
    place.put("in/a.json", content='[{"n": 1, "deep": {"list": [true, null]}}, {"n": 2.5}]')
    place.put("in/b.json", content='{"other": "é"}\n')
    place.put("in/notes.txt")
    rows = [{"n": 1, "deep": {"list": [True, None]}}, {"n": 2.5}, {"other": "é"}]
    data, store = place.dataset("in", kind="Json"), {"wildcardFileName": "*.json"}
    assert output_of(look_up(place, data, store, firstRowOnly=False))["value"] == rows
    older = place.older_dataset("in", "*.json", format={"type": "JsonFormat"})
    assert output_of(look_up(place, older, firstRowOnly=False))["value"] == rows


@pytest.mark.parametrize(
    ("kind", "row", "first"),
    [("Json", '{"n": 1}\n', {"n": 1}), ("DelimitedText", "1\n", {"Prop_0": "1"})],
)
def test_the_first_row_does_not_need_the_rest(stand_in, kind, row, first):
    stand_in.put("in/a", "in/b", content=row.encode() * 200_000 + b"\xff")
    data = stand_in.dataset("in", kind=kind)
    assert output_of(look_up(stand_in, data)) == {"firstRow": first}
    assert "file 'box/in/a', line 200001" in error_of(look_up(stand_in, data, firstRowOnly=False))


@pytest.mark.parametrize("nothing", ["", " ", None])
def test_a_parameter_may_give_no_folder(stand_in, nothing):
    stand_in.put("2024", content='{"n": 1}')
    parts = map(expression, ("@dataset().folder", "@dataset().name"))
    data = stand_in.dataset(*parts, kind="Json", parameters=["folder", "name"])
    ended = look_up(stand_in, data, given={"folder": nothing, "name": 2024})
    assert output_of(ended) == {"firstRow": {"n": 1}}
    assert ended.output["standIns"] == ["storage/lake"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"name": "A.csv"}, "'box/in/a.csv' differs only in case"),
        ({}, "one wide column"),
        ({"kind": "Parquet"}, "cannot be read as Parquet"),
        ({"compressionCodec": "gzip"}, "cut short, damaged, or not gzip"),
    ],
)
def test_what_it_cannot_read_fails_with_the_cause(stand_in, keys, message):
    stand_in.put("in/a.csv", content="a;b\n1;2\n")
    assert message in error_of(look_up(stand_in, stand_in.dataset("in", **keys)))

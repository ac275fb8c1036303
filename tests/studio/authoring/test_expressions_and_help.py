import json

import pytest

from factories.definitions.connection_strings import MASK
from tests.support.desk import AUTHOR
from tests.support.documents import after, csv, lake, pipeline, wait
from tests.support.triggers import tumbling_trigger

IN_THE_LOOP = ["properties", "activities", 1, "typeProperties", "activities", 0, "description"]


def setting(name, value, **rest):
    settings = {"variableName": "text", "value": value}
    return {"name": name, "type": "SetVariable", "typeProperties": settings, **rest}


LOOP = {"items": "@createArray('a', 'b')", "activities": [wait("Inner")]}
PIPELINE = pipeline(
    "P",
    setting("It's first", "@concat('key ', pipeline().parameters.token)"),
    {"name": "Each", "type": "ForEach", "typeProperties": LOOP, **after("It's first")},
    wait("Unrelated"),
    parameters={
        "rows": {"type": "Int", "defaultValue": 5},
        "token": {"type": "SecureString", "defaultValue": "very-secret"},
    },
    variables={"text": {"type": "String"}},
)


def ask(desk, what, expression, path=IN_THE_LOOP):
    form = desk.form | {"path": json.dumps(path), "expression": expression}
    return desk.client.post(f"{AUTHOR}{what}/", form).json()


def completed(desk, before, path=IN_THE_LOOP):
    answer = ask(desk, "completions", before, path)
    return [before[: answer["from"]] + each["text"] for each in answer["options"]]


def test_before_any_debug_run_the_value_comes_from_the_defaults(desk):
    desk.open(PIPELINE)
    assert ask(desk, "value", "@{add(pipeline().parameters.rows, 1)} @{item()}")["value"] == "6 a"
    assert "Debug the pipeline" in ask(desk, "value", "@activity('It''s first').output")["note"]
    wrong = ask(desk, "value", "🚲 @{pipeline().parameters.row}")
    assert ("Did you mean 'rows'" in wrong["error"], wrong["at"]) == (True, 27)


def test_afterwards_it_comes_from_that_run_and_gives_no_secret_away(world, desk):
    world.run(PIPELINE)
    desk.open(PIPELINE, is_saved=True)
    for read in ("activity('It''s first').output.value", "variables('text')"):
        assert ask(desk, "value", f"@toUpper({read})")["value"] == f"KEY {MASK}"
    assert ask(desk, "value", "@toUpper(pipeline().parameters.token)")["value"] == MASK
    assert completed(desk, "@activity('It''s first').output.v") == [
        "@activity('It''s first').output.name",
        "@activity('It''s first').output.value",
    ]


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("@activity('", ["@activity('It''s first"]),
        ("@concat(variables('t", ["@concat(variables('text"]),
        (
            "a @{pipeline().parameters.",
            ["a @{pipeline().parameters.rows", "a @{pipeline().parameters.token"],
        ),
        ("@concat('pipe", []),
        ("plain", []),
    ],
)
def test_completion_offers_what_can_be_read_from_there(desk, before, expected):
    assert completed(desk.open(PIPELINE), before) == expected


def test_a_word_is_completed_with_functions_and_values(desk):
    assert {"@if(concat()", "@if(item()", "@if(variables('text')"} <= set(
        completed(desk.open(PIPELINE), "@if(co")
    )


def test_a_trigger_is_offered_its_window(desk):
    desk.open(tumbling_trigger("T"))
    assert "@trigger().outputs.windowEndTime" in completed(desk, "@", ["properties"])
    value = ask(desk, "value", "@trigger().outputs.windowEndTime", ["properties"])["value"]
    assert value == "2024-01-02T00:00:00.0000000Z"


def test_version_1_tries_its_expressions_on_a_slice(world, desk):
    world.factory.adf_version = 1
    world.factory.save()
    desk.open(pipeline("P"))
    assert ask(desk, "value", "$$Text.Format('{0:dd HH}', SliceStart)")["value"] == "01 23"
    assert "$$Date.AddDays()" in completed(desk, "$$Date.A")


def keys(desk, kind, *way):
    steps = [step if isinstance(step, tuple) else (step, "") for step in way]
    found = desk.client.post(f"{AUTHOR}keys/", {"kind": kind, "way": json.dumps(steps)}).json()
    return {key["name"]: key for key in found["keys"]}


def test_the_json_editor_is_told_the_keys_of_the_type_in_hand(world, desk):
    world.publish(lake(), csv("Orders", "in/a.csv"))
    inner = ["properties", ("activities", "ForEach"), "typeProperties", ("activities", "lookup")]
    assert "Wait" in keys(desk, "pipeline", *inner)["type"]["choices"]
    assert set(keys(desk, "pipeline", *inner, "typeProperties")) == {
        "dataset",
        "source",
        "firstRowOnly",
    }
    reference = keys(desk, "pipeline", *inner, "typeProperties", "dataset")
    assert reference["referenceName"]["choices"] == ["Orders"]
    assert "Int" in keys(desk, "dataset", "properties", "parameters", "anything")["type"]["choices"]
    assert keys(desk, "pipeline", "properties", ("activities", "Unknown"), "typeProperties") == {}

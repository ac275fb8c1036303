import json
import re

import pytest

from runner.catalog import CATALOG
from studio.authoring.canvas.palette import addable
from studio.authoring.canvas.triggers import trigger_menu
from tests.support.control import activity, branch, for_each, set_to
from tests.support.desk import AUTHOR
from tests.support.documents import after, lake, pipeline, slice_copy, sliced, text_of, wait


def top(desk):
    return desk.document["properties"]["activities"]


def needs(desk):
    return {
        each["name"]: [(n["activity"], *n["dependencyConditions"]) for n in each["dependsOn"]]
        for each in top(desk)
        if each.get("dependsOn")
    }


def drawn(desk):
    return desk.context["board"]


def connect(desk, source, target, condition="Succeeded", op="connect", **rest):
    return desk.send({"op": op, "from": source, "to": target, "condition": condition, **rest})


@pytest.mark.parametrize("adf_version", [1, 2])
def test_each_type_can_be_added_and_names_nothing_that_is_not_there(world, request, adf_version):
    world.save(adf_version=adf_version)
    desk = request.getfixturevalue("desk").open(pipeline("P"))
    for type_name, declaration in addable(CATALOG, adf_version).items():
        desk.send("add-activity", type=type_name)
        panel = desk.context["panel"]
        assert (panel.title, panel.fault) == (f"{declaration.label}1", "")
        assert [box.name for box in drawn(desk).boxes.values() if box.is_chosen] == [panel.title]
    for made_up in ("referenceName", "Dataset", "example.com", "MyProcedure"):
        assert made_up not in desk.text
    assert ("ForEach" in desk.html) == (adf_version == 2)


@pytest.mark.parametrize(
    ("type_name", "label"),
    [
        ("Lookup", "Dataset"),
        ("Script", "Linked service"),
        ("ExecutePipeline", "Invoked pipeline"),
        ("SetVariable", "Variable"),
        ("WebActivity", "URL"),
        ("Custom", "Command"),
    ],
)
def test_the_form_asks_for_what_a_new_activity_lacks(desk, type_name, label):
    desk.open(pipeline("P")).send("add-activity", type=type_name)
    assert drawn(desk).boxes["a0"].findings
    assert label in desk.tab("Settings").labels


def test_a_new_name_is_free_at_every_depth_and_an_absent_branch_is_made(desk):
    desk.open(pipeline("P", wait("wait1"), activity("If", "IfCondition", expression="@true")))
    desk.press("Open False 0 of If").send("add-activity", type="Wait")
    assert [each["name"] for each in top(desk)[1]["typeProperties"]["ifFalseActivities"]] == [
        "Wait2"
    ]
    assert [(way.label, way.is_current) for way in drawn(desk).siblings] == [
        ("True", False),
        ("False", True),
    ]


def test_the_canvas_drills_into_cases_and_falls_back_when_they_go(desk):
    cases = [{"value": name, "activities": [wait(f"In {name}")]} for name in "ab"]
    desk.open(pipeline("P", for_each("Each", "@range(0, 1)", activity("S", "Switch", cases=cases))))
    desk.press("of Each").press("Open Cases 2 of S").press("Case b")
    assert [way.label for way in drawn(desk).trail] == ["P", "Each", "S"]
    assert [box.name for box in drawn(desk).boxes.values()] == ["In b"]
    desk.text = text_of(pipeline("P", wait("Only")))
    assert [box.name for box in drawn(desk.send()).boxes.values()] == ["Only"]


def test_arrows_are_made_changed_and_removed(desk):
    desk.open(pipeline("P", wait("A"), wait("B")))
    connect(connect(connect(desk, "A", "B"), "A", "B"), "a", "B", "Skipped")
    assert needs(desk) == {"B": [("A", "Succeeded", "Skipped")]}
    assert [arrow.kind for arrow in drawn(desk).arrows] == ["skip", "success"]
    assert needs(connect(desk, "A", "B", "Failed", replaces="Succeeded")) == {
        "B": [("A", "Failed", "Skipped")]
    }
    assert needs(connect(desk, "A", "B", "Failed", "disconnect")) == {"B": [("A", "Skipped")]}
    assert needs(connect(desk, "A", "B", "Skipped", "disconnect")) == {}


@pytest.mark.parametrize(("source", "circle"), [("C", "A → B → C → A"), ("A", "A → A")])
def test_a_circle_is_refused(desk, source, circle):
    desk.open(
        pipeline("P", wait("A"), wait("B", **after("A")), wait("C", **after(("b", "Failed"))))
    )
    answer = connect(desk, source, "A").answer
    assert (answer["refusal"], answer["change"]) == (
        f"That arrow would make a circle: {circle}.",
        None,
    )


def test_deleting_takes_the_dependencies_along_and_leaves_comments(desk):
    document = pipeline("P", wait("A"), wait("B"), wait("C"), wait("D", **after("a", "B", "C")))
    desk.open(document, "// Mine\n" + text_of(document)).select("A", "C").send("delete-activities")
    comment, _, desk.text = desk.text.partition("\n")
    assert (comment, [each["name"] for each in top(desk)]) == ("// Mine", ["B", "D"])
    assert needs(desk) == {"D": [("B", "Succeeded")]}


def test_what_is_pasted_gets_free_names_and_keeps_its_own_links(desk):
    reads = set_to("Inner", "text", "@concat(activity('A').status, 'A')")
    loop = for_each("Loop", "@range(0, 1)", reads, **after("A", "Outside"))
    clip = drawn(
        desk.open(pipeline("P", wait("Outside"), wait("A"), loop)).select("A", "Loop")
    ).clip
    desk.open(pipeline("Q", wait("a"), wait("Outside"), branch("If", "@true", [wait("Inner")])))
    desk.send("paste-activities", text=clip)
    assert needs(desk) == {"Loop": [("A_copy1", "Succeeded")]}
    [inner] = top(desk)[-1]["typeProperties"]["activities"]
    assert inner["name"] == "Inner_copy1"
    assert inner["typeProperties"]["value"] == "@concat(activity('A_copy1').status, 'A')"
    assert json.loads(desk.selection)["chosen"] == ["A_copy1", "Loop"]


@pytest.mark.parametrize("text", ["", "words", "7", "[1]", '{"name": "Dataset", "properties": {}}'])
def test_other_things_on_the_clipboard_are_refused(desk, text):
    answer = desk.open(pipeline("P")).send("paste-activities", text=text).answer
    assert ("holds no activities" in answer["refusal"], answer["change"]) == (True, None)


def test_a_secret_never_reaches_the_clipboard(desk):
    login = {"type": "Basic", "password": {"type": "SecureString", "value": "hunter2!"}}
    desk.open(pipeline("P", activity("Call", "WebActivity", authentication=login))).select("Call")
    assert "**********" in drawn(desk).clip
    assert "hunter2" not in desk.html


def test_a_duplicate_waits_for_the_same_and_deactivating_can_be_turned_back(desk):
    desk.open(pipeline("P", wait("A"), wait("B", **after("A")))).select("B")
    desk.send("duplicate-activities").send("duplicate-activities")
    assert needs(desk) == {name: [("A", "Succeeded")] for name in ("B", "B_copy1", "B_copy2")}
    before = desk.text
    desk.select("A", "B").send("toggle-active")
    assert [box.is_inactive for box in drawn(desk).boxes.values()] == [True, True, False, False]
    assert desk.send("toggle-active").text == before


def test_a_faulty_pipeline_draws_and_can_be_mended(desk):
    faulty = [
        activity("Spark", "SynapseNotebook", **after("Gone")),
        wait("Twin", 1),
        wait("Twin", 2),
        wait("X", **after("Y", "X")),
        wait("Y", **after("X")),
        {"name": "Typeless", "dependsOn": "X", "typeProperties": "[parameters('p')]"},
    ]
    boxes = drawn(desk.open(pipeline("P", *faulty))).boxes.values()
    assert [box.name for box in boxes] == [*(each["name"] for each in faulty), "Gone"]
    assert len({(box.x, box.y) for box in boxes}) == 7
    assert len(drawn(desk).arrows) == 4
    assert "Several activities" in connect(desk, "Twin", "X").answer["refusal"]
    assert top(connect(desk, "Gone", "Spark", op="disconnect"))[0]["dependsOn"] == []
    desk.send("choose", names=["Twin"], namesake=1).send("delete-activities")
    assert [each for each in top(desk) if each["name"] == "Twin"] == [wait("Twin", 1)]


def test_a_pipeline_with_no_list_of_activities_says_why(desk):
    assert "'name' is missing" in drawn(desk.open(pipeline("P", {"type": "Wait"}))).fault


def test_a_container_wears_the_badges_of_what_is_inside(desk):
    desk.open(pipeline("P", for_each("Each", "@range(0, 1)", set_to("S", "nope", "")), wait("W")))
    assert [len(box.findings) for box in drawn(desk).boxes.values()] == [1, 0]


def test_version_1_joins_activities_by_their_datasets(world, request):
    world.publish(lake(), sliced("In", "in/a"), sliced("Mid", "mid/a"))
    both = pipeline("P", slice_copy("One", "In", "Mid"), slice_copy("Two", "mid", "Out"))
    boxes = drawn(request.getfixturevalue("desk").open(both)).boxes.values()
    in_order = sorted(boxes, key=lambda box: box.x)
    assert [box.name.title() for box in in_order] == ["In", "One", "Mid", "Two", "Out"]
    assert [box.name for box in boxes if not box.is_defined] == ["Out"]


def test_add_trigger_aims_each_type_at_the_pipeline_and_lists_those_that_start_it(desk, world):
    owner = f"user/{desk.client.session['_auth_user_id']}"
    own = pipeline("P", parameters={"windowStart": {"type": "String"}})
    world.save(pipeline("Other"), own, owner=owner)
    page = desk.client.get(AUTHOR + "pipeline/P/")
    assert "/pipelines/P/run/" not in page.text
    links = re.findall(r'href="([^"]*\?pipeline=P)"', page.text)
    passed = []
    for link in links:
        text = desk.client.get(link).context["editor"].text
        desk.client.post(AUTHOR + "save/", {"kind": "trigger", "text": text})
        passed += re.findall(r'"(\w+)": "@', text)
    assert (len(links), passed) == (4, ["windowStart"])
    assert len(trigger_menu(world.draft(owner), "p").existing) == 4
    assert trigger_menu(world.draft(owner), "Other").existing == []


def test_trigger_now_is_offered_once_the_pipeline_is_published(desk, world):
    world.publish(pipeline("P", wait("A")), adf_version=2)
    assert "/pipelines/P/run/" in desk.client.get(AUTHOR + "pipeline/P/").text

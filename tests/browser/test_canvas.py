import pytest
from playwright.sync_api import expect

from tests.support.documents import after, pipeline, wait, write_factory


class Canvas:
    def __init__(self, studio):
        self.studio, self.page = studio, studio.page

    def box(self, name):
        return self.page.locator(f'.box[data-name="{name}"]')

    def entry(self, label):
        return self.page.locator("#palette").get_by_role("button", name=label, exact=True)

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.studio.settle()

    @property
    def needs(self):
        activities = self.studio.document()["properties"]["activities"]
        return {
            each["name"]: [(n["activity"], *n["dependencyConditions"]) for n in each["dependsOn"]]
            for each in activities
        }


@pytest.fixture
def canvas(headrace, page, studio, tmp_path):
    other = pipeline("Other", wait("Wait1", **after()))
    page.goto(headrace.serve(write_factory(tmp_path / "drawn", other), "--local")[1])
    studio.go("Author")
    studio.begin("pipeline")
    return Canvas(studio)


def test_a_pipeline_is_built_with_the_mouse(canvas, page, studio):
    expect(page.get_by_text("No activities yet")).to_be_visible()
    studio.photograph("canvas-empty")
    canvas.entry("Copy data").drag_to(page.locator("#stage"))
    expect(page.locator("#panel h2")).to_contain_text("Copy data1")
    expect(canvas.box("Copy data1").locator(".badge")).to_be_visible()
    canvas.entry("ForEach").drag_to(canvas.box("Copy data1"))
    expect(canvas.box("ForEach1")).to_be_visible()
    canvas.entry("Wait").click()
    canvas.box("Copy data1").locator(".port.failure").drag_to(canvas.box("Wait1"))
    assert canvas.needs == {
        "Copy data1": [],
        "ForEach1": [("Copy data1", "Succeeded")],
        "Wait1": [("Copy data1", "Failed")],
    }
    canvas.box("Wait1").locator(".port.success").drag_to(canvas.box("Copy data1"))
    expect(page.get_by_role("alert")).to_contain_text("Copy data1 → Wait1 → Copy data1")

    page.get_by_label("Wait1, if Copy data1 fails").click()
    studio.photograph("canvas-arrow")
    page.get_by_role("button", name="Completion").click()
    assert canvas.needs["Wait1"] == [("Copy data1", "Completed")]

    canvas.entry("If Condition").drag_to(page.get_by_label("Open Activities 0 of ForEach1"))
    page.get_by_label("Open False 0 of If Condition1").click()
    expect(page.get_by_label("Containers")).to_have_text("Pipeline1ForEach1If Condition1")
    canvas.entry("Fail").click()
    expect(canvas.box("Fail1")).to_be_visible()
    studio.photograph("canvas-inside")
    page.get_by_label("Containers").get_by_role("button", name="Pipeline1").click()
    expect(page.locator("#panel h2")).to_contain_text("ForEach1")

    page.get_by_label("Zoom out").click()
    divider = page.get_by_role("separator", name="Height of the form")
    divider.drag_to(page.locator("#panel .panel-body"), target_position={"x": 9, "y": 40})
    before = canvas.box("Wait1").bounding_box(), page.locator("#panel").bounding_box()
    page.locator("#stage").click(position={"x": 5, "y": 5})
    expect(page.locator("#panel h2")).to_contain_text("Pipeline1")
    assert (canvas.box("Wait1").bounding_box(), page.locator("#panel").bounding_box()) == before
    assert before[0]["width"] < 190
    assert int(divider.get_attribute("aria-valuenow")) < 46

    studio.save()
    page.get_by_text("Add trigger").click()
    studio.photograph("canvas-triggers")
    with page.expect_navigation():
        page.locator("#add-trigger").get_by_role("link", name="Schedule").click()
    [target] = studio.document()["properties"]["pipelines"]
    assert target["pipelineReference"]["referenceName"] == "Pipeline1"


def test_a_pipeline_is_built_by_keyboard_alone_and_pasted_into_another(canvas, page, studio):
    page.locator("#stage").focus()
    for words, key in [("wait", "Enter"), ("wait", "Shift+Enter"), ("until", "Enter")]:
        canvas.keys("/", *words, key)
    expect(canvas.box("Until1").locator(".face")).to_be_focused()
    canvas.keys("k", "ArrowUp", "Enter")
    assert canvas.needs == {
        "Wait1": [("Until1", "Skipped")],
        "Wait2": [("Wait1", "Succeeded")],
        "Until1": [],
    }
    canvas.keys("a", "f")
    assert canvas.needs["Wait1"] == [("Until1", "Failed")]
    canvas.keys("a", "Delete")
    assert canvas.needs["Wait1"] == []
    canvas.keys("ControlOrMeta+z")
    expect(page.locator(".wire")).to_have_count(2)

    canvas.keys("Escape", "n", "o", "/", *"fail", "Enter", "i", "u")
    [inner] = studio.document()["properties"]["activities"][2]["typeProperties"]["activities"]
    assert (inner["name"], inner["state"]) == ("Fail1", "Inactive")
    canvas.keys("Enter")
    expect(page.get_by_role("tab", name="General")).to_be_focused()
    canvas.keys("Escape", "?")
    expect(page.get_by_role("heading", name="Keys of the canvas")).to_be_visible()
    studio.photograph("canvas-keys")

    canvas.keys("Escape", "ArrowRight", "Shift+ArrowRight", "ControlOrMeta+x")
    expect(page.locator(".box")).to_have_count(1)
    studio.save()
    studio.follow("Other")
    expect(canvas.box("Wait1")).to_be_visible()
    page.wait_for_load_state()
    page.locator("#stage").focus()
    canvas.keys("ControlOrMeta+v")
    assert canvas.needs == {"Wait1": [], "Wait1_copy1": [], "Wait2": [("Wait1_copy1", "Succeeded")]}

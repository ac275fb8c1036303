import html
import json

import pytest

from factories.definitions.resources import Kind
from tests.support.desk import AUTHOR
from tests.support.documents import after, copy, csv, lake, pipeline, service, wait
from tests.support.drafts import describe, release
from tests.support.triggers import schedule_trigger, taking_a_value

VERSIONS = "/factories/test-factory/manage/versions/"
MARKUP = '"><img src=x>'


def press(desk, world, action, **more):
    draft = world.draft(owner_of(desk))
    stored = draft.definitions().find(desk.kind, desk.opened_as)
    return desk.client.post(f"{AUTHOR}{action}/", desk.form | {"tag": draft.tag(stored)} | more)


def owner_of(desk):
    return f"user/{desk.client.session['_auth_user_id']}"


def words_of(reply):
    return html.unescape(reply.content.decode())


def test_an_activitys_name_changes_everywhere_and_it_stays_chosen(desk):
    def using(name):
        return pipeline("P", wait(name), wait("B", f"@activity('{name}').output", **after(name)))

    desk.open(using("A")).select("A").set("Name", " First ")
    assert desk.document == using("First").document
    assert json.loads(desk.selection)["chosen"] == ["First"]


@pytest.mark.parametrize(("name", "refusal"), [("b", "already"), ("  ", "empty"), ("a\nb", "line")])
def test_a_bad_activity_name_is_refused(desk, name, refusal):
    both = pipeline("P", wait("A"), wait("B"))
    desk.open(both).select("A").set("Name", name)
    assert refusal in desk.answer["refusal"]
    assert desk.document == both.document


def test_two_parameters_can_swap_names_and_those_who_pass_them_follow(world, desk):
    taking, trigger = taking_a_value(), schedule_trigger("T", "Day", value="passed")
    taking.document["properties"]["parameters"]["other"] = {"type": "String"}
    world.publish(taking, trigger, adf_version=2)
    desk.open(taking, is_saved=True)
    for old, new in [("value", "spare"), ("other", "value"), ("spare", "other")]:
        desk.send("rename-declaration", path=["properties", "parameters", old], value=new)
    assert "also changed 1 other resource" in words_of(press(desk, world, "save"))
    saved = world.draft(owner_of(desk)).definitions().require(Kind.TRIGGER, "T")
    assert saved.document["properties"]["pipelines"][0]["parameters"] == {"other": "passed"}


def test_users_text_stays_text_in_the_tree_search_and_lists_of_users(world, desk):
    using = pipeline('It\'s "P" (é)', copy(MARKUP), folder={"name": f"A/{MARKUP}"})
    world.publish(lake(), csv("In", "in/a"), csv("Out", "out/a"), using, adf_version=2)
    desk.open(csv("In", "in/a"), is_saved=True)
    for action in ("delete", "where-used", "search"):
        reply = press(desk, world, action, words="img")
        assert MARKUP in words_of(reply)
        assert b"<img src=x" not in reply.content
        assert "pipeline/It's%20%22P%22%20(%C3%A9)/?selection=" in words_of(reply)
    assert "pipeline/It's%20%22P%22%20(%C3%A9)/\"" in words_of(desk.client.get(AUTHOR))


def database(password, name="x"):
    return service(
        "Db", "SqlServer", connectionString=f"Server=a;Database={name};Password={password}"
    )


@pytest.mark.parametrize(
    ("name", "expected"), [("x", "Only a secret differs"), ("y", "Its secrets differ too")]
)
def test_publish_and_history_say_that_a_secret_changed_and_never_show_it(
    world, desk, name, expected
):
    world.publish(database("hunter2!"), adf_version=2)
    draft = world.save(database("hunter3!", name), owner=owner_of(desk))
    pages = [desk.client.post(AUTHOR + "review/"), desk.client.get(AUTHOR + "unpublished/")]
    release(draft)
    paths = ["2/", "2/?resource=linkedService/db", "1/restore/"]
    for page in pages + [desk.client.get(VERSIONS + path) for path in paths]:
        assert expected in words_of(page)
        assert "hunter" not in words_of(page)


def test_a_conflict_shows_both_sides(world, desk):
    world.publish(pipeline("P", wait("W")), adf_version=2)
    describe(world.draft(owner_of(desk)), "pipeline/p", "mine")
    theirs = world.draft()
    describe(theirs, "pipeline/p", "theirs")
    release(theirs)
    sides = words_of(desk.client.post(AUTHOR + "review/")).partition("Keep mine")[2]
    assert '<del>-     "description": "theirs"</del><ins>+     "description": "mine"</ins>' in sides

import pytest

from factories.definitions.connection_strings import MASK
from factories.git.models import StoredObject
from factories.versions import definitions_of
from tests.support.documents import pipeline, service
from tests.support.drafts import describe, rename
from tests.support.git import hidden

KEY = "linkedService/sales"


def sales(password, server="db.example.test"):
    text = f"Server={server};Database=d;User ID=u;Password={password}"
    return service("Sales", "SqlServer", connectionString=text)


def password_in(properties):
    return properties["typeProperties"]["connectionString"].rpartition("=")[2]


@pytest.fixture(autouse=True)
def _connected(world, one, origin):
    world.publish(sales("first-secret"), adf_version=2)
    one.connect(origin.path)
    one.git("push")
    yield
    assert "-secret" not in origin.everything()


@pytest.mark.parametrize("way", ["studio", "pull request", "squash"])
def test_a_secret_typed_on_a_branch_serves_debug_and_then_what_is_published(one, two, origin, way):
    one.git("create", name="work")
    one.save(sales("second-secret"))
    describe(one.draft, KEY, "Rotated")
    debugged = definitions_of(one.draft.snapshot("one").pk).get(KEY)
    assert password_in(debugged.document["properties"]) == "second-secret"
    assert "-secret" not in one.get("git")
    one.commit()
    two.commit(pipeline("Meanwhile"))
    two.git("push")
    assert password_in(two.has(KEY)) == "first-secret"
    one.git("deliver" if way == "studio" else "push")
    if way != "studio":
        origin.accept("work", squash=way == "squash")
    two.git("pull")
    two.publish()
    assert password_in(two.published[KEY]) == "second-secret"


def test_a_change_of_the_secret_alone_is_committed_merged_or_discarded(one, two):
    one.git("create", name="work")
    one.save(sales("slip-secret"))
    assert "Only a secret differs" in one.get("git")
    one.git("revert", mark=hidden(one.get("git"), "mark"))
    assert password_in(one.has(KEY)) == "first-secret"
    one.commit(sales("second-secret"))
    describe(two.draft, KEY, "A later edit, which types no secret")
    two.commit()
    one.git("deliver")
    assert password_in(two.has(KEY)) == "second-secret"


@pytest.mark.parametrize("way", ["studio", "pull request"])
def test_a_secret_is_replaced_on_the_collaboration_branch_with_no_push(one, two, origin, way):
    one.git("create", name="work")
    one.commit(pipeline("Begun before"))
    assert "nothing to push" in two.commit(sales("second-secret"))
    two.publish()
    assert password_in(two.published[KEY]) == "second-secret"
    one.git("deliver" if way == "studio" else "push")
    if way != "studio":
        origin.accept("work", squash=False)
    two.git("pull")
    assert two.has("pipeline/begun before")
    assert password_in(two.has(KEY)) == "second-secret"


def test_a_pull_that_changes_the_address_withholds_the_secret(one, origin):
    origin.commit(sales(MASK, "other.example.test"))
    assert "type the secret again" in one.git("pull")
    assert password_in(one.has(KEY)) == MASK
    assert "needs its secret typed again" in one.publish(422)
    assert password_in(one.published[KEY]) == "first-secret"
    origin.commit(sales(MASK))
    assert "type the secret again" not in one.git("pull")
    assert password_in(one.has(KEY)) == "first-secret"


@pytest.mark.parametrize(("side", "expected"), [("ours", "a-secret"), ("theirs", "b-secret")])
def test_the_chosen_side_of_a_conflict_brings_its_own_secret(one, two, side, expected):
    one.git("create", name="work")
    for member, password in ((one, "a-secret"), (two, "b-secret")):
        one.world.tick(seconds=1)
        member.save(sales(password))
        describe(member.draft, KEY, member.user.username)
        member.commit()
    assert "-secret" not in one.git("update", 409)
    one.settle("update", {KEY: side})
    one.git("deliver")
    assert password_in(one.has(KEY)) == password_in(two.has(KEY)) == expected


def test_a_renamed_service_keeps_its_secret(one):
    rename(one.draft, KEY, "Orders")
    one.commit()
    one.git("push")
    assert password_in(one.has("linkedService/orders")) == "first-secret"


def test_a_password_that_others_committed_is_neither_shown_nor_stored_in_the_clear(one, origin):
    origin.commit(sales("in-the-open"))
    pages = one.git("pull") + one.get("author/linkedService/Sales")
    assert password_in(one.has(KEY)) == "in-the-open"
    assert "in-the-open" not in pages + str(list(StoredObject.objects.values_list()))

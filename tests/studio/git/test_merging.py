import pytest

from tests.support.api import Api
from tests.support.documents import pipeline, wait
from tests.support.drafts import rename
from tests.support.git import as_adf, git, hidden


def says(words, name="Load", **rest):
    return pipeline(name, wait("Pause"), description=words, **rest)


@pytest.fixture(autouse=True)
def _connected(one, origin):
    origin.commit(says("first"), says("first", "Other"), files={"README.md": "a"})
    one.connect(origin.path)


def test_a_branch_is_shared_by_those_on_it_and_by_nobody_else(one, two):
    one.git("create", name="größe/x")
    one.save(says("mine"))
    assert two.has("pipeline/load")["description"] == "first"
    two.git("switch", name="größe/x")
    mark = hidden(two.get("git"), "mark")
    one.save(says("later"))
    assert "Look at the changes again" in two.git("commit", 422, message="Unseen", mark=mark)
    two.git("revert", resource="pipeline/load", mark=hidden(two.get("git"), "mark"))
    assert one.has("pipeline/load")["description"] == "first"


def test_a_page_that_was_open_saves_to_its_own_branch(one):
    one.git("create", name="work")
    one.save(says("new", "New"), on_branch="main")
    assert one.has("pipeline/new") is None
    one.git("switch", name="main")
    assert one.has("pipeline/new")


def test_only_what_is_committed_and_pushed_on_the_collaboration_branch_is_published(one):
    one.git("create", name="work")
    assert "Only 'main' is published" in one.publish(422)
    one.git("switch", name="main")
    one.save(says("second"))
    assert "not committed" in one.publish(422)
    one.commit()
    assert "Push it first" in one.publish(422)
    assert one.published == {}
    one.git("push")
    one.publish()
    assert one.published["pipeline/load"]["description"] == "second"


def test_each_conflict_is_settled_by_itself(one, origin):
    one.commit(says("mine"), says("mine", "Other"), says("mine", "New"))
    theirs = {"pipeline/Other.json": None, "pipeline/x.json": as_adf(says("theirs", "New"))}
    origin.commit(says("theirs"), files=theirs | {"README.md": "b"})
    assert "Pull first" in one.git("push", 422)
    sides = {"pipeline/load": "ours", "pipeline/other": "theirs", "pipeline/new": "theirs"}
    one.settle("pull", sides)
    one.git("push")
    assert origin.files() == ["README.md", "pipeline/Load.json", "pipeline/x.json"]
    assert (origin.show("README.md"), origin.show("pipeline/Load.json")) == (
        "b",
        as_adf(says("mine")),
    )
    assert len(origin("log", "-1", "--format=%p").split()) == 2
    origin.everything()


def test_changes_to_different_parts_can_both_be_kept(one, origin):
    one.commit(says("mine"))
    origin.commit(says("first", concurrency=2))
    one.settle("pull", {"pipeline/load": "both"})
    assert one.has("pipeline/load") == says("mine", concurrency=2).document["properties"]


def test_a_choice_does_not_hold_for_what_arrived_after_it(one, origin):
    one.commit(says("mine"))
    origin.commit(says("theirs"))
    mark = hidden(one.git("pull", 409), "conflicts")
    origin.commit(says("unseen"))
    assert "unseen" in one.git("pull", 409, conflicts=mark, **{"side:pipeline/load": "ours"})


def test_a_pull_keeps_uncommitted_work_or_is_refused(one, origin):
    one.save(says("mine"))
    origin.commit(says("theirs", "Other"))
    one.git("pull")
    origin.commit(says("theirs"))
    assert "not committed" in one.git("pull", 422)
    assert one.has("pipeline/load")["description"] == "mine"
    assert one.has("pipeline/other")["description"] == "theirs"


def test_a_conflict_in_a_file_that_is_not_ours_is_left_to_git(one, origin):
    origin.commit(files={"README.md": "b"}, branch="docs")
    origin.commit(files={"README.md": "c"})
    one.git("fetch")
    one.git("switch", name="docs")
    assert "README.md, which is no resource" in one.git("update", 422)


def test_histories_that_cross_ask_again_and_do_not_guess(one, origin):
    origin.commit(says("left"), branch="work")
    origin.commit(says("right"))
    tips = {name: origin("rev-parse", name) for name in ("main", "work")}
    for name, other in (("main", "work"), ("work", "main")):
        origin.check_out(name)
        git(origin.clone, "merge", "--strategy=ours", "--no-commit", tips[other])
        origin.finish(name)
    one.git("switch", name="work")
    one.settle("update", {"pipeline/load": "theirs"})
    assert one.has("pipeline/load")["description"] == "right"


@pytest.mark.parametrize("way", ["studio", "pull request", "squash"])
def test_a_rename_on_a_branch_is_published_as_a_rename(world, one, origin, way):
    one.publish()
    one.git("create", name="work")
    for old, new in (("load", "Middle"), ("middle", "Final")):
        rename(one.draft, f"pipeline/{old}", new)
        one.commit()
    one.git("deliver" if way == "studio" else "push")
    if way != "studio":
        origin.accept("work", squash=way == "squash")
    one.git("switch", name="main")
    one.git("pull")
    one.publish()
    assert set(one.published) == {"pipeline/final", "pipeline/other"}
    assert world.factory.published.renames == {"pipeline/load": "pipeline/final"}


def test_a_branch_is_removed_only_once_its_work_is_elsewhere(one):
    one.git("create", name="work")
    one.commit(says("mine"))
    one.git("remove", 422)
    one.git("deliver")
    one.git("remove")
    assert (one.draft.branch.name, one.has("pipeline/load")["description"]) == ("main", "mine")


def test_the_api_changes_what_is_published_and_publish_keeps_that(one, origin):
    one.publish()
    before = origin("rev-parse", "main")
    Api().put(says("api"), says("api", "Other"))
    assert (origin("rev-parse", "main"), one.draft.branch.has_edits) == (before, False)
    one.commit(says("mine"))
    one.git("push")
    assert "Someone else has published pipeline/load" in one.publish(422)
    assert "Update the branch" in one.post("author/keep-mine", resource="pipeline/load")
    one.publish()
    assert [each["description"] for _, each in sorted(one.published.items())] == ["mine", "api"]
    one.post("author/discard", resource="pipeline/other")
    assert [each.resource.name for each in one.draft.uncommitted()] == ["Other"]

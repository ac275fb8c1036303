from factories.git.models import Repository, StoredObject
from tests.support.documents import pipeline
from tests.support.drafts import contents, describe
from tests.support.git import Origin, git


def test_a_filled_repository_opens_and_nothing_that_runs_is_lost(world, one, origin):
    world.publish(pipeline("Both", description="ours"), pipeline("Ours"), adf_version=2)
    origin.commit(pipeline("Both", description="theirs"), pipeline("Theirs"))
    assert "It has main" in one.connect(origin.path, 422, branch="master")
    assert not StoredObject.objects.exists()
    one.connect(origin.path)
    assert one.published["pipeline/both"]["description"] == "ours"
    assert one.draft.overridden() == ["pipeline/ours"]
    one.publish()
    assert set(one.published) == {"pipeline/both", "pipeline/ours", "pipeline/theirs"}


def test_a_draft_from_before_can_be_brought_to_a_branch(world, one, origin):
    world.save(pipeline("Earlier"), owner=f"user/{one.user.pk}")
    assert "before git was connected has 1 change: Earlier" in one.connect(origin.path)
    assert "before git was connected" not in one.git("bring")
    assert [each.resource.name for each in one.draft.uncommitted()] == ["Earlier"]


def test_disconnecting_loses_nothing(world, one, two, origin):
    origin.commit(pipeline("Load", description="first"))
    one.connect(origin.path)
    one.publish()
    two.git("create", name="unattended")
    two.commit(pipeline("Unattended"))
    two.git("switch", name="main")
    two.git("create", name="work")
    two.commit(pipeline("Committed"))
    two.save(pipeline("Saved"))
    describe(one.draft, "pipeline/load", "second")
    one.commit()
    one.git("push")
    one.publish()
    one.post("manage/git/disconnect")
    changes = world.draft(f"user/{two.user.pk}").changes()
    assert [each.resource.name for each in changes] == ["Committed", "Saved"]
    two.publish()
    assert two.published["pipeline/load"]["description"] == "second"

    one.connect(origin.path)
    assert sorted(one.draft.overridden()) == ["pipeline/committed", "pipeline/saved"]
    one.git("switch", name="unattended")
    assert "pipeline/unattended" in contents(one.draft.definitions())


def test_a_repository_can_move_but_not_turn_into_another(one, origin):
    origin.commit(pipeline("Load"))
    one.connect(origin.path)
    other, moved = Origin(origin.path.parent / "other"), origin.path.with_name("moved.git")
    other.commit(pipeline("Other"))
    assert "another repository" in one.connect(other.path, 422)
    git(origin.clone, "clone", "--bare", origin.path, moved)
    one.connect(moved)
    assert Repository.objects.get().url == str(moved)

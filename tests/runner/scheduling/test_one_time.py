import pytest

from factories.definitions.resources import Kind
from factories.drafts.base import DraftError
from factories.environments.environment import LIVE
from factories.versions import published_definitions
from runner.engine.runs import start_pipeline
from runner.models import PipelineRun, Purpose
from tests.support.documents import adopted, lake, pipeline, slice_copy, sliced, write_factory

DATASETS = [
    sliced("In", "in/a.csv", external=True),
    sliced("Mid", "mid/a.csv"),
    sliced("Out", "out/{Hour}.csv"),
]
CHAIN = [slice_copy("Second", reads="Mid"), slice_copy("First", writes="Mid")]


def once(*activities, datasets=DATASETS, **rest):
    own = [each.document for each in datasets]
    return pipeline("Once", *(activities or CHAIN), pipelineMode="OneTime", datasets=own, **rest)


def statuses():
    return list(PipelineRun.objects.order_by("started_at").values_list("status", flat=True))


@pytest.fixture
def file(world):
    world.save(lake(), adf_version=1)
    world.put("in/a.csv", "1,a\n")


def test_it_runs_once_in_the_order_of_its_own_datasets(world, file):
    world.publish(once())
    world.settle()
    assert (statuses(), world.written("out")) == (["Succeeded"], ["02-00.csv"])
    PipelineRun.objects.all().delete()
    world.publish(lake("Another"))
    world.settle(days=30)
    assert statuses() == []


def test_its_period_gives_its_window_whatever_the_availability(world, file):
    world.publish(once(start="2020-05-06T07:30:00Z", end="2020-06-01T00:00:00Z"))
    world.settle()
    assert world.written("out") == ["06-07.csv"]


def test_it_waits_while_it_is_paused(world, file):
    world.publish(once(isPaused=True))
    world.settle()
    assert statuses() == []
    world.publish(once())
    world.settle()
    assert statuses() == ["Succeeded"]


def test_it_can_be_mended_after_a_failure_but_not_changed_after_success(world, file):
    world.publish(once(datasets=[*DATASETS[:2], sliced("Out", "../a.csv")]))
    world.settle()
    failed, version = PipelineRun.objects.get(), world.publish(once())
    world.settle(hours=5)
    assert statuses() == ["Failed"]
    options = {"environment": world.environment, "purpose": Purpose.ONE_TIME, "invoked_by": "me"}
    again = start_pipeline(version, "Once", earlier=failed, start="", **options)
    world.settle()
    assert (statuses(), world.written("out")) == (["Failed", "Succeeded"], ["02-00.csv"])
    assert again.attempts.get(name="First").is_reused
    with pytest.raises(DraftError, match="has had its run"):
        world.publish(once(description="Changed"))


def test_activities_that_wait_for_each_other_are_refused(world, file):
    with pytest.raises(DraftError, match="wait for each other"):
        world.publish(once(slice_copy("A", "Mid", "Out"), slice_copy("B", "Out", "Mid")))


def test_only_a_one_time_pipeline_has_datasets_of_its_own(world, file):
    with pytest.raises(DraftError, match="Only a OneTime pipeline"):
        world.publish(pipeline("P", *CHAIN, datasets=[each.document for each in DATASETS]))


@pytest.mark.parametrize("succeeds", [True, False])
def test_it_is_deleted_when_it_expires_unless_it_failed(world, azurite, succeeds):
    world.environment, container = LIVE, azurite.new_container()
    with azurite.client() as blobs:
        blobs.get_blob_client(container, "a.csv" if succeeds else "other").upload_blob(b"1")
    datasets = [sliced("In", f"{container}/a.csv"), sliced("Out", f"{container}/b.csv")]
    copying = once(slice_copy("C"), datasets=datasets, expirationTime="1.00:00:00")
    world.publish(adopted(azurite.linked_service("Lake")), copying)
    kept = []
    for hours in (0, 23, 1):
        world.settle(hours=hours)
        world.factory.refresh_from_db()
        kept.append(bool(published_definitions(world.factory).find(Kind.PIPELINE, "Once")))
    assert kept == [True, True, not succeeds]


def test_the_command_runs_it(headrace):
    folder = write_factory(headrace.folder / "factory", lake(), once())
    failed = headrace.json("run", folder, "Once", "--local", status=1)
    assert [each["state"] for each in failed["slices"]] == ["Waiting", "Failed"]
    (folder / "local/storage/lake/in").mkdir(parents=True)
    (folder / "local/storage/lake/in/a.csv").write_text("1")
    assert headrace.json("run", folder, "Once", "--local")["status"] == "Succeeded"

import os
import sys
import threading
from datetime import timedelta

import pytest

from factories.environments.environment import LIVE
from runner.engine.worker import do_job
from runner.models import TriggerState
from runner.scheduling.triggers.firing import TriggerRefused
from tests.support.documents import adopted, service
from tests.support.triggers import (
    blob_trigger,
    publish_and_start,
    start,
    stop,
    taking_a_value,
    values,
)


def look_again(world, times=2):
    for _ in range(times):
        world.settle(minutes=5)


@pytest.fixture
def container(world, azurite):
    world.environment = LIVE
    world.save(adopted(azurite.linked_service()), taking_a_value())
    with azurite.client() as blobs:
        yield blobs.get_container_client(azurite.new_container())


def watch(world, container, folder="", **rest):
    begins = f"/{container.container_name}/blobs/{folder}"
    trigger = blob_trigger("T", begins, account=container.account_name, **rest)
    publish_and_start(world, trigger)
    return trigger


def names():
    return sorted(value.partition("/")[2] or value.partition("|")[2] for value in values())


def test_each_write_after_the_start_makes_one_run(world, container):
    container.upload_blob("in/old.csv", b"1")
    watch(world, container, "IN/", blobPathEndsWith=".csv")
    for name in ("in/a.csv", "In/sub/é b.CSV", "in/a.txt", "out/a.csv"):
        container.upload_blob(name, b"1")
    container.upload_blob("in/empty.csv", b"")
    look_again(world)
    assert names() == ["In/sub|é b.CSV", "in|a.csv"]
    container.upload_blob("in/old.csv", b"1", overwrite=True)
    container.delete_blob("in/a.csv")
    look_again(world)
    assert names() == ["In/sub|é b.CSV", "in|a.csv", "in|old.csv"]


def test_deletions_and_empty_blobs_fire_if_asked(world, container):
    container.upload_blob("a", b"1")
    watch(world, container, events=["BlobCreated", "BlobDeleted"], ignoreEmptyBlobs=False)
    container.delete_blob("a")
    container.upload_blob("b", b"")
    look_again(world)
    assert sorted(values()) == [f"{container.container_name}|{name}" for name in "ab"]


def test_what_is_written_while_it_is_stopped_does_not_fire(world, container):
    trigger = watch(world, container)
    stop(world, trigger)
    container.upload_blob("a", b"1")
    start(world, "T")
    look_again(world)
    assert values() == []


def test_a_lost_or_doubled_message_changes_nothing(world, container):
    watch(world, container)
    container.upload_blob("a", b"1")
    world.tick()
    world.nudges.clear()
    world.tick(minutes=1)
    [job] = world.nudges
    for _ in range(2):
        do_job(*job, threading.Event())
    assert names() == ["a"]


def test_a_store_that_cannot_be_reached_is_no_deletion_and_is_shown(world, container, azurite):
    container.upload_blob("a", b"1")
    watch(world, container, events=["BlobCreated", "BlobDeleted"])
    good = adopted(azurite.linked_service())
    wrong_key = azurite.connection_string.replace("AccountKey=", "AccountKey=AAAA")
    world.publish(service(good.name, "AzureBlobStorage", connectionString=wrong_key))
    container.upload_blob("b", b"1")
    look_again(world, 1)
    assert (values(), good.name in TriggerState.objects.get().trouble) == ([], True)
    world.publish(good)
    look_again(world)
    assert (names(), TriggerState.objects.get().trouble) == (["b"], "")


def test_with_no_linked_service_it_takes_deliveries_and_cannot_be_made_to_watch(world):
    world.environment = LIVE
    world.publish(taking_a_value(), blob_trigger("T", "/in/"), adf_version=2)
    with pytest.raises(TriggerRefused, match="No linked service opens the account 'lake'"):
        start(world, "T", watches=True)
    start(world, "T")
    assert not TriggerState.objects.get().watches


def test_a_file_in_a_stand_in_fires_once_it_has_stopped_growing(world):
    publish_and_start(world, taking_a_value(), blob_trigger("T", "/in/"))
    for text in ("1", "1\n2", "1\n2\n3"):
        world.put("in/day/a.csv", text)
        look_again(world, 1)
    assert values() == []
    look_again(world, 3)
    assert values() == ["in/day|a.csv"]


def test_a_wider_filter_does_not_fire_for_what_was_there_before(world):
    world.save(taking_a_value())
    world.put("in/old.txt", "1")
    os.utime(world.factory.files / "local/storage/lake/in/old.txt", (0, 0))
    publish_and_start(world, blob_trigger("T", "/in/", blobPathEndsWith=".csv"))
    world.put("in/new.txt", "1")
    world.publish(blob_trigger("T", "/in/"))
    look_again(world, 3)
    assert values() == ["in|new.txt"]


def test_a_change_of_filter_does_not_lose_what_was_written_since_the_last_look(world):
    publish_and_start(world, taking_a_value(), blob_trigger("T", "/in/", blobPathEndsWith=".csv"))
    look_again(world)
    world.put("in/a.csv", "1")
    written = world.now.timestamp() + 2
    os.utime(world.factory.files / "local/storage/lake/in/a.csv", (written, written))
    world.now += timedelta(seconds=5)
    world.publish(blob_trigger("T", "/in/"))
    world.publish(blob_trigger("T", "/in/blobs/"))
    look_again(world, 3)
    assert values() == ["in|a.csv"]


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name.")
def test_a_file_whose_name_is_not_text_is_shown_and_holds_back_no_other(world):
    publish_and_start(world, taking_a_value(), blob_trigger("T", "/in/"))
    world.put(os.fsdecode(b"in/caf\xe9.csv"), "1")
    world.put("in/z.csv", "1")
    look_again(world, 3)
    assert (values(), "in/caf" in TriggerState.objects.get().trouble) == (["in|z.csv"], True)

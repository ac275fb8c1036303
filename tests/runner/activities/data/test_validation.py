import pytest

from tests.runner.activities.data.documents import activity, attempt, error_of, output_of
from tests.support.documents import pipeline


def start(place, data, **settings):
    run = place.world.run(data, pipeline("P", activity("Validation", **settings)))
    return run.attempts.get


def test_it_looks_again_after_each_sleep_until_the_file_is_big_enough(place, world):
    current = start(place, place.dataset("in", "a", kind="Avro"), sleep="60", minimumSize="3")
    place.put("in/a", content="12")
    world.settle(seconds=60)
    place.put("in/a", content="123")
    world.settle(seconds=59)
    assert (current().status, current().lease) == ("InProgress", None)
    world.settle(seconds=1)
    assert output_of(current()) == {"exists": True, "size": 3}


def test_it_times_out_on_time_and_says_what_it_waited_for(stand_in, world):
    stand_in.put("in/A")
    current = start(stand_in, stand_in.dataset("in", "a"), timeout="00:01:30", sleep=60)
    world.settle(seconds=60)
    world.settle(seconds=30)
    assert (current().status, current().output["exists"]) == ("TimedOut", False)
    assert "'box/in/A' differs only in case" in current().error["message"]


def test_its_own_timeout_of_seven_days_is_the_only_one(stand_in, world):
    current = start(stand_in, stand_in.dataset("in"))
    world.settle(days=6)
    assert current().status == "InProgress"
    world.settle(days=1)
    assert current().status == "TimedOut"


@pytest.mark.parametrize("wanted", [True, False])
def test_a_folder_may_have_to_be_full_or_empty(disk, world, wanted):
    (disk.root / "in").mkdir()
    if not wanted:
        disk.put("in/a")
    current = start(disk, disk.dataset("in"), childItems=wanted)
    assert current().status == "InProgress"
    if wanted:
        disk.put("in/a")
    else:
        (disk.root / "in/a").unlink()
    world.settle(seconds=10)
    children = [{"name": "a", "type": "File"}] * wanted
    assert output_of(current()) == {"exists": True, "childItems": children}


def test_it_waits_for_a_table(database, world):
    current = start(database, database.table("t"))
    assert current().status == "InProgress"
    database.run("CREATE TABLE t (n int)")
    world.settle(seconds=10)
    assert output_of(current()) == {"exists": True}


def test_a_test_that_could_never_pass_fails_at_once(stand_in, world):
    stand_in.put("in/a")
    ended = attempt(world, stand_in.dataset("in"), "Validation", minimumSize=1)
    assert "'minimumSize' is for a file" in error_of(ended)

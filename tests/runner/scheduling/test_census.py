import random
from datetime import timedelta

from factories.calendars.grid import EARLIEST, EPOCH, FREQUENCIES, LATEST, Grid
from factories.calendars.windows import Window
from factories.database import Microseconds
from runner.models import SliceRange


def test_counting_in_the_databases_microseconds_agrees_with_the_calendar(world):
    chance, tick = random.Random(0), timedelta.resolution
    anchor = world.now.replace(microsecond=999_500)
    edges = [EARLIEST, EPOCH - tick, EPOCH, world.now, anchor, anchor + tick, LATEST]
    edges += [anchor + timedelta(hours=chance.randrange(-9000, 9000)) for _ in range(12)]
    windows = [Window(start, end) for start in edges for end in edges if start < end]
    world.save()
    SliceRange.objects.bulk_create(
        SliceRange(factory=world.factory, dataset_key=str(n), start=start, end=end)
        for n, (start, end) in enumerate(windows)
    )
    stored = SliceRange.objects.order_by("pk").values_list(*map(Microseconds, ("start", "end")))
    assert [Window(EPOCH + start * tick, EPOCH + end * tick) for start, end in stored] == windows
    for frequency in FREQUENCIES:
        shifted = Grid(frequency, 7, offset=timedelta(minutes=-90))
        for grid in (Grid(frequency, 1), shifted, Grid(frequency, 1, anchor, trims_anchor=False)):
            assert list(grid.within_each(stored)) == list(map(grid.within, windows))

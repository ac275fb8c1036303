import random
from datetime import UTC, datetime, timedelta
from itertools import groupby

from factories.calendars.windows import Window
from factories.lifecycle import create_factory
from runner.scheduling.ledger import Ledger, Mark


def hours(start, end):
    return Window(*(datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=h) for h in (start, end)))


def test_ranges_agree_with_a_plain_set_and_stay_merged(db):
    ledger = Ledger(create_factory("abc", 1).pk, "live", "dataset/d")
    generator, expected = random.Random(1), set()
    for _ in range(150):
        start = generator.randrange(40)
        end = start + generator.randint(1, 4)
        if generator.random() < 0.6:
            ledger.add(Mark.TAKEN, hours(start, end))
            expected |= set(range(start, end))
        else:
            ledger.remove([Mark.TAKEN], hours(start, end))
            expected -= set(range(start, end))
        stretches = {True: [], False: []}
        for is_taken, group in groupby(range(50), expected.__contains__):
            members = list(group)
            stretches[is_taken].append(hours(members[0], members[-1] + 1))
        assert ledger.marked([Mark.TAKEN], hours(0, 50)) == stretches[True]
        assert ledger.untaken(hours(0, 50)) == stretches[False]

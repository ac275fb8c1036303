"""Schedule triggers: one run for each time, and for the latest only after downtime."""

from collections import deque
from datetime import datetime
from itertools import takewhile

from factories import clock
from factories.calendars.recurrence import Recurrence
from factories.definitions.resources import Resource
from factories.definitions.times import format_time
from runner.models import TriggerState
from runner.models.triggers import MISSED
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.firing import fire, occasion_at, record, runs_of_trigger

MOST_MISSED_LISTED = 100
"""Earlier ones are only counted."""


def fire_due_time(
    schedule: Schedule,
    trigger: Resource,
    recurrence: Recurrence,
    state: TriggerState,
    due: datetime,
) -> None:
    now = clock.now()
    passed = takewhile(lambda moment: moment <= now, recurrence.since(due))
    last = deque(enumerate(passed), maxlen=MOST_MISSED_LISTED + 1)
    state.due_at = recurrence.after(now)
    state.save()
    # It can be started again in the instant of a firing, or by a server whose clock is behind.
    known = runs_of_trigger(schedule, trigger).filter(
        occasion__in=[occasion_at(m) for _, m in last]
    )
    dealt_with = set(known.values_list("occasion", flat=True))
    last = deque(each for each in last if occasion_at(each[1]) not in dealt_with)
    if not last:
        return
    _, latest = last.pop()
    for unlisted, moment in last:
        message = f"No scheduler was running. It fired once, for {format_time(latest)}."
        if unlisted and moment == last[0][1]:
            message += f" {unlisted:,} earlier times since {format_time(due)} were missed too."
        record(
            schedule,
            trigger,
            occasion_at(moment),
            scheduled_at=moment,
            status=MISSED,
            started_at=moment,
            ended_at=now,
            message=message,
        )
    fire(schedule, trigger, occasion_at(latest), scheduled_at=latest)

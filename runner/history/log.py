"""What happened in a run and when. It is worked out from the attempts, so it costs no writes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum

from django.db.models import Q

from factories.definitions.times import format_time, parse_time
from runner.copy.messages import plain_message
from runner.engine.decide import FAILURES, Status
from runner.engine.plan import plan_of
from runner.engine.recording import rows_copied_in
from runner.history.attempts import first_in, is_loop, light, place_of
from runner.history.timeline import waited_for_worker
from runner.models import ActivityRun, Phase, PipelineRun

ATTEMPTS_ON_A_PAGE = 100
MOST_EXAMINED = 25_000
_ENDINGS = {Status.TIMED_OUT.value: "Timed out", Status.INACTIVE.value: "Passed over as inactive"}


class Level(IntEnum):
    INFO = 0
    WARNING = 1
    ERROR = 2


@dataclass(frozen=True)
class Event:
    at: datetime
    level: Level
    text: str
    attempt: ActivityRun | None = None

    @property
    def iteration(self) -> int:
        """From 1, or 0 if its activity is not right inside a loop."""
        if not self.attempt or not self.attempt.scope:
            return 0
        plan = plan_of(self.attempt.run)
        repeats = is_loop(plan.activities[plan.container_of[self.attempt.name]])
        return place_of(self.attempt.scope)[1] if repeats else 0


@dataclass(frozen=True)
class Log:
    events: list[Event]
    first: int
    last: int
    """The positions of the attempts that this page covers."""
    has_more: bool


def log_of(run: PipelineRun, least: Level = Level.INFO, text: str = "", after: int = 0) -> Log:
    """In order of time. A long run's log comes in pages, by the order in which attempts began."""
    if least is Level.ERROR and not text:
        attempts = first_in(run, FAILURES, ATTEMPTS_ON_A_PAGE + 1, after=after)
        last = run.attempts_begun
    else:
        last = min(run.attempts_begun, after + MOST_EXAMINED)
        stretch = run.attempts.filter(position__gt=after, position__lte=last).order_by("position")
        attempts = list(light(stretch.filter(_may_fit(least, text)))[: ATTEMPTS_ON_A_PAGE + 1])
    if len(attempts) > ATTEMPTS_ON_A_PAGE:
        attempts.pop()
        last = attempts[-1].position
    has_more = last < run.attempts_begun
    events = [] if after else [Event(run.started_at, Level.INFO, "The run started.")]
    events += _in_order_of_cause(attempts)
    if run.ended_at and not has_more:
        level = Level.ERROR if run.status in FAILURES else Level.INFO
        verb = "was cancelled" if run.status == Status.CANCELLED else run.status.lower()
        events.append(Event(run.ended_at, level, f"The run {verb}. {plain_message(run.message)}"))
    events = [each for each in events if each.level >= least and _mentions(each, text)]
    return Log(sorted(events, key=lambda event: event.at), after + 1, last, has_more)


def _in_order_of_cause(attempts: list[ActivityRun]) -> Iterator[Event]:
    """For equal times, which a coarse clock makes common. A container ends after its parts."""
    last_inside: dict[str, int] = {}
    ranked: list[tuple[tuple[int, int], Event]] = []
    for attempt in reversed(attempts):
        reach = last_inside.get(attempt.pk.hex, attempt.position)
        container = place_of(attempt.scope)[0]
        last_inside[container] = max(reach, last_inside.get(container, 0))
        *earlier, last = _story(attempt)
        ranked += [((attempt.position, -attempt.position), event) for event in earlier]
        ranked.append(((reach if attempt.ended_at else attempt.position, -attempt.position), last))
    return (event for _, event in sorted(ranked, key=lambda pair: pair[0]))


def _may_fit(least: Level, text: str) -> Q:
    fits = Q()
    if least > Level.INFO:
        # Inside a negation, the status cannot draw the planner away from the order of positions.
        fits = ~Q(status__in=[each for each in Status if each not in FAILURES])
        fits |= Q(times_lost__gt=0) | Q(losses__isnull=False) | Q(summary__contains='"warnings"')
    if text:
        stored = json.dumps(text)[1:-1]
        mentions = Q(name__icontains=text) | Q(worker__icontains=text)
        for column in ("error", "summary", "losses"):
            mentions |= Q(**{f"{column}__icontains": stored})
        fits &= mentions
    return fits


def _mentions(event: Event, text: str) -> bool:
    name = event.attempt.name if event.attempt else ""
    return text.casefold() in f"{name}\n{event.text}".casefold()


def _story(attempt: ActivityRun) -> Iterator[Event]:
    def event(at: datetime, text: str, level: Level = Level.INFO) -> Event:
        return Event(at, level, text, attempt)

    if attempt.is_reused and attempt.ended_at:
        level = Level.ERROR if attempt.status in FAILURES else Level.INFO
        yield event(attempt.ended_at, f"Reused from the earlier run: {attempt.status}.", level)
        return
    if attempt.phase == Phase.PAUSED and attempt.status == Status.QUEUED:
        when = format_time(attempt.started_at.replace(microsecond=0))
        yield event(attempt.started_at, f"Attempt {attempt.attempt + 1} is due at {when}.")
        return
    opening = "Queued" if waited_for_worker(attempt) else "Started"
    again = f" as attempt {attempt.attempt + 1}" if attempt.attempt else ""
    yield event(attempt.started_at, f"{opening}{again}.")
    claims = {parse_time(loss["claimed"]): loss["worker"] for loss in (attempt.losses or [])[::-1]}
    if attempt.first_claimed_at:
        claims.setdefault(attempt.first_claimed_at, attempt.worker)
    for at, worker in sorted(claims.items()):
        yield event(at, f"Claimed by the worker {worker}.")
    for loss in attempt.losses or []:
        words = f"The worker {loss['worker']} stopped answering, and its lease was taken back."
        yield event(parse_time(loss["lost"]), words, Level.WARNING)
    latest = attempt.ended_at or attempt.first_claimed_at or attempt.started_at
    if attempt.times_lost and not attempt.losses:
        yield event(latest, f"Workers lost along the way: {attempt.times_lost}.", Level.WARNING)
    for warning in attempt.summary.get("warnings", []):
        yield event(latest, str(warning), Level.WARNING)
    if attempt.ended_at:
        yield event(attempt.ended_at, *_ending(attempt))


def _ending(attempt: ActivityRun) -> tuple[str, Level]:
    words = _ENDINGS.get(attempt.status, attempt.status)
    if attempt.status not in FAILURES:
        rows = rows_copied_in(attempt.summary)
        return f"{words}." + ("" if rows is None else f" Rows copied: {rows:,}."), Level.INFO
    message = plain_message(attempt.error["message"]) if attempt.error else ""
    if attempt.was_retried:
        return f"{words}, and is retried. {message}", Level.WARNING
    return f"{words}. {message}", Level.ERROR

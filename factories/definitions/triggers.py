"""What version 2's triggers say."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo

from factories.calendars.grid import FREQUENCIES, LATEST, Grid, shifted
from factories.calendars.recurrence import WEEKDAYS, Recurrence
from factories.calendars.windows import Window
from factories.definitions.errors import DefinitionError
from factories.definitions.fields import (
    Field,
    Settings,
    choice,
    flag,
    integer,
    listed,
    raw,
    section,
    sections,
    text,
    time,
    timespan,
)
from factories.definitions.node import Node
from factories.definitions.resources import Kind, Reference
from factories.expressions.errors import ExpressionError
from factories.expressions.zones import windows_zone

BLOB_CREATED = "Microsoft.Storage.BlobCreated"
BLOB_DELETED = "Microsoft.Storage.BlobDeleted"


def _zone(node: Node) -> tzinfo:
    try:
        return windows_zone(node.text())
    except ExpressionError as error:
        raise node.error(str(error)) from None


def _weekday(node: Node) -> int:
    return WEEKDAYS.index(node.choice(WEEKDAYS))


def _from_either_end(name: str, help: str, most: int) -> Field[int]:
    bounded = integer(name, help, least=-most, most=most)

    def convert(node: Node) -> int:
        if bounded.convert(node) == 0:
            raise node.error(f"'{name}' counts from 1, or from -1 at the end. It cannot be 0.")
        return node.integer()

    return Field(name, help, "integer", convert)


def has_offset(node: Node) -> bool:
    return datetime.fromisoformat(node.text().strip()).tzinfo is not None


class Occurrence(Settings):
    day = Field("day", "The weekday.", "choice", _weekday, choices=WEEKDAYS)
    number = _from_either_end(
        "occurrence", "Which in the month; -1 is the last. Without it, all.", 5
    ).optional()


class Timetable(Settings):
    minutes = listed(integer("minutes", "Without them, the start's minute.", most=59))
    hours = listed(
        integer("hours", "Without them, all if `minutes` is given, else the start's.", most=23)
    )
    weekdays = listed(Field("weekDays", "For Week.", "choice", _weekday, choices=WEEKDAYS))
    month_days = listed(_from_either_end("monthDays", "For Month; -1 is the last day.", 31))
    occurrences = sections("monthlyOccurrences", "For Month: weekdays in it.", Occurrence)


class RecurrenceSettings(Settings):
    frequency = choice("frequency", "The unit of the gap.", *FREQUENCIES)
    interval = integer("interval", "How many units the gap lasts.", least=1, most=100_000).default(
        1
    )
    start = time("startTime", "It never fires earlier. With no offset, it is in `timeZone`.")
    end = time("endTime", "It never fires later.").optional()
    zone = Field("timeZone", "A Windows name. Without it, UTC.", "text", _zone).default(UTC)
    timetable = section("schedule", "The times within each period.", Timetable)

    @property
    def recurrence(self) -> Recurrence:
        chosen = self.timetable
        # Without repeats, because a period's times are the product of these lists.
        return Recurrence(
            self.frequency,
            self.interval,
            self._in_zone("startTime").replace(microsecond=0),
            self._in_zone("endTime").astimezone(UTC) if self._ends else LATEST,
            self.zone,
            tuple(dict.fromkeys(chosen.minutes)),
            tuple(dict.fromkeys(chosen.hours)),
            tuple(dict.fromkeys(chosen.weekdays)),
            tuple(dict.fromkeys(chosen.month_days)),
            tuple(dict.fromkeys((each.day, each.number) for each in chosen.occurrences)),
        )

    def problems(self) -> Iterator[DefinitionError]:
        if faults := list(super().problems()):
            yield from faults
            return
        homes = {"weekDays": "Week", "monthDays": "Month", "monthlyOccurrences": "Month"}
        for name, frequency in homes.items():
            node = self.timetable.node.get(name)
            if node.value and self.frequency != frequency:
                yield node.error(f"'{name}' needs the frequency {frequency}, not {self.frequency}.")
        if not 1 < self.start.year < LATEST.year:
            yield self.node.get("startTime").error("'startTime' is at the edge of the calendar.")
        elif (self.end and self.end.year == 1) or self.recurrence.end < self.recurrence.start:
            yield self.node.get("endTime").error("'endTime' is before 'startTime'.")

    @property
    def _ends(self) -> bool:
        return self.end is not None and self.end.year < LATEST.year

    def _in_zone(self, name: str) -> datetime:
        node = self.node.get(name)
        moment = node.time()
        is_instant = has_offset(node) and moment.year > 1
        return moment.astimezone(self.zone) if is_instant else moment.replace(tzinfo=self.zone)


class ScheduleSettings(Settings):
    times = section("recurrence", "When it fires.", RecurrenceSettings)


class WindowRetries(Settings):
    count = integer("count", "Further runs of a window after a failure.").default(0)
    seconds = integer(
        "intervalInSeconds", "The pause before each: 30 at least.", most=86_400
    ).default(30)

    @property
    def pause(self) -> timedelta:
        return timedelta(seconds=max(30, self.seconds))


class WindowDependency(Settings):
    type_name = choice(
        "type",
        "Whose windows it waits for.",
        "TumblingWindowTriggerDependencyReference",
        "SelfDependencyTumblingWindowTriggerReference",
    )
    trigger = raw("referenceTrigger", "The other trigger.")
    offset = timespan("offset", "From the window's start to the range's.").default(timedelta())
    size = timespan("size", "The range's length. Without it, the window's.").optional()

    @property
    def reference(self) -> Reference | None:
        """None if it waits for its own earlier windows."""
        is_own = self.type_name.startswith("Self")
        return None if is_own else Reference(Kind.TRIGGER, self.trigger)

    def range_for(self, window: Window) -> Window:
        start = shifted(window.start, self.offset)
        return Window(start, shifted(start, self.size or window.end - window.start))


class TumblingSettings(Settings):
    frequency = choice("frequency", "The unit of a window's length.", "Minute", "Hour", "Month")
    interval = integer("interval", "How many units a window lasts.", least=1, most=1_000_000)
    start = time("startTime", "The start of the first window, to the second.")
    end = time("endTime", "A window that it would cut short does not run.").optional()
    delay = timespan("delay", "Added to a window's end, to give its due time.").default(timedelta())
    concurrency = integer("maxConcurrency", "Windows that run at once.", least=1, most=50)
    retries = section("retryPolicy", "What follows a failure.", WindowRetries)
    dependencies = sections("dependsOn", "Windows that must succeed first.", WindowDependency)

    @property
    def grid(self) -> Grid:
        anchor = self.start.replace(microsecond=0)
        return Grid(self.frequency, self.interval, anchor, trims_anchor=False)

    @property
    def windows(self) -> range:
        return self.grid.within(Window(self.grid.anchor, self.end or LATEST))

    def problems(self) -> Iterator[DefinitionError]:
        if faults := list(super().problems()):
            yield from faults
        elif self.end and self.end < self.start:
            yield self.node.get("endTime").error("'endTime' is before 'startTime'.")
        elif self.delay < timedelta():
            yield self.node.get("delay").error("'delay' cannot be negative.")


class EventSettings(Settings):
    scope = text("scope", "The Azure resource id of the source. Its last part is what counts.")

    @property
    def source(self) -> str:
        return source_name(self.scope)


def source_name(resource_id: str) -> str:
    """A repository's subscription ids are often placeholders, so only the name is compared."""
    return resource_id.rstrip("/").rpartition("/")[2].casefold()


def _has_ends(subject: str, beginning: str, ending: str) -> bool:
    folded = subject.casefold()
    return folded.startswith(beginning.casefold()) and folded.endswith(ending.casefold())


class BlobEventSettings(EventSettings):
    events = listed(choice("events", "What it fires on.", BLOB_CREATED, BLOB_DELETED))
    begins = text("blobPathBeginsWith", "Such as `/container/blobs/folder/`.").default("")
    ends = text("blobPathEndsWith", "Such as `.csv`.").default("")
    ignores_empty = flag("ignoreEmptyBlobs", "A new blob of no bytes is left out.").default(True)

    def covers(self, path: str) -> bool:
        """The path starts with its container."""
        container, _, name = path.partition("/")
        return _has_ends(f"/{container}/blobs/{name}", self.begins, self.ends)

    def fires_on(self, event_type: str, path: str, size: int | None) -> bool:
        is_ignored = event_type == BLOB_CREATED and size == 0 and self.ignores_empty
        return event_type in self.events and self.covers(path) and not is_ignored

    def problems(self) -> Iterator[DefinitionError]:
        if faults := list(super().problems()):
            yield from faults
        elif not self.events:
            yield self.node.get("events").error(f"'events' needs {BLOB_CREATED} or {BLOB_DELETED}.")
        elif not self.begins and not self.ends:
            yield self.node.error("It needs 'blobPathBeginsWith' or 'blobPathEndsWith'.")


class CustomEventSettings(EventSettings):
    events = listed(text("events", "The event types that it fires on."))
    begins = text("subjectBeginsWith", "What the subject must start with.").default("")
    ends = text("subjectEndsWith", "What the subject must end with.").default("")

    def fires_on(self, event_type: str, subject: str) -> bool:
        is_wanted = event_type.casefold() in map(str.casefold, self.events)
        return is_wanted and _has_ends(subject, self.begins, self.ends)

    def problems(self) -> Iterator[DefinitionError]:
        if faults := list(super().problems()):
            yield from faults
        elif not self.events:
            yield self.node.get("events").error("'events' needs at least one event type.")

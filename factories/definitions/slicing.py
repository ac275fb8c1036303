"""What version 1 documents say about time: availability, external data and the active period."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property

from factories.calendars.grid import EARLIEST, FREQUENCIES, Grid, shifted
from factories.calendars.windows import Window
from factories.definitions.errors import DefinitionError
from factories.definitions.fields import (
    Settings,
    choice,
    flag,
    integer,
    no_effect,
    number,
    section,
    text,
    time,
    timespan,
)
from factories.definitions.resources import Resource
from factories.expressions import slice_language


class Availability(Settings):
    frequency = choice("frequency", "The unit of a slice's length.", *FREQUENCIES)
    interval = integer("interval", "How many units a slice lasts.", least=1, most=1_000_000)
    style = choice(
        "style", "When a slice is due.", "StartOfInterval", "EndOfInterval", "NotSpecified"
    ).default("EndOfInterval")
    anchor = time("anchorDateTime", "Where the grid is pinned.").default(EARLIEST)
    offset = timespan("offset", "Moves both edges of every slice.").default(timedelta())

    @property
    def grid(self) -> Grid:
        due_at_start = self.style == "StartOfInterval"
        return Grid(self.frequency, self.interval, self.anchor, self.offset, due_at_start)


class ExternalData(Settings):
    data_delay = timespan("dataDelay", "The wait before the first check.").default(timedelta())
    retry_interval = timespan("retryInterval", "The pause after a failed check.").default(
        timedelta(minutes=1)
    )
    retry_timeout = timespan("retryTimeout", "The limit for one check.").default(
        timedelta(minutes=10)
    )
    maximum_retry = integer("maximumRetry", "Checks before the slice fails.", most=10).default(3)


class Validation(Settings):
    minimum_size_mb = number("minimumSizeMB", "The size that the files must reach.").optional()
    minimum_rows = integer("minimumRows", "The rows that the data must hold.").optional()
    order = no_effect("validationPriorityOrder", "Slices are checked in the order of need.")

    @property
    def applies(self) -> bool:
        return bool(self.minimum_size_mb or self.minimum_rows)


class DatasetPolicy(Settings):
    external_data = section("externalData", "How an external slice is checked.", ExternalData)
    validation = section("validation", "What a slice needs to be Ready.", Validation)
    latency = no_effect("latency", "ADF does not act on it either.")


class SlicedDataset(Settings):
    """A version 1 dataset's `properties`."""

    availability = section("availability", "The grid of its slices.", Availability)
    external = flag("external", "Nothing in this factory produces it.").default(False)
    policy = section("policy", "How its slices are checked.", DatasetPolicy)


class ScheduledPipeline(Settings):
    """A version 1 pipeline's `properties`."""

    start = time("start", "The start of the active period.").optional()
    end = time("end", "The end of the active period.").optional()
    is_paused = flag("isPaused", "No new slice starts.").default(False)
    mode = choice(
        "pipelineMode", "OneTime runs once as a whole, with no slices.", "Scheduled", "OneTime"
    ).default("Scheduled")
    expiration = timespan(
        "expirationTime", "How long a OneTime pipeline that has succeeded is kept."
    ).default(timedelta(days=3))

    @property
    def is_one_time(self) -> bool:
        return self.mode == "OneTime"

    @property
    def period(self) -> Window | None:
        return Window(self.start, self.end) if self.start and self.end else None

    def problems(self) -> Iterator[DefinitionError]:
        faults = list(super().problems())
        if faults:
            yield from faults
        elif (self.start is None) != (self.end is None):
            absent = self.node.get("start" if self.start is None else "end")
            yield absent.error("'start' and 'end' come as a pair. For no end, use 9999-09-09.")
        elif self.period and self.period.start > self.period.end:
            yield self.node.get("end").error("The active period ends before it starts.")
        elif self.node.get("datasets").value and not self.is_one_time:
            yield self.node.get("datasets").error(
                "Only a OneTime pipeline has datasets of its own."
            )


class SliceInput(Settings):
    """An item of a version 1 activity's `inputs`."""

    name = text("name", "The dataset.")
    start_time = text(
        "startTime", "Where the needed range starts, such as `Date.AddDays(SliceStart, -1)`."
    ).optional()
    end_time = text("endTime", "Where it ends. Without this or `length`, at SliceEnd.").optional()
    length = timespan("length", "How long it lasts, in place of `endTime`.").optional()

    @cached_property
    def has_range(self) -> bool:
        is_object = isinstance(self.node.value, dict)
        return is_object and bool(self.start_time or self.end_time or self.length is not None)

    def range_for(self, window: Window) -> Window:
        """The time for which that output slice needs the input. Raises ValueError."""
        if not self.has_range:
            return window
        start = _time_of(self.start_time or "SliceStart", window)
        if self.length is not None:
            return Window(start, shifted(start, self.length))
        return Window(start, _time_of(self.end_time or "SliceEnd", window))

    def check_on(self, window: Window) -> None:
        self.verified()
        if self.end_time and self.length is not None:
            raise self.node.get("length").error("Give 'endTime' or 'length', not both.")
        for node in (self.node.get("startTime"), self.node.get("endTime")):
            try:
                _time_of(node.text() if node.value else "SliceStart", window)
            except ValueError as error:
                raise node.error(str(error)) from None


def grid_of(dataset: Resource) -> Grid:
    return SlicedDataset(dataset.properties).availability.grid


def _time_of(expression: str, window: Window) -> datetime:
    value = slice_language.evaluate(expression, window)
    if not isinstance(value, datetime):
        raise ValueError("This must give a time, as Date.AddDays(SliceStart, -1) does.")
    return value

"""What version 1 documents say about time: availability, external data and the active period."""

from collections.abc import Iterator
from datetime import timedelta

from factories.calendars.grid import EARLIEST, FREQUENCIES, Grid
from factories.calendars.windows import Window
from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.fields import (
    Settings,
    choice,
    flag,
    integer,
    no_effect,
    number,
    refused,
    section,
    text,
    time,
    timespan,
)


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
    mode = text("pipelineMode", "Only Scheduled runs.").default("Scheduled")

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
        elif self.mode.casefold() != "scheduled":
            yield Unsupported(self.node.get("pipelineMode").place, f"'{self.mode}' pipelines")


class SliceInput(Settings):
    """An item of a version 1 activity's `inputs`."""

    name = text("name", "The dataset.")
    start_time = refused("startTime", "An activity waits for the input slices in its own window.")
    end_time = refused("endTime", "An activity waits for the input slices in its own window.")
    length = refused("length", "An activity waits for the input slices in its own window.")

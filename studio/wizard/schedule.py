"""The wizard's Schedule step."""

from datetime import UTC, datetime, timedelta

from factories import clock
from factories.definitions.node import JsonObject
from factories.definitions.resources import Resource
from factories.definitions.times import format_time
from runner.activities.control import expression
from studio.wizard.answers import Answers
from studio.wizard.blueprint import Unanswered, reference

KINDS = {
    "once": ("Run once", "No trigger. You run it when you like."),
    "schedule": (
        "Schedule",
        "At clock times from the start on. Times that are past are not made up.",
    ),
    "window": ("Tumbling window", "Once for each window since the start, past ones too."),
}
SLICED_KINDS = {
    "once": ("Run once", "One slice, which runs when you publish."),
    "slices": ("Slices", "Once for each slice since the start, past ones too."),
}
_UNITS = ("Minute", "Hour", "Day", "Week", "Month")
_FREQUENCIES = {"schedule": _UNITS, "window": _UNITS[:2], "slices": _UNITS}
_LEAST_MINUTES = {"window": 5, "slices": 15}
_NEVER = "9999-09-09T00:00:00Z"


class Schedule:
    def __init__(self, answers: Answers) -> None:
        said = answers.under("when:")
        self.kinds = SLICED_KINDS if answers.definitions.adf_version == 1 else KINDS
        self.kind = said["kind"] if said.get("kind") in self.kinds else "once"
        self.frequencies = _FREQUENCIES.get(self.kind, ())
        usual = "Hour" if self.kind == "window" else "Day"
        self.frequency = said["frequency"] if said.get("frequency") in self.frequencies else usual
        self.interval = said.get("interval", "1")
        self.start = said.get("start", f"{clock.now() + timedelta(hours=1):%Y-%m-%dT%H}:00")

    def check(self) -> None:
        if self.kind != "once":
            _ = self._recurrence

    @property
    def _recurrence(self) -> JsonObject:
        if not (self.interval.isdecimal() and len(self.interval) < 6 and int(self.interval)):
            raise Unanswered("Say how often it runs, with a whole number from 1.")
        least = _LEAST_MINUTES.get(self.kind, 1)
        if self.frequency == "Minute" and int(self.interval) < least:
            raise Unanswered(f"It can run at most every {least} minutes.")
        try:
            start = format_time(datetime.fromisoformat(self.start).replace(tzinfo=UTC))
        except ValueError:
            raise Unanswered("Say when it starts, such as 2024-03-05T06:00.") from None
        return {"frequency": self.frequency, "interval": int(self.interval), "startTime": start}

    @property
    def parameters(self) -> JsonObject:
        """Those that the pipeline must declare."""
        names = ("windowStart", "windowEnd") if self.kind == "window" else ()
        return {name: {"type": "String", "defaultValue": ""} for name in names}

    @property
    def availability(self) -> JsonObject:
        return {
            "frequency": self.frequency,
            "interval": 1 if self.kind == "once" else self._recurrence["interval"],
        }

    @property
    def active_period(self) -> JsonObject:
        """To run once is to have just yesterday's slice, which is due."""
        if self.kind != "once":
            return {"start": self._recurrence["startTime"], "end": _NEVER}
        today = clock.now().replace(hour=0, minute=0, second=0, microsecond=0)
        return {"start": format_time(today - timedelta(days=1)), "end": format_time(today)}

    def trigger(self, pipeline: Resource) -> JsonObject:
        target: JsonObject = {"pipelineReference": reference(pipeline)}
        if self.kind == "schedule":
            settings: JsonObject = {"recurrence": self._recurrence | {"timeZone": "UTC"}}
            return {"type": "ScheduleTrigger", "pipelines": [target], "typeProperties": settings}
        target["parameters"] = {
            name: expression(f"@trigger().outputs.{name}Time") for name in self.parameters
        }
        settings = self._recurrence | {"maxConcurrency": 1}
        return {"type": "TumblingWindowTrigger", "pipeline": target, "typeProperties": settings}

"""The state of runs and slices. The database is the truth, and a message is only a nudge."""

from runner.models.runs import ActivityRun, Phase, PipelineRun, Purpose, RunVariable, StagedPath
from runner.models.slices import Backfill, OneTimePipeline, SliceCheck, SliceRange, SliceRun
from runner.models.triggers import EventKey, TriggerRun, TriggerState, WatchedFile

__all__ = [
    "ActivityRun",
    "Backfill",
    "EventKey",
    "OneTimePipeline",
    "Phase",
    "PipelineRun",
    "Purpose",
    "RunVariable",
    "SliceCheck",
    "SliceRange",
    "SliceRun",
    "StagedPath",
    "TriggerRun",
    "TriggerState",
    "WatchedFile",
]

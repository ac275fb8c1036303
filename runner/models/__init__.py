"""The state of runs and slices. The database is the truth, and a message is only a nudge."""

from runner.models.runs import ActivityRun, Phase, PipelineRun, Purpose, RunVariable, StagedPath
from runner.models.slices import SliceCheck, SliceRange, SliceRun

__all__ = [
    "ActivityRun",
    "Phase",
    "PipelineRun",
    "Purpose",
    "RunVariable",
    "SliceCheck",
    "SliceRange",
    "SliceRun",
    "StagedPath",
]

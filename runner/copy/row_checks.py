"""`validateDataConsistency` for a copy of rows."""

from runner.copy.job import Job
from runner.errors import Failure


def verify_counts(job: Job, written: int) -> None:
    """Call it before the sink commits. `written` is the sink's own count, if it keeps one."""
    if not job.plan.settings.consistency:
        return
    progress = job.progress
    read, skipped = progress["rowsRead"] + progress.unrolled, progress["rowsSkipped"]
    if read != written + skipped:
        raise Failure(
            "UserErrorDataConsistencyCheckFailed",
            f"{job.plan.sink.label}: {read:,} rows were read and {skipped:,} skipped, but "
            f"{written:,} reached the sink.",
        )
    progress.verified("Skipped" if skipped else "None")

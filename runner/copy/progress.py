"""A copy's counts, as they grow and as ADF's output."""

import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from threading import Lock

from factories.definitions.node import JsonObject


class Progress:
    """Only the counts that apply to a copy appear in its output, as in ADF."""

    def __init__(self, report: Callable[[JsonObject], None]) -> None:
        self._report = report
        self._lock = Lock()
        self._counts: dict[str, int] = {"dataRead": 0, "dataWritten": 0}
        self._started_at = datetime.now(UTC)
        self._started = time.monotonic()
        self.stand_ins: JsonObject = {}
        self.parallel_copies = 1
        self._consistency: JsonObject = {}
        self.truncated: Counter[str] = Counter()
        self.unrolled = 0
        """How many more rows the documents gave than `rowsRead`, which counts documents."""

    def __getitem__(self, name: str) -> int:
        return self._counts.get(name, 0)

    def add(self, **counts: int) -> None:
        with self._lock:
            for name, count in counts.items():
                self._counts[name] = self[name] + count
            self._report({**self._counts})

    def verified(self, skipped: str = "None") -> None:
        """The result of `validateDataConsistency`."""
        self._consistency = {"VerificationResult": "Verified", "InconsistentData": skipped}

    def nothing_written(self) -> None:
        """What was sent has been rolled back."""
        self.add(**{name: -self[name] for name in ("rowsCopied", "dataWritten") if self[name]})

    def output(self, source_type: str, sink_type: str, errors: list[JsonObject]) -> JsonObject:
        seconds = time.monotonic() - self._started
        duration = round(seconds)
        details: JsonObject = {
            "source": {"type": source_type},
            "sink": {"type": sink_type},
            "status": "Failed" if errors else "Succeeded",
            "start": self._started_at.isoformat().replace("+00:00", "Z"),
            "duration": duration,
            "usedParallelCopies": self.parallel_copies,
            "detailedDurations": {"queuingDuration": 0, "transferDuration": duration},
        }
        extras: JsonObject = {"standIns": self.stand_ins, "valuesTruncated": {**self.truncated}}
        extras["dataConsistencyVerification"] = self._consistency
        return {
            **self._counts,
            "sourcePeakConnections": self.parallel_copies,
            "sinkPeakConnections": self.parallel_copies,
            "copyDuration": duration,
            "throughput": round(self["dataRead"] / 1024 / max(seconds, 0.001), 3),
            "errors": errors,
            "effectiveIntegrationRuntime": "Headrace",
            "usedDataIntegrationUnits": 0,
            "billingReference": {"activityType": "DataMovement", "billableDuration": []},
            "usedParallelCopies": self.parallel_copies,
            "executionDetails": [details],
            "durationInQueue": {"integrationRuntimeQueue": 0},
            **{name: value for name, value in extras.items() if value},
        }

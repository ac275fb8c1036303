"""Timing commands in turn, checking what they made, and judging the ratios."""

import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.measure import Measurement, measure


@dataclass(frozen=True)
class Entrant:
    name: str
    command: Sequence[str]
    is_right: Callable[[], bool] | None = None
    """Whether what the command has just made equals its input."""


@dataclass(frozen=True)
class Verdict:
    label: str
    figure: float
    target: float
    is_floor: bool = False

    @property
    def is_met(self) -> bool:
        return self.figure >= self.target if self.is_floor else self.figure <= self.target

    def __str__(self) -> str:
        target = f"at {'least' if self.is_floor else 'most'} {self.target:g}"
        return (
            f"{self.label:58}{self.figure:8.2f}   {target:14}{'met' if self.is_met else 'MISSED'}"
        )


@dataclass
class Track:
    scratch: Path
    verdicts: list[Verdict] = field(default_factory=list)

    @property
    def output(self) -> Path:
        """A folder that is empty at each start."""
        return self.scratch / "output"

    def race(
        self,
        title: str,
        entrants: Sequence[Entrant],
        rounds: int,
        reset: Callable[[], None] = lambda: None,
    ) -> list[Measurement]:
        """For each entrant, the times of its best round and the memory of its worst."""
        variables = {
            "HEADRACE_HOME": str(self.scratch / "home"),
            "DLT_DATA_DIR": str(self.output / "dlt-home"),
            "RUNTIME__DLTHUB_TELEMETRY": "false",
        }
        results: list[list[Measurement]] = [[] for _ in entrants]
        # They take turns, so that a busy moment does not fall on one alone.
        for _ in range(rounds):
            for entrant, runs in zip(entrants, results, strict=True):
                self.output.mkdir()
                reset()
                runs.append(measure(entrant.command, variables))
                if entrant.is_right and not entrant.is_right():
                    raise SystemExit(f"{title}: the output of {entrant.name} is not its input.")
                shutil.rmtree(self.output)
        print(f"\n{title} (load average {os.getloadavg()[0]:.1f})")
        print(f"{'':14}{'wall s':>8}{'CPU s':>8}{'MB':>6}   each round")
        return [_summed_up(each.name, runs) for each, runs in zip(entrants, results, strict=True)]


def _summed_up(name: str, runs: Sequence[Measurement]) -> Measurement:
    best, peak = min(runs, key=lambda run: run.wall), max(run.megabytes for run in runs)
    walls = " ".join(f"{run.wall:.2f}" for run in runs)
    print(f"  {name:12}{best.wall:8.2f}{best.cpu:8.2f}{peak:6.0f}   {walls}", flush=True)
    return Measurement(best.wall, best.cpu, peak)

"""Whether ten times the work costs more than ten times as much."""

from collections.abc import Callable
from pathlib import Path

from benchmarks.measure import measure
from benchmarks.race import Track, Verdict
from benchmarks.sizes import USUAL_SIZES

# A cost that grows with the square would come to 100.
MOST_GROWTH = 15
_SMALLEST = 2


def run(track: Track, rounds: int) -> None:
    print(f"\nGrowth, in CPU seconds beyond those of a size of {_SMALLEST}")
    for write, usual in USUAL_SIZES.items():
        least, small, large = (
            _cpu_seconds(track, write, size, rounds) for size in (_SMALLEST, usual, 10 * usual)
        )
        words = write.__name__.replace("_", " ")
        print(
            f"  {words:26}{usual:6,}:{small - least:6.2f}{10 * usual:9,}:{large - least:6.2f}",
            flush=True,
        )
        # Below this, a difference between two processes is noise.
        growth = (large - least) / max(small - least, 0.1)
        track.verdicts.append(Verdict(f"Growth of ten times the {words}", growth, MOST_GROWTH))


def _cpu_seconds(
    track: Track, write: Callable[[Path, int], list[str]], size: int, rounds: int
) -> float:
    folder = track.scratch / f"{write.__name__}-{size}"
    folder.mkdir()
    command, variables = write(folder, size), {"HEADRACE_HOME": str(track.scratch / "home")}
    return min(measure(command, variables).cpu for _ in range(rounds))

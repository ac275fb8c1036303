"""What a run of the harness prints."""

from collections import Counter
from collections.abc import Iterator, Mapping

from chaos.checks import UNKNOWN, by_key
from chaos.plan import Kind
from chaos.trial import Result


def report(results: Mapping[str, Result]) -> Iterator[str]:
    figures = {name: _figures(result) for name, result in results.items()}
    yield f"{'':44}" + "".join(f"{name:>10}" for name in (*figures, "all"))
    for label in next(iter(figures.values())):
        row = [each[label] for each in figures.values()]
        yield f"{label:44}" + "".join(f"{count:>10}" for count in (*row, sum(row)))
    for name, result in results.items():
        yield f"{name}: disks were filled through {result.disk}."
        yield from (f"{name}: BROKEN {each}" for each in result.broken)


def _figures(result: Result) -> dict[str, int]:
    evidence = result.evidence
    kinds = Counter(each.fault.kind for each in evidence.blows)
    last = [attempts[-1] for attempts in by_key(evidence.attempts).values()]
    workloads = Counter(each.workload for each in evidence.orders if each.is_certain)
    unknown = sum(UNKNOWN in each.error for each in last)
    killed_at = {
        each.fault.point for each in evidence.blows if each.fault.kind is Kind.KILL_AT_POINT
    }
    return {
        "Faults that fired": len(evidence.blows),
        **{f"  {kind}": kinds[kind] for kind in Kind},
        "Of those, with a run in flight": sum(
            any(run.start <= blow.span.start <= run.end for run in result.runs)
            for blow in evidence.blows
        ),
        "Distinct points killed at": len(killed_at),
        "Pipeline runs": len(result.runs),
        "Slices": workloads["slices"],
        "Trigger times, windows and events": sum(
            workloads[each] for each in ("times", "windows", "events")
        ),
        "Copies and data flows": len(last),
        "  succeeded": sum(each.status == "Succeeded" for each in last),
        "  failed": sum(each.status == "Failed" for each in last) - unknown,
        "  outcome unknown": unknown,
        "Times that one lost its worker": sum(each.times_lost for each in evidence.attempts),
        "Broken promises": len(result.broken),
    }

"""One rig from start to end: the faults, a calm round, and the evidence."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from chaos.checks import Evidence, broken_promises
from chaos.faults import Saboteur
from chaos.plan import Fault
from chaos.rig import Rig
from chaos.state import Span
from chaos.waiting import PATIENCE, Stuck, within
from chaos.workloads import WORKLOADS


@dataclass(frozen=True)
class Result:
    evidence: Evidence
    runs: Sequence[Span]
    broken: Sequence[str]
    disk: str


def run_trial(rig: Rig, faults: Sequence[Fault], at_a_time: int) -> Result:
    saboteur, workloads, stuck = Saboteur(rig), rig.workloads, []
    try:
        workloads.watch_for_events()
        with workloads.on_a_schedule(rig.state), ThreadPoolExecutor(at_a_time) as lanes:
            list(lanes.map(saboteur.strike, faults))
        _settle(rig)
        # Nothing may be left in a state from which new work cannot succeed.
        for each in WORKLOADS:
            workloads.order(each)
        _settle(rig)
    except Stuck as error:
        stuck.append(str(error))
    unended, unswept = rig.state.unended(), rig.state.unswept()
    rig.stop()
    evidence = Evidence(
        workloads.orders,
        rig.state.attempts(),
        rig.stores.contents(),
        saboteur.blows,
        unended,
        unswept,
    )
    for attempt in (each for each in evidence.attempts if each.error):
        rig.log(f"FAILED {attempt.key}, lost {attempt.times_lost} times: {attempt.error}")
    exits = [f"The process {exit}." for each in rig.processes for exit in each.own_exits]
    broken = [*stuck, *saboteur.stalls, *exits, *broken_promises(evidence)]
    return Result(evidence, rig.state.run_spans(), broken, rig.disks["sink"].method)


def _settle(rig: Rig) -> None:
    """Until nothing is left to do, or nothing moves any more."""

    def outstanding() -> set[str]:
        awaited = {each.key for each in rig.workloads.orders if each.is_certain}
        awaited -= {each.key for each in rig.state.attempts()}
        return {*awaited, *rig.state.unended(), *rig.state.unswept()}

    left = outstanding()

    def has_moved() -> bool:
        nonlocal left
        before, left = left, outstanding()
        return left != before

    is_moving = True
    while left and is_moving:
        is_moving = within(PATIENCE, has_moved, pause=0.5)

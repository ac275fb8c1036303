"""Making each kind of fault happen, and telling whether it really did."""

import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from chaos import points
from chaos.plan import CUTS, Fault, Kind
from chaos.proxy import Cut
from chaos.rig import LEASE_SECONDS, Rig
from chaos.state import Span
from chaos.traps import Trap, armed
from chaos.waiting import PATIENCE, within
from chaos.workloads import pipeline_of

_TRIES = 4
_SECONDS_TO_COME_BY = 15
_MOST_RUNNING = 12
_NO_ROOM = ("No space left", "File too large", "disk is full", "disk I/O error")


@dataclass(frozen=True)
class Blow:
    """A fault that fired."""

    fault: Fault
    span: Span


class Saboteur:
    """Several threads may strike one rig at a time."""

    def __init__(self, rig: Rig) -> None:
        self.blows: list[Blow] = []
        self.stalls: list[str] = []
        self._rig = rig
        self._in_use: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def strike(self, fault: Fault) -> None:
        rig = self._rig
        # Faults that outran the work would leave nothing but a queue to strike at.
        within(20, lambda: rig.state.count_running() < _MOST_RUNNING, pause=0.5)
        actions: dict[Kind, Callable[[Fault, Trap, int], bool]] = {
            Kind.KILL_AT_POINT: lambda _, __, pid: self._kill(pid),
            Kind.FREEZE: self._freeze,
            Kind.DROP: lambda *_: True,
            Kind.DOUBLE: lambda *_: True,
            Kind.RESTART: self._restart,
            Kind.FILL: self._fill,
        }
        for _ in range(_TRIES):
            with self._in_use[fault.target] if fault.target else threading.Lock():
                if fault.point:
                    began = self._at_point(fault, actions[fault.kind])
                else:
                    began = self._cut(fault) if fault.kind is Kind.CUT else self._kill_any(fault)
            if began:
                self.blows.append(Blow(fault, Span(began, datetime.now(UTC))))
                return
        # A worker that has gone deaf shows only here, as the next kill replaces it.
        self.stalls.append(f"In {_TRIES} tries, no work came by for this fault: {fault}.")

    def _begin(self, fault: Fault, detail: object = "") -> datetime:
        self._rig.log(f"FAULT {fault} {detail}")
        return datetime.now(UTC)

    def _at_point(self, fault: Fault, act: Callable[[Fault, Trap, int], bool]) -> datetime | None:
        with self._holding(fault.point, fault.workload) as (trap, pid):
            if not pid:
                return None
            began = self._begin(fault, pid)
            return began if act(fault, trap, pid) else None

    @contextmanager
    def _holding(self, point: str, workload: str) -> Iterator[tuple[Trap, int | None]]:
        """Brings work to the point, and gives the process that waits there."""
        follows_a_loss = point.split()[0] in (each.name for each in points.AFTER_A_LOSS)
        if follows_a_loss:
            self.strike(Fault(Kind.KILL_AT_POINT, workload, "intent before"))
        with armed(self._rig.traps, point, pipeline_of(workload)) as trap:
            if follows_a_loss:
                yield trap, within(_SECONDS_TO_COME_BY, trap.sprung_by)
                return
            # On a thread of its own, as the request itself may be what is held.
            ordering = threading.Thread(target=self._rig.workloads.order, args=[workload])
            ordering.start()
            try:
                within(PATIENCE, lambda: trap.sprung_by() or not ordering.is_alive())
                yield trap, within(_SECONDS_TO_COME_BY, trap.sprung_by)
            finally:
                trap.release()
                ordering.join()

    def _kill(self, pid: int) -> bool:
        process = self._rig.process(pid)
        return bool(process and process.kill(pid))

    def _kill_any(self, fault: Fault) -> datetime | None:
        self._rig.workloads.order(fault.workload)
        choice, moment = divmod(fault.chance * len(self._rig.processes), 1)
        time.sleep(moment * 0.4)
        pid = self._rig.processes[int(choice)].pid
        began = self._begin(fault, pid)
        return began if self._kill(pid) else None

    def _freeze(self, fault: Fault, trap: Trap, pid: int) -> bool:
        process = self._rig.process(pid)
        if not (process and process.freeze(pid)):
            return False
        try:
            time.sleep(LEASE_SECONDS + 1)
            # A server that is frozen has no other scheduler to take its work back.
            if not process.is_server:
                if not within(PATIENCE / 2, lambda: not self._rig.state.is_leased_to(pid), 0.5):
                    self.stalls.append(f"A frozen worker kept its lease ({fault}).")
                # So that it wakes before, beside or after the worker that took over.
                time.sleep(fault.chance * 2)
            return process.pid == pid
        finally:
            process.thaw(pid)

    def _restart(self, fault: Fault, trap: Trap, pid: int) -> bool:
        daemon = self._rig.daemons[fault.target]
        # PostgreSQL takes SIGQUIT as a crash: it ends all its processes, and recovers from its log.
        daemon.stop(signal.SIGKILL if fault.target == "redis" else signal.SIGQUIT)
        trap.release()
        time.sleep(fault.chance)
        daemon.start()
        return True

    def _cut(self, fault: Fault) -> datetime | None:
        proxy, request, is_delivered, _ = CUTS[fault.target]
        cut, began = Cut(request, is_delivered), self._begin(fault)
        with self._rig.proxies[proxy].cutting(cut):
            self._rig.workloads.order(fault.workload)
            cut.is_made.wait(_SECONDS_TO_COME_BY)
        return began if cut.is_made.is_set() else None

    def _fill(self, fault: Fault, trap: Trap, pid: int) -> bool:
        """It counts only if the product was refused a write."""
        rig, heard = self._rig, len(self._rig.log.lines)
        if fault.target == "home":
            # Else SQLite would go on in the room that its log has already.
            rig.state.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        with rig.disks[fault.target].full([pid]):
            trap.release()
            time.sleep(1 + fault.chance)
            return within(5, lambda: _tells_of_no_room(rig.log.lines[heard:]))


def _tells_of_no_room(lines: list[str]) -> bool:
    return any(words in line for line in lines for words in _NO_ROOM)

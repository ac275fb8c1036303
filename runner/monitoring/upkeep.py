"""One pass of all that a scheduler does besides starting runs. Each part of it is bounded."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial

from factories import clock
from runner.monitoring.alerts import overdue
from runner.monitoring.alerts.digests import gather_alerts
from runner.monitoring.counting import BATCH, count_endings
from runner.monitoring.health import forget_lost_processes
from runner.monitoring.pruning import pruning
from runner.monitoring.retention import retention_days
from runner.monitoring.tallies import drop_fine_tallies
from runner.monitoring.turns import turn
from runner.scheduling.faults import Faults

BETWEEN_ROUNDS = timedelta(hours=1)


class Keeper:
    def __init__(self, environment: str) -> None:
        self._environment = environment
        self._round: Iterator[None] | None = None
        self._round_began: tuple[datetime, int | None] | None = None
        self._faults: Faults[str] = Faults()

    def make_pass(self) -> bool:
        """Returns whether more is waiting."""
        environment = self._environment
        has_backlog = self._do("Counting", lambda: count_endings(environment) >= BATCH // 2)
        for rule in overdue.rules_to_look_at(environment):
            self._do(f"The alert rule {rule.pk}", partial(overdue.look_at, rule))
        self._do("Gathering alerts", partial(gather_alerts, environment))
        return self._do("Pruning", self._tidy) or has_backlog

    def _do(self, name: str, part: Callable[[], bool | None]) -> bool:
        """A fault in one part must not stop the others."""
        if name not in self._faults.resting:
            with self._faults.contained(name, name):
                return bool(part())
        return False

    def _tidy(self) -> bool:
        if self._round is None:
            now, days = clock.now(), retention_days(self._environment)
            began = self._round_began
            if began and began[1] == days and now < began[0] + BETWEEN_ROUNDS:
                return False
            self._round_began, self._round = (now, days), pruning(self._environment)
            with turn(self._environment):
                drop_fine_tallies(self._environment)
                forget_lost_processes()
        try:
            next(self._round)
        except StopIteration:
            self._round = None
        return self._round is not None

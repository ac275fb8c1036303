"""Headrace's own database, read with plain SQL and none of the product's code."""

import json
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psycopg

from chaos.definitions import slice_key
from chaos.waiting import until
from tests.support.servers.launch import Database

_UNENDED = """
    SELECT 'the run ' || id || ' of ' || pipeline_name FROM runner_pipelinerun
        WHERE ended_at IS NULL
    UNION ALL SELECT 'the activity run ' || id FROM runner_activityrun WHERE ended_at IS NULL
    UNION ALL SELECT 'the trigger run ' || id FROM runner_triggerrun WHERE ended_at IS NULL
    UNION ALL SELECT 'the slice ' || start FROM runner_slicerun WHERE is_active
"""
_ATTEMPTS = """
    SELECT a.evaluated, r.window_start, r.id || '/' || a.scope, a.status, a.error, a.output,
        a.times_lost, a.started_at, a.ended_at, top.status, top.id
    FROM runner_activityrun a
    JOIN runner_pipelinerun r ON r.id = a.run_id
    JOIN runner_pipelinerun top ON top.id = coalesce(r.root_id, r.id)
    WHERE a.type_name IN ('Copy', 'ExecuteDataFlow')
    ORDER BY a.attempt
"""


@dataclass(frozen=True)
class Span:
    start: datetime
    end: datetime

    def meets(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end


@dataclass(frozen=True)
class Attempt:
    """At a copy or a data flow."""

    key: str
    activity: str
    """The same for an activity's retries."""
    status: str
    error: str
    output: dict[str, Any]
    times_lost: int
    span: Span
    run_status: str
    """Of the run at the top."""
    run: str


@dataclass(frozen=True)
class State:
    database: Database | Path

    def rows(self, sql: str) -> list[Any]:
        return until("the state can be read", lambda: self._answer(sql))[0]

    def unended(self) -> list[str]:
        return [each for (each,) in self.rows(_UNENDED)]

    def unswept(self) -> list[str]:
        return [path for (path,) in self.rows("SELECT path FROM runner_stagedpath")]

    def count_running(self) -> int:
        running = "SELECT count(*) FROM runner_pipelinerun WHERE status = 'InProgress'"
        return int(self.rows(running)[0][0])

    def is_leased_to(self, pid: int) -> bool:
        held = "SELECT worker FROM runner_activityrun WHERE due_at IS NOT NULL AND phase='claimed'"
        return any(worker.endswith(f":{pid}") for (worker,) in self.rows(held))

    def has_trigger_due(self, moment: datetime) -> bool:
        times = self.rows("SELECT due_at FROM runner_triggerstate WHERE due_at IS NOT NULL")
        return any(_time(due) <= moment for (due,) in times)

    def run_spans(self) -> list[Span]:
        runs = self.rows("SELECT started_at, ended_at FROM runner_pipelinerun")
        return [Span(_time(start), _time(end)) for start, end in runs]

    def attempts(self) -> list[Attempt]:
        return [_attempt(*row) for row in self.rows(_ATTEMPTS)]

    def _answer(self, sql: str) -> tuple[list[Any]] | None:
        with suppress(psycopg.OperationalError, sqlite3.OperationalError):
            if isinstance(self.database, Database):
                return (self.database.run(sql),)
            with closing(sqlite3.connect(self.database)) as connection:
                return (connection.execute(sql).fetchall(),)
        return None


def _attempt(evaluated: str, window: Any, activity: str, status: str, *rest: Any) -> Attempt:
    error, output, times_lost, start, end, run_status, run = rest
    noted = json.loads(evaluated).get("userProperties")
    fault = json.loads(error) if error else None
    return Attempt(
        key=noted[0]["value"] if noted else slice_key(_time(window)),
        activity=activity,
        status=status,
        error=f"{fault['errorCode']}: {fault['message']}" if fault else "",
        output=json.loads(output or "{}"),
        times_lost=times_lost,
        span=Span(_time(start), _time(end)),
        run_status=run_status,
        run=str(run),
    )


def _time(stored: datetime | str | None) -> datetime:
    """What has not ended lasts until now."""
    if isinstance(stored, str):
        return datetime.fromisoformat(stored).replace(tzinfo=UTC)
    return stored or datetime.now(UTC)

"""Asking the server whether a transaction committed, after its worker was lost."""

import time

from runner.stores.postgres.session import APPLICATION_NAME, Session

# A crash can hand out a transaction's id again, so an id holds only until the server restarts.
# A crash that the postmaster outlives shows only in the reset of the statistics.
_STARTED = """concat(
    extract(epoch FROM pg_postmaster_start_time()), '/',
    (SELECT extract(epoch FROM stats_reset) FROM pg_stat_bgwriter)
)"""
_END_IT = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE backend_xid::text = %s AND application_name = %s AND usename = session_user
"""
_MOST_SECONDS = 30


def issue(session: Session) -> str:
    with session.doing("reading the transaction's id") as connection:
        [(receipt,)] = connection.execute(f"SELECT txid_current() || '@' || {_STARTED}")
    return str(receipt)


def settle(session: Session, receipt: str) -> bool | None:
    number, _, started = receipt.partition("@")
    deadline = time.monotonic() + _MOST_SECONDS
    with session.doing("asking whether a lost copy committed") as connection:
        if connection.execute(f"SELECT {_STARTED}").fetchone() != (started,):
            return None
        while time.monotonic() < deadline:
            [(status,)] = connection.execute("SELECT txid_status(%s::bigint)", [number])
            if status != "in progress":
                return {"committed": True, "aborted": False}.get(status)
            # Its worker may be alive after all, and must not commit once the answer is no.
            connection.execute(_END_IT, [str(int(number) % 2**32), APPLICATION_NAME])
            session.context.cancel.pause(0.05)
    return None

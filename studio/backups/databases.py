"""Copying Headrace's own database as it is at one moment, and loading such a copy."""

import os
import shutil
import subprocess
from pathlib import Path

from django.db import OperationalError, connection

from studio.backups import BackupError
from studio.backups.archive import DUMP, SQLITE

_AFTERWARDS = "After restoring it, run `headrace restore --only-stop-work`."


def name_of_copy() -> str:
    if connection.vendor not in ("sqlite", "postgresql"):
        name = connection.ops.quote_name(connection.settings_dict["NAME"])
        raise BackupError(
            f"SQL Server makes its own backups: BACKUP DATABASE {name} TO DISK = 'FILE'. Keep the "
            f"secrets key and the home's factories folder too. {_AFTERWARDS}"
        )
    return SQLITE if connection.vendor == "sqlite" else DUMP


def copy_database(file: Path) -> None:
    """Writers do not wait for it."""
    if connection.vendor == "postgresql":
        _run("pg_dump", "--format=custom", f"--file={file}")
        return
    try:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(file)])
    except OperationalError as error:
        raise BackupError(
            f"The database cannot be copied: {error}. The backup's folder needs room for all of it."
        ) from None


def require_empty() -> None:
    if connection.introspection.table_names():
        raise BackupError(
            f"The database '{connection.settings_dict['NAME']}' has tables, and a restore replaces "
            "none. Stop every server and worker, make a new database with CREATE DATABASE, and "
            "name that in HEADRACE_DATABASE_URL."
        )


def load_dump(file: Path) -> None:
    _run("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", str(file))


def _run(program: str, *arguments: str) -> None:
    from psycopg import pq
    from psycopg.conninfo import make_conninfo

    if not shutil.which(program):
        raise BackupError(
            f"{program} is not on the PATH. Install PostgreSQL's client programs, of the server's "
            "version or later."
        )
    known = {each.keyword.decode() for each in pq.Conninfo.get_defaults()}
    given = {k: v for k, v in connection.get_connection_params().items() if k in known}
    # Anyone on the machine can read a command line.
    hidden = {"PGPASSWORD": given.pop("password")} if "password" in given else {}
    command = [program, "--no-password", f"--dbname={make_conninfo(**given)}", *arguments]
    done = subprocess.run(command, env=os.environ | hidden, capture_output=True, check=False)
    if done.returncode:
        raise BackupError(f"{program} failed: {done.stderr.decode(errors='replace').strip()}")

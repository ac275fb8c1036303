"""Telling a database of a newer Headrace, by migrations that this one does not have."""

from collections.abc import Iterable

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from studio.backups import BackupError


def applied_migrations() -> list[str]:
    return sorted(map(".".join, MigrationRecorder(connection).applied_migrations()))


def require_known(migrations: Iterable[str], holder: str, advice: str = "") -> None:
    own = MigrationLoader(None).disk_migrations
    known = {*own, *(old for each in own.values() for old in each.replaces)}
    if unknown := set(migrations) - set(map(".".join, known)):
        raise BackupError(
            f"{holder} is from a newer Headrace: this one lacks the migration {min(unknown)}. "
            f"Nothing was changed. Upgrade Headrace{advice}."
        )

"""Taking a backup, while servers and workers go on."""

import tempfile
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.db import connection

from factories import clock
from factories.definitions.times import format_time
from factories.models import KeyCheck
from factories.sealing import WrongKey, key_id, unseal
from runner.cancel import CancelToken
from runner.errors import Failure
from runner.stores.base import LocalFolders
from runner.stores.local import locks
from studio.backups import BackupError
from studio.backups.archive import FILES, KEY, Manifest, Packer, packing
from studio.backups.databases import copy_database, name_of_copy
from studio.backups.versions import applied_migrations

_SECONDS_FOR_STAND_INS = 600
_PASSING = ("locks", "staging", "trash")


def back_up(target: Path, *, with_key: bool = False, with_files: bool = True) -> list[Path]:
    """Gives the links that it left out. It changes nothing in the database."""
    keys = settings.HEADRACE_SECRETS_KEY
    manifest = Manifest(
        format_time(clock.now().replace(microsecond=0)),
        version("headrace"),
        name_of_copy(),
        applied_migrations(),
        list(map(key_id, keys.split(","))),
        with_files,
    )
    try:
        with (
            tempfile.TemporaryDirectory(prefix=".headrace-partial-", dir=target.parent) as scratch,
            packing(Path(scratch, "archive"), target, manifest) as packer,
        ):
            copy_database(Path(scratch, "database"))
            _require_right_key()
            packer.add(manifest.database, Path(scratch, "database"))
            if with_key:
                packer.add_text(KEY, keys)
            for folder in sorted((settings.HEADRACE_HOME / FILES).glob("*")) if with_files else ():
                _add_factory(packer, folder)
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        raise BackupError(f"{target} was not written: {error.strerror}{place}.") from None
    return packer.links


def back_up_before_migrating() -> Path | None:
    """Named after the state that it holds, so a migration that keeps failing pushes out none."""
    if connection.vendor != "sqlite":
        return None
    number = len(applied_migrations()) + 1
    target: Path = settings.HEADRACE_HOME / "backups" / f"before-migration-{number}.zip"
    target.parent.mkdir(mode=0o700, exist_ok=True)
    back_up(target, with_files=False)
    return target


def _require_right_key() -> None:
    """After the copy, so that a rotation which began meanwhile is noticed."""
    if KeyCheck._meta.db_table in connection.introspection.table_names():
        try:
            for sealed in KeyCheck.objects.values_list("sealed_value", flat=True):
                unseal(sealed)
        except WrongKey as error:
            raise BackupError(str(error)) from None


def _add_factory(packer: Packer, folder: Path) -> None:
    """Its runs wait meanwhile, as a stand-in's database cannot be copied while it is open."""
    local = LocalFolders.under(folder)
    with ExitStack() as held:
        try:
            for name in (locks.SQL_QUEUE, locks.SQL, locks.STORAGE) if local.work.is_dir() else ():
                held.enter_context(locks.locked(local, name, CancelToken(), _SECONDS_FOR_STAND_INS))
        except Failure as failure:
            raise BackupError(failure.message) from None
        packer.add(f"{FILES}/{folder.name}", folder, tuple(local.work / each for each in _PASSING))

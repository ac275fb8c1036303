"""`headrace restore`."""

import os
import shutil
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.management import call_command
from django.db import connection

from studio import home_files
from studio.backups import BackupError, archive, databases, placing
from studio.backups.archive import Manifest
from studio.cli.home import alone_at_home, migrate, plain_errors, require_right_key, start_django
from studio.cli.output import FAILED, SUCCESS, CommandError, say


def main(arguments: Namespace) -> int:
    if (arguments.file is None) != arguments.only_stop_work:
        raise CommandError("Give either a backup's FILE or --only-stop-work.")
    with plain_errors():
        home = home_files.home_folder()
        with alone_at_home(home):
            try:
                stopped = _restore(arguments, home) if arguments.file else _only_stop_work(home)
            except OSError as error:
                raise CommandError(f"The restore stopped: {error}.", FAILED) from None
    if stopped:
        say("What ran after the backup is not known, and could run twice. So the restore has:")
        for line in stopped:
            say(f"  {line}")
        say("In Monitor, mark as done what had run. Then start, resume or rerun the rest.")
    elif not arguments.carry_on:
        say("No run, trigger or pipeline was at work, so there was nothing to stop.")
    else:
        say("Runs, triggers and slices go on from where they were when the server starts.")
    return SUCCESS


def _restore(arguments: Namespace, home: Path) -> list[str]:
    for file in filter(None, (arguments.file, arguments.key)):
        if not file.exists() or file.is_dir():
            raise CommandError(f"There is no file {file}.")
    manifest = archive.manifest_of(arguments.file)
    backup = f"the backup of {manifest.taken_at}"
    with _staging(home) as staged:
        archive.unpack(arguments.file, manifest, staged)
        keys = placing.keys_for(manifest, home, staged, arguments.key)
        # Until all is checked and ready, Django sees only the copy.
        with _variables(HEADRACE_HOME=str(staged), HEADRACE_SECRETS_KEY=keys):
            start_django()
        from studio.backups.stopping import note_restore, stop_work

        _open(manifest, staged, home)
        stopped = [] if arguments.carry_on else stop_work(backup)
        note_restore(backup)
        connection.close()
        aside = placing.put_in_place(staged, home, manifest, keys)
    say(f"Restored {backup} to {home}.")
    if aside:
        its_key = ", with its key" * (aside / archive.KEY).exists()
        say(f"What was there is now in {aside}{its_key}. Delete that when you are sure.")
    return stopped


def _open(manifest: Manifest, staged: Path, home: Path) -> None:
    from studio.backups.versions import require_known

    require_known(manifest.migrations, "The backup")
    if manifest.database != databases.name_of_copy():
        raise BackupError(
            "This is a backup of SQLite. Unset HEADRACE_DATABASE_URL to restore it."
            if manifest.database == archive.SQLITE
            else "This is a backup of PostgreSQL. Name an empty database in HEADRACE_DATABASE_URL."
        )
    if manifest.database == archive.DUMP:
        databases.require_empty()
        # First, or a kill could leave it loaded, with its work not stopped and nothing to say so.
        was_marked = (home / placing.UNFINISHED).exists()
        placing.mark_unfinished(home)
        try:
            databases.load_dump(staged / archive.DUMP)
        except BackupError:
            if not was_marked:
                (home / placing.UNFINISHED).unlink()
            raise
    call_command("migrate", verbosity=0, skip_checks=True)
    require_right_key()


def _only_stop_work(home: Path) -> list[str]:
    # To succeed on another database would leave the work of the restored one to run twice.
    advice = "Nothing was stopped. Check HEADRACE_HOME and HEADRACE_DATABASE_URL."
    if not home_files.may_have_database(home):
        raise CommandError(f"{home} holds no database. {advice}")
    start_django()
    from runner.monitoring.models import Process
    from studio.backups.stopping import note_restore, stop_work
    from studio.backups.versions import applied_migrations

    if not applied_migrations():
        raise CommandError(f"The database is empty. {advice}")
    migrate()
    if alive := {each.name for each in Process.objects.all() if each.is_alive}:
        names = ", ".join(sorted(alive))
        raise BackupError(f"These were at work in the last minute: {names}. Stop them first.")
    note_restore("the backup")
    return stop_work("the backup")


@contextmanager
def _staging(home: Path) -> Iterator[Path]:
    """In the home, so that each part takes its place by a rename."""
    staged = home / "restoring"
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir(mode=0o700)
    try:
        yield staged
    finally:
        shutil.rmtree(staged, ignore_errors=True)


@contextmanager
def _variables(**values: str) -> Iterator[None]:
    before = os.environ.copy()
    os.environ.update(values)
    try:
        yield
    finally:
        os.environ.update({name: before.get(name, "") for name in values})

"""Django over the home folder's database, for the commands that share a server's state."""

import atexit
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, OperationalError
from filelock import FileLock, ReadWriteLock, Timeout

from studio import home_files
from studio.backups import BackupError
from studio.backups.placing import UNFINISHED
from studio.cli.output import FAILED, CommandError, note

_IN_USE = "in-use.lock"
_until_exit = ExitStack()
atexit.register(_until_exit.close)


@contextmanager
def opening_home() -> Iterator[None]:
    """Start Django, unless the home is of a newer version or is being restored."""
    with plain_errors():
        home = home_files.home_folder()
        try:
            # A worker with its keys in variables may have a home that it cannot write to.
            if os.access(home, os.W_OK):
                _until_exit.enter_context(ReadWriteLock(home / _IN_USE).read_lock(timeout=1))
        except Timeout:
            raise BackupError(f"{home} is being restored. Wait until that has ended.") from None
        if (home / UNFINISHED).exists():
            raise BackupError(f"A restore of {home} was cut short. Run `headrace restore` again.")
        start_django()
        require_known_version()
        _require_key()
        yield


@contextmanager
def alone_at_home(home: Path) -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(ReadWriteLock(home / _IN_USE).write_lock(timeout=1))
        except Timeout:
            raise BackupError(
                f"A server, a worker or another command is using {home}. Stop it first, or "
                "restore to another folder with HEADRACE_HOME. Nothing was changed."
            ) from None
        yield


@contextmanager
def plain_errors() -> Iterator[None]:
    """A wrong setting, or a database that is down or damaged, becomes a plain message."""
    try:
        yield
    except ImproperlyConfigured as error:
        raise CommandError(str(error)) from None
    except BackupError as error:
        raise CommandError(str(error), FAILED) from None
    except DatabaseError as error:
        if type(error) not in (DatabaseError, OperationalError):
            raise
        raise CommandError(f"Headrace's own database cannot be used: {error}", FAILED) from None


def start_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "studio.settings"
    django.setup()


def require_known_version() -> None:
    from studio.backups.versions import applied_migrations, require_known

    advice = ", or restore a backup from before it was migrated"
    require_known(applied_migrations(), "This home's database", advice)


def migrate() -> None:
    from django.core.management import call_command

    with FileLock(settings.HEADRACE_HOME / "migrate.lock"), _alone_in_the_cluster():
        # A newer server may have had the lock first.
        require_known_version()
        _require_key()
        if not is_migrated():
            prepare_to_migrate()
            call_command("migrate", verbosity=0, skip_checks=True)
        require_right_key()


def _require_key() -> None:
    from studio.backups.versions import applied_migrations

    home = settings.HEADRACE_HOME
    if not settings.HEADRACE_SECRETS_KEY and applied_migrations():
        # Another command may have made both since the settings were read.
        settings.HEADRACE_SECRETS_KEY = home_files.secrets_key(home, is_new=False)
        if not settings.HEADRACE_SECRETS_KEY:
            raise CommandError(
                f"The key file {home / home_files.KEY_FILE} is missing, and the database's secrets "
                f"are encrypted with it. Put it there, or set {home_files.KEY_VARIABLE} to its "
                "contents.",
                FAILED,
            )


def prepare_to_migrate() -> None:
    """A new database gets its key, and any other a way back."""
    from studio.backups.versions import applied_migrations

    if applied_migrations():
        from studio.backups.taking import back_up_before_migrating

        if file := back_up_before_migrating():
            note(f"Migrating the database. It is backed up, as it was, in {file}.")
    else:
        settings.HEADRACE_SECRETS_KEY = home_files.secrets_key(settings.HEADRACE_HOME, is_new=True)


def require_right_key() -> None:
    from factories.keys import check_key
    from factories.sealing import WrongKey

    try:
        check_key()
    except WrongKey as error:
        raise CommandError(str(error), FAILED) from None


@contextmanager
def _alone_in_the_cluster() -> Iterator[None]:
    """Servers on several machines may start at once."""
    from django.db import connection

    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('headrace.migrate'))")
    try:
        yield
    finally:
        # The lock goes with its session.
        connection.close()


def is_migrated() -> bool:
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())

"""Django over the home folder's database, for the commands that share a server's state."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError

from studio.cli.output import FAILED, CommandError


@contextmanager
def opening_home() -> Iterator[None]:
    """Start Django. A wrong setting, or a database that is down, becomes a plain message."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "studio.settings"
    try:
        django.setup()
        yield
    except ImproperlyConfigured as error:
        raise CommandError(str(error)) from None
    except OperationalError as error:
        raise CommandError(f"Headrace's own database cannot be used: {error}", FAILED) from None


def migrate() -> None:
    from django.conf import settings
    from django.core.management import call_command
    from filelock import FileLock

    with FileLock(settings.HEADRACE_HOME / "migrate.lock"), _alone_in_the_cluster():
        if not is_migrated():
            call_command("migrate", verbosity=0, skip_checks=True)
        require_right_key()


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

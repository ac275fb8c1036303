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

    with FileLock(settings.HEADRACE_HOME / "migrate.lock"):
        if not is_migrated():
            call_command("migrate", verbosity=0, skip_checks=True)


def is_migrated() -> bool:
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())

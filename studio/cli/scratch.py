"""Django over a database that lasts for one command. The home folder is not touched."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from factories.definitions.resources import Kind, Resource
from factories.environments.environment import LOCAL
from studio import config, home_files
from studio.cli.output import CommandError
from studio.cli.permissions import own_permissions

# A Web activity may call this factory's API. Other runs start sooner without these.
_FOR_THE_API = ("django.contrib.auth", "django.contrib.contenttypes", "axes", "studio.access")


@contextmanager
def scratch_database(environment: str, resources: Iterable[Resource]) -> Iterator[None]:
    """`resources` are those that may run."""
    pipelines = (each for each in resources if each.kind is Kind.PIPELINE)
    may_call_api = any(node.is_a("WebActivity") for each in pipelines for node in each.root.walk())
    try:
        lease, threads = config.lease_length(), config.worker_threads()
    except ImproperlyConfigured as error:
        raise CommandError(str(error)) from None
    with tempfile.TemporaryDirectory(prefix="headrace-", ignore_cleanup_errors=True) as folder:
        settings.configure(
            INSTALLED_APPS=["factories", "runner", *(_FOR_THE_API if may_call_api else ())],
            DATABASES={"default": config.sqlite_database(Path(folder, "run.db"), durable=False)},
            DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
            LOGGING_CONFIG=None,
            TIME_ZONE="UTC",
            USE_I18N=False,
            HEADRACE_HOME=Path(folder),
            HEADRACE_LOCAL=environment == LOCAL,
            HEADRACE_ENV=environment,
            HEADRACE_BROKER_URL="",
            HEADRACE_LEASE=lease,
            HEADRACE_WORKER_THREADS=threads,
            HEADRACE_OWN_API=config.OWN_API,
            HEADRACE_OWN_URL="",
            HEADRACE_SECRETS_KEY=home_files.new_key(),
            HEADRACE_FILE_ROOTS=None,
            HEADRACE_PERMISSIONS=own_permissions(),
        )
        # Not `django.setup()`, which also loads the URL machinery.
        apps.populate(settings.INSTALLED_APPS)
        # Straight from the models: `migrate` takes several times as long.
        with connection.schema_editor() as editor:
            for model in apps.get_models():
                editor.create_model(model)
        try:
            yield
        finally:
            connection.close()

"""Django over a database that lasts for one command. The home folder is not touched."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import connection

from studio import config
from studio.cli.permissions import own_permissions


@contextmanager
def scratch_database(*, local: bool) -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="headrace-", ignore_cleanup_errors=True) as folder:
        settings.configure(
            INSTALLED_APPS=["factories", "runner"],
            DATABASES={"default": config.sqlite_database(Path(folder, "run.db"), durable=False)},
            DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
            LOGGING_CONFIG=None,
            TIME_ZONE="UTC",
            USE_I18N=False,
            HEADRACE_HOME=Path(folder),
            HEADRACE_LOCAL=local,
            HEADRACE_SECRETS_KEY=config.new_key(),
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

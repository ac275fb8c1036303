"""The web application with its scheduler and workers, for `manage.py runserver`."""

import atexit
import os
from contextlib import ExitStack

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studio.settings")

application = get_wsgi_application()

from runner.scheduling.loop import background_work  # noqa: E402

_running = ExitStack()
_running.enter_context(background_work())
atexit.register(_running.close)

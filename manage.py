#!/usr/bin/env python
"""Django's own commands: migrate, createsuperuser, runserver and the rest."""

import os
import sys

from django.core.management import execute_from_command_line

from studio.cli.home import is_migrated, opening_home, prepare_to_migrate
from studio.cli.output import CommandError

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studio.settings")
    try:
        if sys.argv[1:2] in (["migrate"], ["runserver"], ["createsuperuser"], ["changepassword"]):
            with opening_home():
                if sys.argv[1] == "migrate" and not is_migrated():
                    prepare_to_migrate()
    except CommandError as error:
        sys.exit(f"headrace: {error}")
    execute_from_command_line(sys.argv)

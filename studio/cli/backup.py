"""`headrace backup`."""

import os
import signal
from argparse import Namespace
from pathlib import Path

from django.conf import settings

from factories import clock
from factories.sealing import key_id
from studio import home_files
from studio.backups.archive import FILES
from studio.cli.home import opening_home, plain_errors
from studio.cli.output import SUCCESS, CommandError, note, say


def main(arguments: Namespace) -> int:
    with plain_errors():
        home = home_files.home_folder()
    if not home_files.may_have_database(home):
        raise CommandError(f"{home} holds no database. HEADRACE_HOME names the home folder.")
    target = _target(arguments, home)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with opening_home():
        from factories.models import Factory
        from studio.backups.taking import back_up
        from studio.backups.versions import applied_migrations

        if not applied_migrations():
            raise CommandError("The database is empty, so there is nothing to back up.")
        for link in back_up(target, with_key=arguments.with_key):
            note(f"warning: {link} is a link, and was left out.")
        served = list(Factory.objects.exclude(folder="").values_list("folder", flat=True))
    say(f"Backed up {home} to {target} ({target.stat().st_size / 1e6:,.1f} MB).")
    for folder in served:
        say(f"It has the history of {folder}, and not that folder's own files.")
    say(_about_the_key(home, is_inside=arguments.with_key))
    return SUCCESS


def _target(arguments: Namespace, home: Path) -> Path:
    target: Path = arguments.file
    if target.is_dir():
        target /= f"headrace-{clock.now():%Y%m%dT%H%M%S}.zip"
    if not target.parent.is_dir():
        raise CommandError(f"There is no folder {target.parent}.")
    if target.parent == home or target.is_relative_to(home / FILES):
        raise CommandError(f"{target} is among the home's own files. Choose another folder.")
    if target.exists() and not (arguments.overwrite and target.is_file()):
        raise CommandError(f"{target} is there already. --overwrite replaces a file.")
    return target


def _about_the_key(home: Path, *, is_inside: bool) -> str:
    if is_inside:
        return "It holds the secrets key. Whoever can read this file can read every secret."
    ids = ", ".join(map(key_id, settings.HEADRACE_SECRETS_KEY.split(",")))
    place = (
        home_files.KEY_VARIABLE
        if os.environ.get(home_files.KEY_VARIABLE)
        else home / home_files.KEY_FILE
    )
    return (
        f"It does not hold the secrets key ({ids}), which is in {place}. "
        "A restore needs that key: keep a copy of it, apart from the backups."
    )

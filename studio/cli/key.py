"""`headrace key`."""

import os
from argparse import Namespace
from pathlib import Path

from django.conf import settings

from factories import clock
from studio import home_files
from studio.cli.home import migrate, opening_home
from studio.cli.output import FAILED, SUCCESS, CommandError, note, say
from studio.wording import counted


def main(arguments: Namespace) -> int:
    if arguments.action == "new":
        say(home_files.new_key())
        return SUCCESS
    with opening_home():
        migrate()
        if not os.environ.get(home_files.KEY_VARIABLE):
            _rotate_file(settings.HEADRACE_HOME / home_files.KEY_FILE)
        elif "," in settings.HEADRACE_SECRETS_KEY:
            _reseal()
            say("The other keys can now leave HEADRACE_SECRETS_KEY. Keep them for older backups.")
        else:
            raise CommandError(
                "HEADRACE_SECRETS_KEY holds one key. Make another with `headrace key new`, and "
                "give every process both, as NEW,OLD. Then run this again."
            )
    return SUCCESS


def _rotate_file(file: Path) -> None:
    """The file holds both keys until all is moved, so that a crash on the way loses nothing."""
    keys = settings.HEADRACE_SECRETS_KEY.split(",")
    if len(keys) == 1:
        keys.insert(0, home_files.new_key())
    settings.HEADRACE_SECRETS_KEY = ",".join(keys)
    _require_no_other_key_in_use("Stop them, and run this again.")
    home_files.write_key(file, settings.HEADRACE_SECRETS_KEY)
    _reseal()
    retired = file.with_name(f"secrets-until-{clock.now():%Y%m%dT%H%M%S}.key")
    home_files.write_key(retired, ",".join(keys[1:]))
    home_files.write_key(file, keys[0])
    say(f"Back up the new {file}. The old key, which opens older backups, is now {retired}.")


def _reseal() -> None:
    from factories.keys import reseal_all

    _require_no_other_key_in_use("Restart them with the same HEADRACE_SECRETS_KEY first.")
    rotation = reseal_all()
    say(f"Encrypted {counted(rotation.moved, 'value')} with the new key.")
    if rotation.unreadable:
        note(f"None of the keys opens {counted(rotation.unreadable, 'other value')}.")
        raise CommandError("Add the key that is missing, and run this again.", FAILED)


def _require_no_other_key_in_use(advice: str) -> None:
    from factories.sealing import key_id
    from runner.monitoring.models import Process

    others = {p.name for p in Process.objects.exclude(key_id=key_id()) if p.is_alive}
    if others:
        names = ", ".join(sorted(others))
        raise CommandError(f"These still encrypt with another key: {names}. {advice}", FAILED)

"""The home folder, and the keys that it holds."""

import base64
import errno
import os
import re
import secrets
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

DATABASE_FILE, KEY_FILE = "headrace.sqlite3", "secrets.key"
KEY_VARIABLE = "HEADRACE_SECRETS_KEY"


def home_folder() -> Path:
    home = Path(os.environ.get("HEADRACE_HOME") or Path.home() / ".headrace").expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"The home folder {home} cannot be made: {error.strerror}. HEADRACE_HOME moves it."
        ) from None
    return home


def new_key() -> str:
    """32 random bytes, in the form that Fernet takes."""
    return base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()


def key(variable: str, file: Path) -> str:
    """From the variable, or else from the file, which is made on first use."""
    if not os.environ.get(variable) and not file.exists():
        from filelock import FileLock

        with FileLock(file.with_name("keys.lock")):
            if not file.exists():
                write_key(file, new_key())
    keys = [each.strip() for each in (os.environ.get(variable) or file.read_text()).split(",")]
    if not all(re.fullmatch(r"[\w-]{43}=", each, re.ASCII) for each in keys):
        source = variable if os.environ.get(variable) else file
        raise ImproperlyConfigured(
            f"{source} must hold 32 bytes in URL-safe base64, as `headrace key new` prints."
        )
    return ",".join(keys)


def secrets_key(home: Path, *, is_new: bool) -> str:
    """Empty if there is none. Only a new database gets one made: no other could be read with it."""
    is_there = os.environ.get(KEY_VARIABLE) or (home / KEY_FILE).exists()
    return key(KEY_VARIABLE, home / KEY_FILE) if is_there or is_new else ""


def may_have_database(home: Path) -> bool:
    return bool(os.environ.get("HEADRACE_DATABASE_URL")) or (home / DATABASE_FILE).exists()


def write_key(file: Path, text: str) -> None:
    partial = file.with_suffix(".partial")
    partial.touch(mode=0o600)
    with partial.open("w") as stream:
        stream.write(text)
        stream.flush()
        os.fsync(stream.fileno())
    partial.replace(file)
    flush(file.parent)


def flush(path: Path) -> None:
    """Makes a file's bytes, or the names in a folder, outlast a power cut."""
    if path.is_file() or os.name == "posix":
        descriptor = os.open(path, os.O_RDWR if path.is_file() else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            # Some shared folders cannot be asked to.
            if error.errno != errno.EINVAL:
                raise
        finally:
            os.close(descriptor)

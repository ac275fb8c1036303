"""Putting an unpacked backup in a home's place, with the key that opens it."""

import os
import shutil
import tempfile
from pathlib import Path

from factories import clock
from factories.sealing import key_id
from studio import config, home_files
from studio.backups import BackupError
from studio.backups.archive import FILES, KEY, SQLITE, Manifest
from studio.home_files import KEY_VARIABLE, flush

UNFINISHED = "restore-unfinished"
"""While this file is in a home, only `restore` opens it."""


def keys_for(manifest: Manifest, home: Path, staged: Path, given: Path | None) -> str:
    """Those that the backup needs, as `HEADRACE_SECRETS_KEY` would hold them."""
    if os.environ.get(KEY_VARIABLE):
        if set(manifest.key_ids) <= set(map(key_id, config.listed(KEY_VARIABLE))):
            return ",".join(config.listed(KEY_VARIABLE))
        raise BackupError(
            f"{KEY_VARIABLE} lacks a key of this backup, which needs "
            f"{', '.join(manifest.key_ids)}. Add it after a comma, for every server and worker "
            "too. Nothing was changed."
        )
    own = [home / KEY, *home.glob("secrets-until-*.key"), *home.glob(f"replaced-*/{KEY}")]
    files = [given] if given else [each for each in (staged / KEY, *own) if each.exists()]
    found = {key_id(key): key for file in files for key in _keys_in(file)}
    if missing := [each for each in manifest.key_ids if each not in found]:
        raise BackupError(
            f"This backup needs the secrets key {', '.join(missing)}, which is not in "
            f"{given or home}. Give the file that holds it with --key. Nothing was changed."
        )
    return ",".join(found[each] for each in manifest.key_ids)


def _keys_in(file: Path) -> list[str]:
    return [each.strip() for each in file.read_text(errors="replace").split(",")]


def mark_unfinished(home: Path) -> None:
    (home / UNFINISHED).touch()
    flush(home)


def put_in_place(staged: Path, home: Path, manifest: Manifest, keys: str) -> Path | None:
    """Gives the folder to which it moved what was there. That is a home too."""
    names = [SQLITE, f"{SQLITE}-wal", f"{SQLITE}-shm"] * (manifest.database == SQLITE)
    names += [FILES] * manifest.has_files
    is_new_key = not os.environ.get(KEY_VARIABLE) and (
        not (home / KEY).exists() or _keys_in(home / KEY) != keys.split(",")
    )
    present, aside = [name for name in names if (home / name).exists()], None
    mark_unfinished(home)
    if present or (is_new_key and (home / KEY).exists()):
        aside = Path(tempfile.mkdtemp(prefix=f"replaced-{clock.now():%Y%m%dT%H%M%S}-", dir=home))
        if (home / KEY).exists():
            flush(Path(shutil.copy(home / KEY, aside)))
        for name in present:
            (home / name).rename(aside / name)
        flush(aside)
    for name in (each for each in names if (staged / each).exists()):
        (staged / name).rename(home / name)
    if is_new_key:
        home_files.write_key(home / KEY, keys)
    flush(home)
    (home / UNFINISHED).unlink()
    return aside

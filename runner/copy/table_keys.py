"""Writing rows whose keys matter: an upsert, or an insert that skips duplicates."""

from collections.abc import Callable, Sequence
from contextlib import closing

from runner.copy.job import Job
from runner.copy.mapping import Names, listing
from runner.errors import Failure
from runner.rows.columns import Column, Rows
from runner.stores.exactness import shown
from runner.stores.holding import Duplicate
from runner.stores.tables import Load, UniqueKey


def write_rows(
    job: Job, load: Load, label: str, rows: Rows, source_of: Callable[[int], str]
) -> int:
    """Returns the store's count. `source_of` names the part that gave the row at a position."""
    settings = job.plan.settings
    names = [column.name for column in rows.columns]
    is_upsert = settings.sink.is_upsert
    if is_upsert:
        keys = [_upsert_key(settings.sink.upsert.keys, load, names, label)]
    elif settings.skip_rows:
        keys = [key for key in load.keys() if set(key.columns) <= set(names)]  # noqa: SIM118
    else:
        keys = []
    if not keys:
        return load.write(rows)
    held = load.hold(rows)
    with closing(held.drop_duplicates(keys, against_table=not is_upsert)) as duplicates:
        for each in duplicates:
            job.context.cancel.check()
            why = f"{source_of(each.position)}: {_why(each, rows.columns)}"
            if not settings.skip_rows:
                raise Failure(
                    "SqlOperationFailed",
                    f"{why} An upsert could keep only one of them, so nothing was written. Make "
                    "the key unique, or set 'enableSkipIncompatibleRow' to keep the first.",
                )
            job.progress.add(rowsCopied=-1)
            job.log.skip_row(each.values, Failure("SqlOperationFailed", why))
    return held.upsert(keys[0]) if is_upsert else held.insert()


def _upsert_key(stated: Sequence[str], load: Load, written: list[str], label: str) -> UniqueKey:
    if stated:
        present = Names(column.name for column in load.columns)
        found = present.find_all(stated, "sink", label, "the upsert's 'keys'")
        names = tuple(present[at] for at in found)
    else:
        names = next((key.columns for key in load.keys() if key.is_primary), ())  # noqa: SIM118
    if not names:
        raise Failure(
            "SqlOperationFailed",
            f"{label}: it has no primary key, so the upsert needs 'keys' in 'upsertSettings'.",
        )
    if missing := [name for name in names if name not in written]:
        raise Failure(
            "UserErrorInvalidColumnMapping",
            f"{label}: the upsert pairs rows by {listing(names)}, but nothing is copied to "
            f"{listing(missing)}. Map it, or name other 'keys' in 'upsertSettings'.",
        )
    return UniqueKey(names)


def _why(duplicate: Duplicate, columns: Sequence[Column]) -> str:
    values = dict(zip((column.name for column in columns), duplicate.values, strict=True))
    key = ", ".join(f"{name} = {shown(values[name])}" for name in duplicate.key.columns)
    holder = "the table already has" if duplicate.is_in_table else "an earlier row has"
    return f"a row has the duplicate key ({key}), which {holder}."

"""Making sure of the secrets key, and moving all that is sealed to a new one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db import models
from django.db.models.functions import Cast

from factories.database import writing
from factories.models import KeyCheck, Revision
from factories.sealing import WrongKey, resealed, seal, unseal

_START = "gAAAAA"
_TOKEN = re.compile(rf"{_START}[\w-]{{90,}}=*", re.ASCII)
_ROWS_AT_ONCE = 200
_CHECK_OF_A_ROTATION = 2


def check_key() -> None:
    """Raises WrongKey. Two machines that each made a key would store what the other cannot read."""
    if not KeyCheck.objects.exists():
        if revision := Revision.objects.exclude(sealed_document="").order_by("pk").last():
            revision.reveal()
        with writing():
            KeyCheck.objects.get_or_create(pk=1, defaults={"sealed_value": seal("headrace")})
    for check in KeyCheck.objects.all():
        unseal(check.sealed_value)


@dataclass
class Rotation:
    moved: int = 0
    unreadable: int = 0
    """Sealed with a key that was not given."""


def reseal_all() -> Rotation:
    """It can be stopped and run again, and may run beside a server that has the same keys.

    Until it ends there is a check for each key, so a process with only one refuses to start.
    """
    with writing():
        new_check = {"sealed_value": seal("headrace")}
        KeyCheck.objects.update_or_create(pk=_CHECK_OF_A_ROTATION, defaults=new_check)
    moved = 0
    # A retry or a rerun copies sealed values, perhaps into a row that has been passed.
    while (last := _reseal_once()).moved:
        moved += last.moved
    with writing():
        KeyCheck.objects.all().delete()
        KeyCheck.objects.create(pk=1, **new_check)
    return Rotation(moved, last.unreadable)


def _reseal_once() -> Rotation:
    """It searches every text column, so that a new one cannot be forgotten."""
    rotation = Rotation()
    for model in (each for each in apps.get_models() if each is not KeyCheck):
        for field in model._meta.concrete_fields:
            if isinstance(field, models.TextField):
                for row_id in _rows_with_tokens(model, field.name):
                    _reseal(model, field.name, row_id, rotation)
    return rotation


def _as_text(model: type[models.Model], column: str) -> "models.QuerySet[Any]":
    return model._base_manager.annotate(stored_text=Cast(column, models.TextField()))


def _rows_with_tokens(model: type[models.Model], column: str) -> Iterator[Any]:
    ids = _as_text(model, column).filter(stored_text__contains=_START).order_by("pk")
    batch = list(ids.values_list("pk", flat=True)[:_ROWS_AT_ONCE])
    while batch:
        yield from batch
        batch = list(ids.filter(pk__gt=batch[-1]).values_list("pk", flat=True)[:_ROWS_AT_ONCE])


def _reseal(model: type[models.Model], column: str, row_id: Any, rotation: Rotation) -> None:
    def moved(token: re.Match[str]) -> str:
        try:
            new = resealed(token[0])
        except WrongKey:
            # Elsewhere it is users' data that only looks like ours.
            rotation.unreadable += column.startswith("sealed")
            return token[0]
        rotation.moved += new != token[0]
        return new

    with writing():
        row = _as_text(model, column).filter(pk=row_id).select_for_update()
        for text in row.values_list("stored_text", flat=True):
            if (changed := _TOKEN.sub(moved, text or "")) != (text or ""):
                value = models.Value(changed, output_field=models.TextField())
                model._base_manager.filter(pk=row_id).update(**{column: value})

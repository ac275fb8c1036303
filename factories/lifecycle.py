"""Making and deleting factories."""

from typing import Any

from django.db import IntegrityError

from factories.database import writing
from factories.definitions.names import FACTORY_NAME, FACTORY_NAME_RULE
from factories.models import Factory


class BadFactoryName(Exception):
    pass


class FactoryNameTaken(BadFactoryName):
    pass


def create_factory(name: str, adf_version: int, **fields: Any) -> Factory:
    if not FACTORY_NAME.match(name):
        raise BadFactoryName(FACTORY_NAME_RULE)
    try:
        with writing():
            return Factory.objects.create(
                name=name, key=name.lower(), adf_version=adf_version, **fields
            )
    except IntegrityError:
        raise FactoryNameTaken(f"There is already a factory named '{name}'.") from None


def delete_factory(factory: Factory) -> None:
    """With all its history. A worker finds its lease gone, and rolls back."""
    with writing():
        factory.lock()
        factory.delete()

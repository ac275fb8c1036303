"""Making factories."""

from django.db import IntegrityError

from factories.database import writing
from factories.definitions.names import FACTORY_NAME, FACTORY_NAME_RULE
from factories.models import Factory


class BadFactoryName(Exception):
    pass


def create_factory(name: str, adf_version: int, **placement: str) -> Factory:
    """`placement` may give its subscription, resource_group and location."""
    if not FACTORY_NAME.match(name):
        raise BadFactoryName(FACTORY_NAME_RULE)
    try:
        with writing():
            return Factory.objects.create(
                name=name, key=name.lower(), adf_version=adf_version, **placement
            )
    except IntegrityError:
        raise BadFactoryName(f"There is already a factory named '{name}'.") from None

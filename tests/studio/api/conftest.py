import pytest

from factories.models import Factory
from tests.support.api import Api


def _with_factory(world, adf_version, status):
    api = Api(adf_version=adf_version)
    api("PUT", body={"location": "westeurope"}, status=status)
    world.factory = Factory.objects.get()
    return api


@pytest.fixture
def v1(world):
    return _with_factory(world, 1, 201)


@pytest.fixture
def v2(world):
    return _with_factory(world, 2, 200)
